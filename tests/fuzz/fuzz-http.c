#include "secrets/lender/body.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/talk.h"

#define SEPARATOR "\n====\n"

/* What the host is sent parses again, is for that host, and has the secret in no target. */
static void check_requests(GString *sent) {
    while (sent->len > 0) {
        g_auto(Head) request = {0};
        gssize size = head_parse_request(sent, &request, NULL);
        if (size < 0 && (sent->len > MAX_HEAD_SIZE || request.fields->len == MAX_FIELDS))
            return;
        g_assert_cmpint(size, >, 0);
        g_string_erase(sent, 0, size);

        g_autofree char *host = http_parse_authority(head_value(&request, "Host"), &(guint16){0});
        g_assert_cmpstr(host, ==, TALK_HOST);
        g_assert_null(strstr(request.target, TALK_SECRET));

        Body body;
        g_autoptr(GString) content = g_string_new("");
        g_assert_true(body_of_request(&request, &body, NULL));
        size = body_read(&body, sent, content, NULL);
        g_assert_cmpint(size, >=, 0);
        g_string_erase(sent, 0, size);
    }
}

/* The input is a byte that says how much arrives at a time, what the client sends, the separator, and the reply. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    const char *start = (const char *)data;
    const char *separator = size > 0 ? memmem(start + 1, size - 1, SEPARATOR, strlen(SEPARATOR)) : NULL;
    if (!separator || memmem(start, separator - start, TALK_SECRET, strlen(TALK_SECRET)))
        return 0;

    g_autoptr(Talk) talk = talk_new();
    talk_feed(talk, &talk->client, start + 1, separator - start - 1, data[0] + 1);
    check_requests(talk->host.output);
    if (talk->loans > 0) {
        g_assert_true(g_utf8_validate(talk->purpose.path, -1, NULL));
        g_assert_null(strstr(talk->purpose.path, "/../"));
        g_assert_null(strstr(talk->purpose.path, "//"));
    }

    /* A further request might have no secret, and then its reply would not be searched. */
    bool is_searched = talk->loans > 0 && talk->client.input->len == 0;
    const char *reply = separator + strlen(SEPARATOR);
    talk_feed(talk, &talk->host, reply, start + size - reply, data[0] + 1);
    if (is_searched)
        g_assert_null(memmem(talk->client.output->str, talk->client.output->len, TALK_SECRET, strlen(TALK_SECRET)));
    return 0;
}
