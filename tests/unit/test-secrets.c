#include "policy/config/secret_values.h"
#include "policy/rules/secrets.h"
#include "tests/unit/fixture.h"

#include <string.h>

/* In pieces, so that secret scanners do not take this file for a leak. */
#define GITHUB                                                                                                         \
    "ghp"                                                                                                              \
    "_0123456789abcdefABCDEF0123456789abcd"

static const char *scrubbed(const char *text) {
    return kept(secrets_scrub(text, NULL));
}

static const char *command(const char *line, char *const *environment) {
    g_auto(GStrv) argv = NULL;
    g_assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));

    char *const empty[] = {NULL};
    g_auto(GStrv) values = secrets_values(environment ? environment : empty);
    return kept(secrets_scrub_command(argv, values));
}

static void test_texts(void) {
    static const char *const cases[][2] = {
        {"/tmp/" GITHUB "/a", "/tmp/***/a"},
        {"/tmp/sk"
         "-ant-api03-0123456789abcdefghij.txt",
         "/tmp/***.txt"},
        {"AKIA"
         "0123456789ABCDEF",
         "***"},
        {"eyJ"
         "hbGciOiJIUzI1NiJ9.e30.c2ln end",
         "*** end"},
        {"-----BEGIN RSA PRIVATE"
         " KEY-----\nabc",
         "-----BEGIN RSA PRIVATE"
         " KEY-----***"},
        {"postgres://tess:p@ss@db/app", "postgres://tess:***@db/app"},
        {"https://opaque@git.example/a.git", "https://***@git.example/a.git"},
        {"/home/t/https:/tess:hush@git.example/a", "/home/t/https:/tess:***@git.example/a"},
        {"https://a.example/in?code=1&state='x'#y z", "https://a.example/in?*** z"},
        {"https://a.example#hush", "https://a.example#***"},
        {"https://a.example/verify/a1b2c3d4e5f6a7b8c9d0e1f2/now", "https://a.example/verify/***/now"},
        {"/tmp/token=hush/rest", "/tmp/token=***/rest"},
        {"A=1 DB_PASSWORD=a/b make", "A=1 DB_PASSWORD=*** make"},
        {"x --password 'a b' --token=\"c\\\"d\" e", "x --password '***' --token=\"***\" e"},
        {"{\"api_key\":\"hush\", \"n\": 1}", "{\"api_key\":\"***\", \"n\": 1}"},
        {"curl -H 'Authorization: Basic aGk=' -H 'X-Api-Key: hush' h",
         "curl -H 'Authorization: ***' -H 'X-Api-Key: *** h"},
        {"curl -u tess:hush h", "curl -u tess:*** h"},
        {"/caf\xe9/" GITHUB, "/caf\xe9/***"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpstr(scrubbed(cases[i][0]), ==, cases[i][1]);
        g_assert_cmpstr(scrubbed(cases[i][1]), ==, cases[i][1]);
    }
}

static void test_harmless(void) {
    static const char *const cases[] = {
        "",
        "/home/tess/.ssh/id_ed25519",
        "/home/tess/secrets/token.txt",
        "/code/task-runner-for-everything-2024/sk-learn-examples-and-notes",
        "/code/.git/objects/ab/0123456789abcdef0123456789abcdef012345",
        "auth.example.com:443",
        "ssh://git@git.example:22/a.git",
        "http://localhost:3000/a@b",
        "docker run -u 1000:1000 --max-tokens 5 --no-auth --verbose",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(scrubbed(cases[i]), ==, cases[i]);
}

static void test_commands(void) {
    static const char *const cases[][2] = {
        {"agent --api-key 'a b' --model m", "agent --api-key *** --model m"},
        {"agent '--password=a b' c", "agent --password=*** c"},
        {"env 'MY_SECRET=a b' make", "env MY_SECRET=*** make"},
        {"sh -ec 'MY_SECRET=a make all'", "sh -ec MY_SECRET=*** make all"},
        {"sh -c '/bin/x --token=a/b c'", "sh -c /bin/x --token=*** c"},
        {"curl -u 'tess:a b' -H 'Authorization: Bearer x' h", "curl -u tess:*** -H Authorization: *** h"},
        {"agent --no-auth --verbose", "agent --no-auth --verbose"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(command(cases[i][0], NULL), ==, cases[i][1]);
}

static void test_values(void) {
    make_file("~/key.json", "");
    char *environment[] = {"A_TOKEN=Purple",
                           "B_TOKEN=Purple-monkey",
                           "DB=pg://t:dishwasher@db",
                           "USE_AUTH=true",
                           "EDITOR=nano-editor",
                           "odd",
                           (char *)kept(g_strconcat("A_CREDENTIALS=", at("~/key.json"), NULL)),
                           NULL};
    g_assert_cmpstr(command("x Purple-monkey purple.example dishwasher true nano-editor", environment), ==,
                    "x *** ***.example *** true nano-editor");
    g_assert_cmpstr(command(at("~/key.json"), environment), ==, at("~/key.json"));
}

static void test_long_command(void) {
    for (size_t padding = 4070; padding < 4100; padding++) {
        char *argv[] = {(char *)kept(g_strnfill(padding, 'x')), GITHUB, (char *)kept(g_strnfill(100000, 'y')), NULL};
        const char *line = kept(secrets_scrub_command(argv, (char *[]){NULL}));
        g_assert_null(strstr(line, "ghp"));
        g_assert_cmpuint(strlen(line), <, 4100);
    }
}

static void test_token_never_survives(void) {
    static const char *const pieces[] = {" ",   "/", "'", "\"", "\\",     "=",    ": ",
                                         "://", "@", "?", "-",  "--key ", "\xff", "a "};
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(GITHUB);
        for (int i = 0; i < 6; i++)
            g_string_append(g_string_prepend(text, PICK(pieces)), PICK(pieces));
        g_autofree char *clean = secrets_scrub(text->str, NULL);
        g_assert_null(strstr(clean, "0123"));
    }
}

void add_tests(void) {
    fixture_add("/secrets/texts", test_texts);
    fixture_add("/secrets/harmless", test_harmless);
    fixture_add("/secrets/commands", test_commands);
    fixture_add("/secrets/values", test_values);
    fixture_add("/secrets/long-command", test_long_command);
    fixture_add("/secrets/token-never-survives", test_token_never_survives);
}
