#include "tests/fuzz/fuzz.h"
#include "undo/commits.h"

static void check_commit(const char *id, const char *subject, size_t end, void *size) {
    g_assert_cmpuint(strspn(id, "0123456789abcdef"), ==, strlen(id));
    g_assert_null(strchr(subject, '\n'));
    g_assert_cmpuint(end, <=, *(size_t *)size);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    reflog_parse((const char *)data, size, check_commit, &size);
    return 0;
}
