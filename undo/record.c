#include "undo/record.h"

#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A record starts with a check of its rest, in this many hex digits. */
enum { CHECK_LENGTH = 8, CHECK_FACTOR = 33 };

#define NO_DIGEST "-"

/* GLib documents its hash as djb's. It shows any one changed byte, and only accidents can reach the store. */
static void compute_check(const char *first, const char *second, char check[static CHECK_LENGTH]) {
    guint32 hash = g_str_hash(first) * CHECK_FACTOR + g_str_hash(second);
    for (int end = CHECK_LENGTH; end > 0; end--) {
        check[end - 1] = TEXT_DIGITS[hash % 16];
        hash /= 16;
    }
}

static void append_number(GString *text, guint64 number, unsigned base) {
    text_append_number(text, number, base);
    g_string_append_c(text, ' ');
}

static void append_time(GString *text, gint64 time) {
    if (time < 0)
        g_string_append_c(text, '-');
    append_number(text, time < 0 ? -(guint64)time : (guint64)time, 10);
}

static void format_change(GString *text, const Record *record, const char *project) {
    const State *state = &record->state;
    append_number(text, record->flags, 10);
    append_number(text, state->mode, 8);
    append_number(text, state->size, 10);
    append_time(text, state->modified);
    append_number(text, state->identity, 10);
    append_number(text, state->names, 10);
    append_number(text, state->staged, 10);

    const Blob *blob = &record->blob;
    append_number(text, blob->kind, 10);
    append_number(text, blob->number, 10);
    append_number(text, blob->size, 10);
    g_string_append(text, blob->digest.text[0] ? blob->digest.text : NO_DIGEST);
    g_string_append_c(text, ' ');

    const char *path = record->path;
    if (project && path_within(path, project)) {
        g_string_append_c(text, '.');
        path += strlen(project);
    }
    g_string_append(text, path);
}

static void format_checkpoint(GString *text, const Checkpoint *checkpoint) {
    g_string_append_printf(text, "%u %" G_GINT64_FORMAT " ", checkpoint->number, checkpoint->time);
    if (checkpoint->command)
        g_string_append(text, checkpoint->command);
}

void record_format(GString *text, const Record *record, const char *project) {
    size_t start = text->len;
    g_string_set_size(text, start + CHECK_LENGTH);
    g_string_append_c(text, (char)record->type);

    bool is_checkpoint = record->type == RECORD_CHECKPOINT;
    if (is_checkpoint)
        format_checkpoint(text, &record->checkpoint);
    else
        format_change(text, record, project);

    const char *second = is_checkpoint ? record->checkpoint.label : record->state.link;
    if (!second)
        second = "";
    compute_check(text->str + start + CHECK_LENGTH, second, text->str + start);

    g_string_append_c(text, '\0');
    g_string_append_len(text, second, (gssize)strlen(second) + 1);
}

/* Takes a number and the space after it. If there are none, `rest` becomes NULL, and stays so. */
static guint64 take_number(const char **rest, int base) {
    if (!*rest)
        return 0;

    char *end;
    guint64 number = strtoull(*rest, &end, base);
    *rest = end > *rest && *end == ' ' ? end + 1 : NULL;
    return number;
}

static void take_digest(const char **rest, Digest *digest) {
    if (!*rest)
        return;
    if (g_str_has_prefix(*rest, NO_DIGEST " ")) {
        *rest += strlen(NO_DIGEST " ");
        return;
    }

    size_t length = strspn(*rest, "0123456789abcdef");
    if (length != sizeof digest->text - 1 || (*rest)[length] != ' ') {
        *rest = NULL;
        return;
    }

    memcpy(digest->text, *rest, length);
    *rest += length + 1;
}

bool record_path_is_plain(const char *path) {
    if (path[0] != '/')
        return false;

    while (*path) {
        const char *name = path + 1;
        size_t length = strcspn(name, "/");
        if (length == 0 || path_name_is_dot(name, length) || path_name_is_dot_dot(name, length))
            return false;
        path = name + length;
    }
    return true;
}

static char *text_or_null(const char *text) {
    return text[0] ? (char *)text : NULL;
}

static bool parse_change(Record *record, const char *rest, const char *project, RecordFunc func, void *data) {
    record->flags = take_number(&rest, 10);
    record->state.mode = take_number(&rest, 8);
    record->state.size = take_number(&rest, 10);
    record->state.modified = (gint64)take_number(&rest, 10);
    record->state.identity = take_number(&rest, 10);
    record->state.names = take_number(&rest, 10);
    record->state.staged = take_number(&rest, 10);
    record->blob.kind = take_number(&rest, 10);
    record->blob.number = take_number(&rest, 10);
    record->blob.size = take_number(&rest, 10);
    record->blob.modified = record->state.modified;
    take_digest(&rest, &record->blob.digest);
    if (!rest || record->blob.kind > BLOB_FORMAT_1)
        return false;
    if (S_ISLNK(record->state.mode) && !record->state.link)
        return false;

    g_autofree char *in_project = project && rest[0] == '.' ? g_strconcat(project, rest + 1, NULL) : NULL;
    record->path = in_project ? in_project : rest;
    if (record->path[0] && !record_path_is_plain(record->path))
        return false;

    func(record, data);
    return true;
}

static bool parse_checkpoint(Record *record, const char *rest, RecordFunc func, void *data) {
    record->checkpoint.number = take_number(&rest, 10);
    record->checkpoint.time = (gint64)take_number(&rest, 10);
    if (!rest)
        return false;

    record->checkpoint.command = text_or_null(rest);
    func(record, data);
    return true;
}

bool record_parse(const char *first, const char *second, const char *project, RecordFunc func, void *data) {
    if (strlen(first) <= CHECK_LENGTH)
        return false;

    char check[CHECK_LENGTH];
    compute_check(first + CHECK_LENGTH, second, check);
    if (memcmp(check, first, CHECK_LENGTH) != 0)
        return false;

    Record record = {.type = (RecordType)first[CHECK_LENGTH]};
    const char *rest = first + CHECK_LENGTH + 1;
    switch (record.type) {
    case RECORD_BEFORE:
    case RECORD_AFTER:
        record.state.link = text_or_null(second);
        return parse_change(&record, rest, project, func, data);
    case RECORD_CHECKPOINT:
        record.checkpoint.label = text_or_null(second);
        return parse_checkpoint(&record, rest, func, data);
    }
    return false;
}
