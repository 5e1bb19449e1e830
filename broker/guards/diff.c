#include "broker/guards/diff.h"

#include "broker/guards/tool.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_DIFF_SIZE = 16 << 10 };

static int input_of(const Version *version) {
    size_t size = 0;
    const void *bytes = version->content ? g_bytes_get_data(version->content, &size) : NULL;
    return tool_input(size ? bytes : "", size);
}

static bool is_text(const Version *version) {
    size_t size = 0;
    const void *bytes = version->content ? g_bytes_get_data(version->content, &size) : NULL;
    return size == 0 || !memchr(bytes, '\0', size);
}

/* The lines that follow the two with the files' names, or NULL. */
static char *compare(const Version *before, const Version *after) {
    g_autofree char *program = tool_find("diff");
    AUTO_FD int old_file = input_of(before);
    AUTO_FD int new_file = input_of(after);
    if (!program || old_file < 0 || new_file < 0)
        return NULL;

    const char *argv[] = {program, "-u", "/proc/self/fd/3", "/proc/self/fd/4", NULL};
    g_autofree char *output = tool_run(argv, -1, (int[]){old_file, new_file}, 2);
    const char *first_hunk = output ? strstr(output, "\n@@ ") : NULL;
    return first_hunk ? g_strdup(first_hunk + 1) : NULL;
}

static bool content_is_equal(const Version *before, const Version *after) {
    return before->content ? g_bytes_equal(before->content, after->content) : g_bytes_get_size(after->content) == 0;
}

void diff_append(GString *text, const char *name, const Proposal *proposal) {
    const Version *before = is_text(&proposal->before) ? &proposal->before : &(Version){0};
    const Version *after = &proposal->after;
    g_string_append_printf(text, "--- %s\n+++ %s\n", proposal->before.content ? name : "/dev/null", name);

    if (after->mode & ~proposal->before.mode & (S_IXUSR | S_IXGRP | S_IXOTH))
        g_string_append(text, "It becomes executable.\n");
    if (content_is_equal(before, after))
        return;
    if (!is_text(after)) {
        g_string_append_printf(text, "Its new content is %zu bytes that are not text.\n",
                               g_bytes_get_size(after->content));
        return;
    }

    g_autofree char *hunks = compare(before, after);
    g_string_append(text, hunks ? hunks : "Its new content cannot be shown, since the diff program failed.\n");
}

void diff_shorten(GString *text) {
    if (text->len <= MAX_DIFF_SIZE)
        return;

    size_t missing = text->len - MAX_DIFF_SIZE;
    g_string_truncate(text, MAX_DIFF_SIZE);
    g_string_append_printf(text, "\n%zu more bytes of this change are not shown.\n", missing);
}
