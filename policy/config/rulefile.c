#include "policy/config/rulefile.h"

#include "base/tree.h"

#include <fcntl.h>
#include <ini.h>
#include <string.h>

enum { MAX_FILE_SIZE = 256 * 1024 };

typedef struct {
    const char *path;
    char **lines;
    int number;        /* of the line that inih has now */
    const char *value; /* of that line */
    RuleLineFunc func;
    void *data;
    GError *error;
} Parser;

char *rulefile_read(const char *path, GError **error) {
    g_autoptr(GBytes) bytes = tree_read_file(AT_FDCWD, path, 0, MAX_FILE_SIZE);
    if (!bytes) {
        (void)(errno == EINVAL ? fail(error, "%s is not a regular file", path)
               : errno == EFBIG
                   ? fail(error, "%s is larger than %d KiB, the limit for a file of rules", path, MAX_FILE_SIZE / 1024)
                   : fail_errno(error, "cannot read %s", path));
        return NULL;
    }
    const char *text = g_bytes_get_data(bytes, NULL) ?: "", *bad;
    if (g_utf8_validate(text, (gssize)g_bytes_get_size(bytes), &bad))
        return g_strdup(text);
    int line = 1;
    for (const char *at = text; at < bad; at++)
        line += *at == '\n';
    (void)fail(error, "%s:%d: this is not UTF-8 text; save the file as UTF-8", path, line);
    return NULL;
}

/*
 * inih would cut a long line, join an indented one to the last, and end a value at " ;". So it gets each line trimmed,
 * and only as far as the "=": the value stays here.
 */
static char *next_line(char *buffer, int size, void *data) {
    Parser *parser = data;
    if (parser->error || !parser->lines[parser->number])
        return NULL;
    char *line = g_strstrip(parser->lines[parser->number++]);
    size_t head = strcspn(line, line[0] == '[' ? "" : "=:");
    head += line[head] != '\0';
    parser->value = line + head;
    g_strlcpy(buffer, line, MIN(head + 1, (size_t)size));

    const char *after = line[0] == '[' ? strchr(line, ']') : NULL;
    if (after && !strchr(";#", after[1 + strspn(after + 1, " \t")]))
        g_set_error(&parser->error, ASKFIRST_ERROR, 0, "%s:%d: put what follows the section name on a line of its own",
                    parser->path, parser->number);
    return buffer;
}

static bool unquote(char *value, GError **error) {
    char quote = value[0];
    if (quote != '"' && quote != '\'') {
        for (char *at = value; *at; at++)
            if (strchr(";#", *at) && (at == value || g_ascii_isspace(at[-1])))
                at[0] = '\0', at--;
        g_strchomp(value);
        return true;
    }
    char *end = strchr(value + 1, quote);
    if (!end)
        return fail(error, "the closing quote is missing");
    if (!strchr(";#", end[1 + strspn(end + 1, " \t")]))
        return fail(error, "text follows the closing quote; write one value a line, and repeat the key");
    *end = '\0';
    memmove(value, value + 1, end - value);
    return true;
}

/* Text that was pasted from a web page may have no-break spaces around it. */
static char *strip_value(char *value) {
    while (g_str_has_prefix(g_strchug(value), "\u00a0"))
        value[0] = value[1] = ' ';
    while (g_str_has_suffix(g_strchomp(value), "\u00a0"))
        value[strlen(value) - 2] = '\0';
    return value;
}

static int on_key(void *data, const char *section, const char *key, const char *unused G_GNUC_UNUSED) {
    Parser *parser = data;
    g_autofree char *origin = g_strdup_printf("%s:%d", parser->path, parser->number);
    g_autofree char *lower_section = g_strstrip(g_ascii_strdown(section, -1));
    g_autofree char *lower_key = g_ascii_strdown(key, -1);
    g_autofree char *value = strip_value(g_strdup(parser->value));
    RuleLine line = {lower_section, lower_key, value, origin};
    if (!unquote(value, &parser->error) || !parser->func(&line, parser->data, &parser->error))
        g_prefix_error(&parser->error, "%s: ", origin);
    return 1;
}

bool rulefile_parse(const char *path, const char *text, RuleLineFunc func, void *data, GError **error) {
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\xef\xbb\xbf", "", 0);
    g_string_replace(plain, "\r\n", "\n", 0);
    g_auto(GStrv) lines = g_strsplit_set(plain->str, "\r\n", -1);

    Parser parser = {.path = path, .lines = lines, .func = func, .data = data};
    int bad_line = ini_parse_stream(next_line, &parser, on_key, &parser);
    if (bad_line != 0) {
        g_clear_error(&parser.error);
        return fail(error, "%s:%d: expected [section] or key = value", path, bad_line);
    }
    if (parser.error)
        g_propagate_error(error, parser.error);
    return !parser.error;
}
