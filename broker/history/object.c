#include "broker/history/object.h"

#include <string.h>

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64, OCTAL = 8 };

bool object_id_is_valid(const char *id) {
    size_t digits = strspn(id, "0123456789abcdef");
    return !id[digits] && (digits == SHA1_DIGITS || digits == SHA256_DIGITS);
}

char *object_id(GChecksumType hash, const char *type, GBytes *content) {
    size_t size;
    const guchar *bytes = g_bytes_get_data(content, &size);
    g_autofree char *header = g_strdup_printf("%s %zu", type, size);

    g_autoptr(GChecksum) checksum = g_checksum_new(hash);
    g_checksum_update(checksum, (const guchar *)header, (gssize)strlen(header) + 1);
    g_checksum_update(checksum, bytes, (gssize)size);
    return g_strdup(g_checksum_get_string(checksum));
}

bool object_has_id(const char *type, GBytes *content, const char *id) {
    GChecksumType hash = strlen(id) == SHA1_DIGITS ? G_CHECKSUM_SHA1 : G_CHECKSUM_SHA256;
    g_autofree char *actual = object_id(hash, type, content);
    return g_str_equal(actual, id);
}

GStrv object_header_ids(GBytes *content, const char *key) {
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    g_autofree char *prefix = g_strconcat(key, " ", NULL);

    /* The message starts after the first empty line. */
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    char *rest = text;
    for (char *line = strsep(&rest, "\n"); line && line[0]; line = strsep(&rest, "\n"))
        if (g_str_has_prefix(line, prefix) && object_id_is_valid(line + strlen(prefix)))
            g_strv_builder_add(ids, line + strlen(prefix));
    return g_strv_builder_end(ids);
}

static char *to_hexadecimal(const char *bytes, size_t size) {
    GString *text = g_string_new("");
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", (guchar)bytes[i]);
    return g_string_free(text, FALSE);
}

/* Each entry is a mode in octal, a space, a name, a NUL, and an ID in binary. */
char *object_tree_entry(GBytes *content, const char *tree_id, const char *name, mode_t *mode) {
    size_t left;
    const char *entry = g_bytes_get_data(content, &left);
    size_t id_size = strlen(tree_id) / 2;

    while (left > 0) {
        size_t text_size = strnlen(entry, left) + 1;
        if (text_size + id_size > left)
            return NULL;

        const char *space = strchr(entry, ' ');
        if (space && g_str_equal(space + 1, name)) {
            *mode = g_ascii_strtoull(entry, NULL, OCTAL);
            return to_hexadecimal(entry + text_size, id_size);
        }

        entry += text_size + id_size;
        left -= text_size + id_size;
    }
    return NULL;
}
