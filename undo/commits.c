#include "undo/commits.h"

#include "base/disk.h"
#include "base/tree.h"
#include "policy/rules/git.h"

#include <fcntl.h>

#define HEAD_REFLOG "/logs/HEAD"

enum { MAX_REFLOG_SIZE = 64 << 20, SHORTEST_ID = 40, FIRST_IDS_SIZE = 2 * SHORTEST_ID };

/* How git's messages start when it has made a commit, and not only moved to one. */
static const char *const actions[] = {
    "commit", "cherry-pick", "revert", "am", "rebase (pick)", "rebase (reword)", "rebase (continue)", NULL,
};

static bool tells_of_a_commit(const char *message, const char *subject) {
    for (const char *const *action = actions; *action; action++)
        if (g_str_has_prefix(message, *action))
            return true;

    return g_str_has_prefix(subject, "Merge made by");
}

/* A line is "OLD NEW WHO WHEN", a tab, and "ACTION: SUBJECT". */
static void parse_line(const char *line, size_t end, ReflogFunc func, void *data) {
    const char *id = strchr(line, ' ');
    const char *message = strchr(line, '\t');
    const char *subject = message ? strstr(message, ": ") : NULL;
    if (!id || !subject)
        return;

    id++;
    message++;
    subject += strlen(": ");
    size_t id_length = strspn(id, "0123456789abcdef");
    if (id_length < SHORTEST_ID || !tells_of_a_commit(message, subject))
        return;

    g_autofree char *id_alone = g_strndup(id, id_length);
    func(id_alone, subject, end, data);
}

void reflog_parse(const char *text, size_t size, ReflogFunc func, void *data) {
    size_t start = 0;
    while (start < size) {
        const char *newline = memchr(text + start, '\n', size - start);
        if (!newline)
            return;

        size_t end = newline + 1 - text;
        g_autofree char *line = g_strndup(text + start, end - start - 1);
        parse_line(line, end, func, data);
        start = end;
    }
}

/* Takes `file`, which may be negative. */
static void read_reflog(int file, ReflogFunc func, void *data) {
    AUTO_FD int fd = file;
    g_autoptr(GBytes) text = fd < 0 ? NULL : tree_read_file(AT_FDCWD, path_of_fd(fd).text, 0, MAX_REFLOG_SIZE);
    if (text)
        reflog_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), func, data);
}

typedef struct {
    const Change *reflog;
    GHashTable *known; /* IDs */
    GArray *commits;
    bool is_brought_back; /* an undo has restored the reflog, so the commits that it had then are old ones */
} Search;

static void note_known(const char *id, const char *subject G_GNUC_UNUSED, size_t end G_GNUC_UNUSED, void *data) {
    const Search *search = data;
    g_hash_table_add(search->known, g_strdup(id));
}

static void add_if_new(const char *id, const char *subject, size_t end, void *data) {
    const Search *search = data;
    if (!g_hash_table_add(search->known, g_strdup(id)))
        return;

    bool is_later = end > change_after(search->reflog)->size;
    if (search->is_brought_back && !is_later)
        return;

    Commit commit = {search->reflog, g_strdup(id), g_strdup(subject), is_later};
    g_array_append_val(search->commits, commit);
}

/* git only appends to a reflog, unless it lets old entries expire. */
static bool starts_alike(int one, int other) {
    char one_start[FIRST_IDS_SIZE] = "";
    char other_start[FIRST_IDS_SIZE] = "";
    if (pread(one, one_start, sizeof one_start, 0) < 0 || pread(other, other_start, sizeof other_start, 0) < 0)
        return false;

    return memcmp(one_start, other_start, sizeof one_start) == 0;
}

static void search_reflog(const Changes *changes, const Change *reflog, GArray *commits) {
    const File *earlier = reflog->predecessor ? reflog->predecessor->entry->was : reflog->entry->was;
    AUTO_FD int before = earlier ? changes_open_before(changes, earlier) : -1;
    AUTO_FD int now = opener_open_file(changes->opener, reflog->path);
    if (reflog->successor || now < 0 || (earlier && before < 0))
        return;

    /* An undo gives a file its time back. The run may have removed this one, as with a worktree, or cut it short. */
    const State *after = change_after(reflog);
    bool may_follow_undo = changes->replay->checkpoint > 0;
    bool predates_run = may_follow_undo && state_exists(after) && after->modified / 1000 < changes->run->started;
    bool was_cut_since = earlier && earlier->before.modified > after->modified && !starts_alike(before, now);

    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {reflog, known, commits, predates_run || was_cut_since};
    read_reflog(fd_steal(&before), note_known, &search);
    read_reflog(fd_steal(&now), add_if_new, &search);
}

static void commit_clear(gpointer data) {
    Commit *commit = data;
    g_free(commit->id);
    g_free(commit->subject);
}

GArray *commits_find(const Changes *changes) {
    GArray *commits = g_array_new(FALSE, FALSE, sizeof(Commit));
    g_array_set_clear_func(commits, commit_clear);

    for (guint i = 0; i < changes->all->len; i++) {
        const Change *change = g_ptr_array_index(changes->all, i);
        if (g_str_has_suffix(change->path, HEAD_REFLOG) && git_find_dot_git(change->path))
            search_reflog(changes, change, commits);
    }
    return commits;
}
