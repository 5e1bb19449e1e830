#include "undo/review.h"

#include "policy/rules/git.h"
#include "undo/bulk.h"

typedef struct {
    const Changes *changes;
    Review *review;
    GHashTable *folders;          /* maps the path of a folded folder to the index of its row */
    GHashTable *changed_git_dirs; /* a set of paths */
    GHashTable *committed_git_dirs;
} Reviewer;

static void row_clear(gpointer data) {
    ReviewRow *row = data;
    g_free(row->path);
}

void review_free(Review *review) {
    g_array_unref(review->rows);
    g_array_unref(review->commits);
    g_free(review);
}

/* `git status` refreshes the index, and an undo leaves the run's objects behind. Neither changes the repository. */
static bool changes_repository(const Change *change, const char *git_dir) {
    if (git_dir_part(git_dir, change->path) == GIT_PART_OBJECT)
        return change->entry->was && !change_only_freshens(change);

    return !change_only_refreshes_index(change);
}

static void survey_git_dirs(const Reviewer *reviewer) {
    const GPtrArray *all = reviewer->changes->all;
    for (guint i = 0; i < all->len; i++) {
        const Change *change = g_ptr_array_index(all, i);
        g_autofree char *git_dir = git_dir_containing(change->path);
        if (git_dir && changes_repository(change, git_dir))
            g_hash_table_add(reviewer->changed_git_dirs, g_steal_pointer(&git_dir));
    }

    GArray *commits = reviewer->review->commits;
    for (guint end = commits->len; end > 0; end--) {
        const Commit *commit = &g_array_index(commits, Commit, end - 1);
        if (commit->is_later)
            g_array_remove_index(commits, end - 1);
        else
            g_hash_table_add(reviewer->committed_git_dirs, git_dir_containing(commit->reflog->path));
    }
}

static void add_row(const Reviewer *reviewer, ChangeKind kind, const char *path, const Change *change) {
    ReviewRow row = {.kind = kind, .path = g_strdup(path), .change = change};
    g_array_append_val(reviewer->review->rows, row);
}

/* The folder's own change, if it has one, comes first and gives the row its kind. */
static void add_to_folder(const Reviewer *reviewer, const char *folder, const Change *change) {
    GArray *rows = reviewer->review->rows;
    bool is_the_folder = g_str_equal(change->path, folder);

    gpointer index;
    if (!g_hash_table_lookup_extended(reviewer->folders, folder, NULL, &index)) {
        index = GUINT_TO_POINTER(rows->len);
        g_hash_table_insert(reviewer->folders, g_strdup(folder), index);
        add_row(reviewer, is_the_folder ? change_kind(change) : CHANGE_CHANGED, folder, NULL);
    }
    if (!is_the_folder)
        g_array_index(rows, ReviewRow, GPOINTER_TO_UINT(index)).count++;
}

/* The git directory or the folder of dependencies whose row the change belongs in, or NULL. */
static char *folder_of(const Reviewer *reviewer, const Change *change) {
    size_t length = bulk_dependency_folder(change->path, reviewer->changes->run->project);
    g_autofree char *folder = length ? g_strndup(change->path, length) : git_dir_containing(change->path);
    if (!folder || !g_str_equal(folder, change->path))
        return g_steal_pointer(&folder);

    bool is_directory = S_ISDIR(change_before(change)->mode) || S_ISDIR(change_after(change)->mode);
    return is_directory && change_kind(change) != CHANGE_RENAMED ? g_steal_pointer(&folder) : NULL;
}

static void add_change(const Reviewer *reviewer, const Change *change, bool is_folded) {
    ChangeKind kind = change_kind(change);
    g_autofree char *git_dir = git_dir_containing(change->path);
    if (kind == CHANGE_NONE || (git_dir && !g_hash_table_contains(reviewer->changed_git_dirs, git_dir)))
        return;

    /* What git could not save is named file by file, since that can break the repository. */
    g_autofree char *folder = is_folded ? folder_of(reviewer, change) : NULL;
    if (!folder || (git_dir && change_is_lost(change))) {
        add_row(reviewer, kind, change->path, change);
        return;
    }

    bool is_told_by_commits = git_dir && g_hash_table_contains(reviewer->committed_git_dirs, git_dir);
    if (!is_told_by_commits || g_str_equal(change->path, git_dir) || g_hash_table_contains(reviewer->folders, folder))
        add_to_folder(reviewer, folder, change);
}

Review *review_new(const Changes *changes, bool is_folded) {
    Review *review = g_new0(Review, 1);
    review->rows = g_array_new(FALSE, FALSE, sizeof(ReviewRow));
    g_array_set_clear_func(review->rows, row_clear);
    review->commits = commits_find(changes);

    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) committed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reviewer reviewer = {changes, review, folders, changed, committed};

    survey_git_dirs(&reviewer);
    for (guint i = 0; i < changes->all->len; i++)
        add_change(&reviewer, g_ptr_array_index(changes->all, i), is_folded);
    return review;
}
