#include "ui/cli/wrap/line.h"

#include "base/disk.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    gsize start;
    gsize end; /* after the line break */
} Span;

static GString *read_text(const char *path, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        (void)fail(error, "%s is not a regular file", path);
        return NULL;
    }

    g_autofree char *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    return g_string_new_len(bytes, (gssize)size);
}

/* An editor may have indented the line, or changed its line break. */
static bool find_line(const GString *text, const char *line, Span *span) {
    gsize start = 0;
    while (start < text->len) {
        const char *line_break = memchr(text->str + start, '\n', text->len - start);
        gsize end = line_break ? (gsize)(line_break - text->str) + 1 : text->len;

        g_autofree char *each = g_strndup(text->str + start, end - start);
        if (g_str_equal(g_strstrip(each), line)) {
            *span = (Span){start, end};
            return true;
        }
        start = end;
    }
    return false;
}

/* Half a line could break the user's shell, so on a full disk the file is cut back to `size`. */
static bool append_whole(const char *path, gsize size, const char *addition, GError **error) {
    AUTO_FD int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot change %s", path);

    ssize_t written = write(fd, addition, strlen(addition));
    if (written == (ssize_t)strlen(addition))
        return true;

    int cause = written < 0 ? errno : ENOSPC;
    if (ftruncate(fd, (off_t)size) < 0)
        return fail_errno(error, "cannot change %s, and its last line may be incomplete", path);
    return fail(error, "cannot change %s: %s", path, g_strerror(cause));
}

bool line_append(const char *path, const char *line, LineFunc announce, void *data, GError **error) {
    g_autoptr(GString) text = read_text(path, error);
    if (!text)
        return false;

    if (find_line(text, line, &(Span){0}))
        return true;

    bool needs_break = text->len > 0 && text->str[text->len - 1] != '\n';
    if (!announce(needs_break, data, error))
        return false;

    g_autofree char *addition = g_strconcat(needs_break ? "\n" : "", line, "\n", NULL);
    return append_whole(path, text->len, addition, error);
}

/* `text` is shorter than the file's `size`, so this needs no room on the disk. */
static bool overwrite_text(const char *path, gsize size, const GString *text, GError **error) {
    AUTO_FD int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot change %s", path);
    /* Until the file is cut, it ends in empty lines and not in a piece of its old text. */
    g_autofree char *padded = g_strnfill(size, '\n');
    memcpy(padded, text->str, MIN(text->len, size));
    if (write(fd, padded, size) != (ssize_t)size)
        return fail_errno(error, "cannot change %s", path);
    if (ftruncate(fd, (off_t)text->len) < 0)
        return fail_errno(error, "cannot change %s", path);
    return true;
}

/* A new file takes the old one's place in one step, so a crash cannot leave it half written. */
static bool replace_text(const char *path, const GString *text, GError **error) {
    g_autofree char *target = path_canonical(path, NULL);
    struct stat st;
    if (stat(target, &st) < 0 || access(target, W_OK) < 0)
        return fail_errno(error, "cannot change %s", path);

    /* A new file would part it from its other names, such as the one in a repository of dotfiles. */
    if (st.st_nlink > 1)
        return overwrite_text(target, st.st_size, text, error);

    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    if (!g_file_set_contents_full(target, text->str, (gssize)text->len, flags, st.st_mode & ACCESSPERMS, error))
        return false;
    if (chmod(target, st.st_mode & ALLPERMS) < 0)
        return fail_errno(error, "cannot give %s its mode back", path);
    return true;
}

bool line_remove(const char *path, const char *line, bool with_break, GError **error) {
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return true;

    g_autoptr(GString) text = read_text(path, error);
    if (!text)
        return false;

    Span span;
    if (!find_line(text, line, &span))
        return true;

    if (span.end < text->len) {
        g_string_erase(text, (gssize)span.start, (gssize)(span.end - span.start));
        return replace_text(path, text, error);
    }

    /* After an editor has changed the line breaks, cutting one byte would leave half of one. */
    bool has_own_break = with_break && span.start > 0 && !g_str_has_suffix(text->str + span.start, "\r\n");
    gsize size = has_own_break ? span.start - 1 : span.start;
    if (truncate(path, (off_t)size) < 0)
        return fail_errno(error, "cannot change %s", path);
    return true;
}
