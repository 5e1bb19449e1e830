#include "broker/history/tips.h"

#include <string.h>

enum { FIELD_ID, FIELD_NAME, FIELD_UPSTREAM, FIELDS };

/* All that git prints. It is empty if git fails. */
static GPtrArray *read_lines(const Git *git, const char *const *arguments) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    FILE *output = git_start(git, arguments, NULL);
    if (!output)
        return lines;

    for (char *line = git_read_line(output); line; line = git_read_line(output))
        g_ptr_array_add(lines, line);
    fclose(output);
    return lines;
}

static void print_heads(const Git *git) {
    g_autoptr(GPtrArray) lines = read_lines(git, (const char *[]){"worktree", "list", "--porcelain", NULL});
    for (guint i = 0; i < lines->len; i++)
        if (g_str_has_prefix(lines->pdata[i], "HEAD "))
            printf("branch %s\n", (char *)lines->pdata[i] + strlen("HEAD "));
}

static void print_stash(const Git *git) {
    g_autoptr(GPtrArray) lines = read_lines(git, (const char *[]){"rev-list", "--walk-reflogs", "refs/stash", NULL});
    for (guint i = 0; i < lines->len; i++)
        printf("branch %s\n", (char *)lines->pdata[i]);
}

/* git sorts the refs by name, so each local branch comes before the remote one that it follows. */
static void print_ref(const Git *git, GStrv fields, GHashTable *upstreams) {
    const char *name = fields[FIELD_NAME];
    bool is_local_branch = g_str_has_prefix(name, "refs/heads/");
    if (is_local_branch)
        g_hash_table_add(upstreams, g_strdup(fields[FIELD_UPSTREAM]));

    if (is_local_branch || g_hash_table_contains(upstreams, name))
        printf("branch %s\n", fields[FIELD_ID]);
    else if (g_str_has_prefix(name, "refs/tags/"))
        printf("tag %s\n", fields[FIELD_ID]);
    else if (g_str_equal(name, "refs/stash"))
        print_stash(git);
}

bool tips_print(const Git *git) {
    print_heads(git);

    const char *arguments[] = {"for-each-ref", "--format=%(objectname) %(refname) %(upstream)", NULL};
    g_autoptr(GPtrArray) lines = read_lines(git, arguments);
    g_autoptr(GHashTable) upstreams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < lines->len; i++) {
        g_auto(GStrv) fields = g_strsplit(lines->pdata[i], " ", FIELDS);
        if (g_strv_length(fields) == FIELDS)
            print_ref(git, fields, upstreams);
    }
    return true;
}
