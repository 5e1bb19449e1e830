#include "protocol/grant_rows.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GVariant) packed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(WIRE_PACKED_GRANTS), bytes, FALSE));
    g_autoptr(GArray) rows = grant_rows_read(packed);

    g_autoptr(GrantPacker) packer = grant_packer_new();
    for (guint i = 0; i < rows->len; i++)
        grant_packer_add(packer, &g_array_index(rows, GrantRow, i));

    g_autoptr(GVariant) repacked = grant_packer_pack(packer);
    g_autoptr(GArray) again = grant_rows_read(repacked);
    g_assert_cmpuint(again->len, ==, rows->len);
    for (guint i = 0; i < rows->len; i++)
        g_assert_cmpstr(g_array_index(again, GrantRow, i).target, ==, g_array_index(rows, GrantRow, i).target);
    return 0;
}
