#include "policy/scan/git_owner.h"

#include "base/path.h"
#include "base/places.h"

#include <fcntl.h>
#include <sys/stat.h>

#define NANOSECONDS G_GINT64_CONSTANT(1000000000)

/* How long git may take from writing a link file to setting up the directory that it names. */
enum { MAX_SETUP_SECONDS = 5 };

/* A linked worktree has a folder in the common directory, and that folder names it in return. */
static bool is_linked_worktree(const GitRepository *repository, const char *dot_git) {
    g_autofree char *worktrees = git_entry_path(repository->common_dir, GIT_WORKTREES);
    if (!path_below(repository->git_dir, worktrees))
        return false;

    g_autofree char *back_link = git_dir_read_link(repository->git_dir, GIT_BACK_LINK);
    return g_strcmp0(back_link, dot_git) == 0;
}

/* Whether `git init --separate-git-dir` could have made it: it is not bare, and its place gives it no other owner. */
static bool could_be_separate(const char *git_dir) {
    if (git_find_dot_git(git_dir))
        return false;

    g_autofree char *superproject = git_dir_of_superproject(git_dir);
    if (superproject)
        return false;

    g_autoptr(GitConfig) config = git_dir_read_config(git_dir, GIT_CONFIG);
    if (!config)
        return false;

    const GitSetting *bare = gitconfig_find(config, "core.bare");
    return bare && g_strcmp0(bare->value, "false") == 0;
}

static gint64 in_nanoseconds(struct statx_timestamp time) {
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

/* `which` is STATX_BTIME or STATX_CTIME, the two times that no program can set. */
static bool came_just_after(const struct statx *link, const char *git_dir, GitEntry entry, unsigned which) {
    g_autofree char *path = git_entry_path(git_dir, entry);
    struct statx st;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, which, &st) < 0 || !(st.stx_mask & which))
        return false;

    gint64 time = in_nanoseconds(which == STATX_BTIME ? st.stx_btime : st.stx_ctime);
    gint64 delay = time - in_nanoseconds(link->stx_ctime);
    return delay >= 0 && delay <= MAX_SETUP_SECONDS * NANOSECONDS;
}

/*
 * A separate git directory does not name its working tree. But git writes the link file first, and straight afterwards
 * makes the object store or, if it moves a repository that exists, rewrites the configuration. A link that was forged
 * to reach such a directory is younger than both.
 */
static bool were_made_together(const struct statx *link, const char *git_dir) {
    if (came_just_after(link, git_dir, GIT_OBJECTS, STATX_BTIME))
        return true;

    return came_just_after(link, git_dir, GIT_CONFIG, STATX_CTIME);
}

/* The next change to the configuration wipes out its time, so the link that passed is noted in the state directory. */
static bool is_separate_git_dir(const char *git_dir, const struct statx *link) {
    if (!could_be_separate(git_dir))
        return false;

    g_autofree char *state = places_state_dir();
    g_autofree char *folder = g_build_filename(state, "git-dirs", NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, git_dir, -1);
    g_autofree char *record = g_build_filename(folder, digest, NULL);
    g_autofree char *stamp =
        g_strdup_printf("%llu %" G_GINT64_FORMAT "\n", link->stx_ino, in_nanoseconds(link->stx_ctime));

    g_autofree char *recorded = NULL;
    if (g_file_get_contents(record, &recorded, NULL, NULL) && g_str_equal(recorded, stamp))
        return true;
    if (!were_made_together(link, git_dir))
        return false;

    /* Without the record, a later run at worst asks for the directory and says why. */
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(record, stamp, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
    return true;
}

bool git_owner_is_proven(const GitRepository *repository) {
    /* A symlink could borrow the link file of another working tree. */
    g_autofree char *dot_git = git_dot_git_of(repository->worktree);
    struct statx link;
    if (statx(AT_FDCWD, dot_git, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &link) < 0 || !S_ISREG(link.stx_mode))
        return false;

    if (path_within(repository->git_dir, repository->worktree))
        return false;
    if (!git_dir_has(repository->common_dir, GIT_HEAD))
        return false;
    if (!g_str_equal(repository->git_dir, repository->common_dir))
        return is_linked_worktree(repository, dot_git);

    if (!git_dir_has(repository->git_dir, GIT_OBJECTS))
        return false;

    /* A submodule's git directory names its working tree. */
    g_autofree char *named = git_dir_named_worktree(repository->git_dir);
    if (named)
        return g_str_equal(named, repository->worktree);

    return is_separate_git_dir(repository->git_dir, &link);
}

/* A git directory may name any folder, so that folder has to lead to it in return. */
static bool is_main_worktree(const char *folder, const char *git_dir) {
    g_autoptr(GitRepository) repository = git_repository_find(folder);
    return repository && g_str_equal(repository->git_dir, git_dir);
}

char *git_owner_of_worktree(const char *folder) {
    /* Most projects have a directory there, and are done with one call. */
    g_autofree char *dot_git = git_dot_git_of(folder);
    if (!g_file_test(dot_git, G_FILE_TEST_IS_REGULAR))
        return NULL;

    g_autoptr(GitRepository) repository = git_repository_find(folder);
    if (!repository || g_str_equal(repository->git_dir, repository->common_dir))
        return NULL;
    if (!git_owner_is_proven(repository))
        return NULL;

    g_autofree char *parent = g_path_get_dirname(repository->common_dir);
    if (is_main_worktree(parent, repository->common_dir))
        return g_steal_pointer(&parent);

    g_autofree char *named = git_dir_named_worktree(repository->common_dir);
    if (named && is_main_worktree(named, repository->common_dir))
        return g_steal_pointer(&named);

    return g_strdup(repository->common_dir);
}
