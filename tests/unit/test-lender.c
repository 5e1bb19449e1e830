#include "secrets/lender/body.h"
#include "secrets/lender/graphql.h"
#include "tests/unit/talk.h"

#include <string.h>

#define FIELDS "Host: " TALK_HOST "\r\nAuthorization: Bearer " TALK_STAND_IN "\r\n"
#define GET "GET / HTTP/1.1\r\n" FIELDS "\r\n"
#define JSON "Content-Type: application/json\r\n"
#define LFS "Content-Type: application/vnd.git-lfs+json\r\n"
#define FETCH "Content-Type: application/x-git-upload-pack-request\r\n"
#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

static void say(Talk *talk, Side *side, const char *text) {
    talk_feed(talk, side, text, strlen(text), strlen(text));
}

/* "read PATH", "change PATH", either with " (git)" after it, or "refused". */
static char *judged_as(const char *line, const char *fields, const char *body) {
    g_autoptr(Talk) talk = talk_new();
    g_autofree char *request =
        g_strdup_printf("%s HTTP/1.1\r\n" FIELDS "%sContent-Length: %zu\r\n\r\n%s", line, fields, strlen(body), body);
    talk_feed(talk, &talk->client, request, strlen(request), 1);
    if (talk->loans == 0) {
        g_assert_true(g_str_has_prefix(talk->client.output->str, "HTTP/1.1 400 "));
        g_assert_cmpstr(talk->host.output->str, ==, "");
        return g_strdup("refused");
    }

    const Purpose *purpose = &talk->purpose;
    return g_strconcat(purpose->changes ? "change " : "read ", purpose->path, purpose->is_repository ? " (git)" : "",
                       NULL);
}

static void test_purposes(void) {
    static const char *const cases[][4] = {
        {"GET /a/b/?c=d", "", "", "read /a/b"},
        {"HEAD /", "", "", "read "},
        {"get /a", "", "", "change /a"},
        {"OPTIONS /a", "", "", "change /a"},
        {"GET /a", "", "x", "change /a"},
        {"GET /a?x=1&%5Fmethod=PUT", "", "", "change /a"},
        {"GET /a?.method=PUT", "", "", "change /a"},
        {"GET /a?$httpMethod=PUT", "", "", "change /a"},
        {"GET /a?payment_method=card", "", "", "read /a"},
        {"GET //graphq%6c?query=mutation%7Ba%7D", "", "", "change /graphql"},
        {"GET /shop/GraphQL?query=mutation%7Ba%7D", "", "", "change /shop/GraphQL"},
        {"POST /jobs/cancel;/git-upload-pack", FETCH, "0000", "change /jobs/cancel (git)"},
        {"POST /o/info/lfs/objects/batch", LFS, "{\"operation\":\"download\",\"title\":1}", "change /o (git)"},
        {"GET /a", "X_HTTP_METHOD_OVERRIDE: PUT\r\n", "", "change /a"},
        {"GET /a", "X-Original-URL: /b\r\n", "", "refused"},

        {"GET /@scope%2fname", "", "", "read /@scope/name"},
        {"GET //a;x=1//%62%20c", "", "", "read /a/b%20c"},
        {"GET /a/..", "", "", "refused"},
        {"GET /a/..;/b", "", "", "refused"},
        {"GET /a%2F%2E./b", "", "", "refused"},
        {"GET /a/%252e%252e/b", "", "", "refused"},
        {"GET /a\\b", "", "", "refused"},
        {"GET /a%00", "", "", "refused"},
        {"GET /a%zz", "", "", "refused"},
        {"GET /a/...git/b", "", "", "read /a/...git/b"},

        {"GET /o/app.git/info/refs?service=git-upload-pack", "", "", "read /o/app (git)"},
        {"GET /o/app/info/refs?service=git-receive-pack", "", "", "change /o/app (git)"},
        {"GET /o/app/info/refs?service=git-upload-pack&service=git-receive-pack", "", "", "change /o/app (git)"},
        {"POST /o/app.git/git-upload-pack", FETCH, "0000", "read /o/app (git)"},
        {"POST /files/git-upload-pack?content=x", FETCH, "0000", "change /files (git)"},
        {"POST /files/git-upload-pack", JSON, "{}", "change /files (git)"},
        {"POST /o/app.git/git-receive-pack", "", "0000", "change /o/app (git)"},
        {"GET /o/app.git/objects/info/packs", "", "", "read /o/app/objects/info/packs"},
        {"POST /o/app.git/info/lfs/objects/batch", LFS, "{\"operation\": \"download\"}", "read /o/app (git)"},
        {"POST /o/app.git/info/lfs/objects/batch", LFS, "{\"operation\": \"upload\"}", "change /o/app (git)"},
        {"POST /o/info/lfs/objects/batch", LFS, "{\"operation\":\"download\",\"Operation\":\"upload\"}",
         "change /o (git)"},

        {"POST /graphql", JSON, "{\"query\": \"{a}\", \"variables\": null}", "read /graphql"},
        {"POST /api/graphql", JSON, "[{\"query\": \"{a}\"}, {\"query\": \"{b}\"}]", "read /api/graphql"},
        {"POST /graphql", JSON, "[{\"query\": \"{a}\"}, {\"query\": \"mutation{b}\"}]", "change /graphql"},
        {"POST /graphql", JSON, "{\"query\": \"mutation{a}\", \"query\": \"{a}\"}", "change /graphql"},
        {"POST /graphql", JSON, "{\"query\": \"{a}\", \"Query\": \"mutation{a}\"}", "change /graphql"},
        {"POST /graphql", JSON, "{\"query\": \"{a}\\u0000 mutation{a}\"}", "change /graphql"},
        {"POST /graphql?query=mutation%7Ba%7D", JSON, "{\"query\": \"{a}\"}", "change /graphql"},
        {"POST /graphql", "", "{\"query\": \"{a}\"}", "change /graphql"},
        {"POST /files/graphql", JSON, "{\"query\": \"{a}\"}", "change /files/graphql"},
        {"GET /graphql?query=query+%7Ba%7D", "", "", "read /graphql"},
        {"GET /graphql?query=mutation%7Ba%7D", "", "", "change /graphql"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *verdict = judged_as(cases[i][0], cases[i][1], cases[i][2]);
        g_test_message("%s %s", cases[i][0], cases[i][2]);
        g_assert_cmpstr(verdict, ==, cases[i][3]);
    }
}

static void test_graphql(void) {
    static const char *const queries[] = {
        "{ a }",
        "query Q($in: In = {a: [1, -2.5]}) @live { mutation(text: \"} mutation \\\" {\") { ...F } }",
        "# mutation { a }\r\nfragment F on T { a } query { ...F }",
    };
    static const char *const others[] = {
        "",
        "mutation { a }",
        "subscription { a }",
        "query A { a } mutation B { b }",
        "query A($a: In = {}) { a } mutation B { b }",
        "{ a } # \rmutation { b }",
        "{ a(b: \"\"\" \") } mutation { c } # \"\"\") }",
        "{ a( } mutation { b } ",
        "{ a",
        "} { a }",
        "{ a(b: \"\\",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++)
        g_assert_true(graphql_only_queries(queries[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(graphql_only_queries(others[i]));
}

static char *content_of_reply(const GString *output) {
    g_auto(Head) head = {0};
    gssize size = head_parse_reply(output, &head, NULL);
    g_assert_cmpint(size, >, 0);

    Body body;
    g_assert_true(body_of_reply(&head, "GET", &body, NULL));
    g_autoptr(GString) rest = g_string_new(output->str + size);
    GString *content = g_string_new("");
    g_assert_cmpint(body_read(&body, rest, content, NULL), ==, rest->len);
    return g_string_free(content, FALSE);
}

static void test_a_secret_is_found_wherever_the_reply_is_split(void) {
    static const char *const pieces[] = {TALK_SECRET, "real-", "real-SECRET-424", "\n", " ", "x"};
    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new("");
        for (int i = g_test_rand_int_range(1, 12); i > 0; i--)
            g_string_append(text, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);

        g_autoptr(GString) reply = g_string_new(CHUNKED);
        for (size_t done = 0, size; done < text->len; done += size) {
            size = g_test_rand_int_range(1, (int)(text->len - done) + 1);
            g_string_append_printf(reply, "%zx;a=b\r\n%.*s\r\n", size, (int)size, text->str + done);
        }
        g_string_append(reply, "0\r\nTrailer: " TALK_SECRET "\r\n\r\n");

        g_autoptr(Talk) talk = talk_new();
        say(talk, &talk->client, GET);
        talk_feed(talk, &talk->host, reply->str, reply->len, g_test_rand_int_range(1, 40));

        g_autofree char *content = content_of_reply(talk->client.output);
        g_string_replace(text, TALK_SECRET, TALK_STAND_IN, 0);
        g_assert_cmpstr(content, ==, text->str);
        g_assert_null(strstr(talk->client.output->str, TALK_SECRET));
    }
}

static size_t passed_on_of(const char *start) {
    g_autoptr(Talk) talk = talk_new();
    say(talk, &talk->client, GET);
    say(talk, &talk->host, "HTTP/1.1 200 OK\r\n\r\n");
    say(talk, &talk->host, start);

    g_autofree char *content = content_of_reply(talk->client.output);
    return strlen(content);
}

static void test_what_is_held_back_says_nothing_of_the_secret(void) {
    g_assert_cmpuint(passed_on_of("guess: real-S"), ==, passed_on_of("guess: wrong!") - strlen("real-S"));
    g_assert_cmpuint(passed_on_of("guess: real-S"), ==, passed_on_of("guess: real-X"));
    g_assert_cmpuint(passed_on_of("data: real-\n\n"), ==, strlen("data: real-\n\n"));
}

static void test_pipelined_requests_take_turns(void) {
    g_autoptr(Talk) talk = talk_new();
    say(talk, &talk->client, "HEAD / HTTP/1.1\r\n" FIELDS "\r\n" GET);
    g_assert_cmpuint(talk->loans, ==, 1);

    say(talk, &talk->host, "HTTP/1.1 103 Hints\r\nLink: " TALK_SECRET "\r\n\r\n");
    g_assert_cmpuint(talk->loans, ==, 1);

    say(talk, &talk->host, "HTTP/1.1 200 " TALK_SECRET "\r\nContent-Length: 9\r\n\r\n");
    g_assert_cmpuint(talk->loans, ==, 2);
    g_assert_null(strstr(talk->client.output->str, TALK_SECRET));
}

static void test_bad_replies(void) {
    static const char *const replies[] = {
        "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Length: +1\r\n\r\n",
        "HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\n",
        "HTTP/1.1 101 Switching\r\n\r\n",
        "HTTP/2 200\r\n\r\n",
        "\r\n",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        g_autoptr(Talk) talk = talk_new();
        say(talk, &talk->client, GET);
        say(talk, &talk->host, replies[i]);
        g_assert_true(g_str_has_prefix(talk->client.output->str, "HTTP/1.1 502 "));
        g_assert_cmpint(talk->course, ==, COURSE_ENDED);
    }
}

static void test_a_cut_reply_ends_before_what_is_undecided(void) {
    g_autoptr(Talk) talk = talk_new();
    say(talk, &talk->client, GET);
    say(talk, &talk->host, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nsee real-SECRET-42");
    talk->host.has_ended = true;
    talk->host.was_cut = true;

    g_assert_cmpint(conversation_advance(talk->conversation), ==, COURSE_CUT);
    g_assert_true(g_str_has_suffix(talk->client.output->str, "see "));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lender/purposes", test_purposes);
    g_test_add_func("/lender/graphql", test_graphql);
    g_test_add_func("/lender/split-reply", test_a_secret_is_found_wherever_the_reply_is_split);
    g_test_add_func("/lender/held-back", test_what_is_held_back_says_nothing_of_the_secret);
    g_test_add_func("/lender/pipelining", test_pipelined_requests_take_turns);
    g_test_add_func("/lender/bad-replies", test_bad_replies);
    g_test_add_func("/lender/cut-reply", test_a_cut_reply_ends_before_what_is_undecided);
    return g_test_run();
}
