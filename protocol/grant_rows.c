#include "protocol/grant_rows.h"

#include <string.h>

#define ROW_FORMAT "(&s&s^&ayxxxx)"

struct GrantPacker {
    GString *strings;
    GArray *numbers;
};

GrantPacker *grant_packer_new(void) {
    GrantPacker *packer = g_new0(GrantPacker, 1);
    packer->strings = g_string_new("");
    packer->numbers = g_array_new(FALSE, FALSE, sizeof(GrantNumbers));
    return packer;
}

void grant_packer_free(GrantPacker *packer) {
    g_string_free(packer->strings, TRUE);
    g_array_unref(packer->numbers);
    g_free(packer);
}

void grant_packer_add(GrantPacker *packer, const GrantRow *row) {
    const char *strings[] = {row->id, row->kind, row->target};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_string_append_len(packer->strings, strings[i], (gssize)strlen(strings[i]) + 1);

    g_array_append_val(packer->numbers, row->numbers);
}

GVariant *grant_packer_pack(const GrantPacker *packer) {
    const GArray *numbers = packer->numbers;
    GVariant *parts[] = {
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, packer->strings->str, packer->strings->len, 1),
        g_variant_new_fixed_array(G_VARIANT_TYPE("(xxxx)"), numbers->data, numbers->len, sizeof(GrantNumbers)),
    };
    return g_variant_ref_sink(g_variant_new_tuple(parts, G_N_ELEMENTS(parts)));
}

typedef struct {
    const char *next;
    gsize size; /* of all that is left */
} Strings;

/* Past the end, each is empty. */
static const char *take_string(Strings *strings) {
    const char *end = strings->size > 0 ? memchr(strings->next, '\0', strings->size) : NULL;
    if (!end)
        return "";

    const char *taken = strings->next;
    strings->next = end + 1;
    strings->size -= strings->next - taken;
    return taken;
}

static void read_packed(GVariant *packed, GArray *rows) {
    g_autoptr(GVariant) all_strings = g_variant_get_child_value(packed, 0);
    Strings strings = {0};
    strings.next = g_variant_get_fixed_array(all_strings, &strings.size, 1);

    g_autoptr(GVariant) all_numbers = g_variant_get_child_value(packed, 1);
    gsize count = 0;
    const GrantNumbers *numbers = g_variant_get_fixed_array(all_numbers, &count, sizeof(GrantNumbers));

    for (gsize i = 0; i < count; i++) {
        GrantRow row = {.numbers = numbers[i]};
        row.id = take_string(&strings);
        row.kind = take_string(&strings);
        row.target = take_string(&strings);
        g_array_append_val(rows, row);
    }
}

static void read_unpacked(GVariant *unpacked, GArray *rows) {
    for (gsize i = 0; i < g_variant_n_children(unpacked); i++) {
        GrantRow row;
        GrantNumbers *numbers = &row.numbers;
        g_variant_get_child(unpacked, i, ROW_FORMAT, &row.id, &row.kind, &row.target, &numbers->denies,
                            &numbers->outlasts_run, &numbers->expires, &numbers->deadline);
        g_array_append_val(rows, row);
    }
}

GArray *grant_rows_read(GVariant *rows) {
    GArray *read = g_array_new(FALSE, FALSE, sizeof(GrantRow));
    if (g_variant_is_of_type(rows, G_VARIANT_TYPE(WIRE_PACKED_GRANTS)))
        read_packed(rows, read);
    else
        read_unpacked(rows, read);
    return read;
}

GVariant *grant_rows_unpack(GVariant *packed) {
    g_autoptr(GArray) rows = grant_rows_read(packed);
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(WIRE_GRANTS));

    for (guint i = 0; i < rows->len; i++) {
        const GrantRow *row = &g_array_index(rows, GrantRow, i);
        const GrantNumbers *numbers = &row->numbers;
        g_autofree char *kind = g_utf8_make_valid(row->kind, -1);
        g_variant_builder_add(&list, ROW_FORMAT, row->id, kind, row->target, numbers->denies, numbers->outlasts_run,
                              numbers->expires, numbers->deadline);
    }
    return g_variant_ref_sink(g_variant_builder_end(&list));
}
