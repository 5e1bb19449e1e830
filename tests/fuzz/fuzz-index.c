#include "tests/fuzz/fuzz.h"
#include "undo/git_index.h"

enum { FIRST_TIMES = 12, TIMES_SIZE = 16, FIRST_COUNT_BYTE = 8 };

/* The times that an index caches for its first entry have no say in the digest. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    guint64 digest = git_index_digest(data, size);
    if (!digest || memcmp(data + FIRST_COUNT_BYTE, "\0\0\0", sizeof(guint32)) == 0)
        return 0;

    g_autofree guint8 *refreshed = g_memdup2(data, size);
    memset(refreshed + FIRST_TIMES, 0, TIMES_SIZE);
    g_assert_cmpuint(git_index_digest(refreshed, size), ==, digest);
    return 0;
}
