#include "broker/history/object.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define TREE_ID "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(GBytes) content = g_bytes_new(data, size);

    g_auto(GStrv) parents = object_header_ids(content, "parent");
    for (char **id = parents; *id; id++)
        g_assert_true(object_id_is_valid(*id));

    mode_t mode;
    g_autofree char *entry = object_tree_entry(content, TREE_ID, "a", &mode);
    g_assert_true(!entry || (object_id_is_valid(entry) && strlen(entry) == strlen(TREE_ID)));

    g_assert_true(object_has_id("tree", content, TREE_ID) == (size == 0));
    return 0;
}
