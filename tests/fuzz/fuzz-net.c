#include "policy/rules/net.h"
#include "tests/fuzz/fuzz.h"

/* A stored target parses as itself, and covers itself. */
static char *parse(const char *text) {
    g_autoptr(GError) error = NULL;
    char *target = net_parse(text, &error);
    g_assert_true(!target != !error);
    if (target) {
        g_autofree char *again = net_parse(target, NULL);
        g_assert_cmpstr(again, ==, target);
        g_assert_true(net_covers(target, target));
    }
    return target;
}

/* The input is two targets, one a line. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    char *second = text;
    g_autofree char *outer = parse(strsep(&second, "\n"));
    g_autofree char *inner = parse(second ? second : "");
    if (outer && inner && net_covers(outer, inner)) {
        guint16 outer_port, inner_port;
        g_free(net_host(outer, &outer_port));
        g_free(net_host(inner, &inner_port));
        g_assert_true(!outer_port || outer_port == inner_port);
    }
    g_free(net_parse_listen(text, NULL));
    return 0;
}
