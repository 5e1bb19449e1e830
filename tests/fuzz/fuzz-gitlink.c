/* git's small files, which a run can write: a worktree's links, and packed-refs. */
#include "base/path.h"
#include "base/places.h"
#include "policy/rules/git.h"
#include "policy/scan/git_owner.h"
#include "policy/scan/gitlink.h"
#include "tests/fuzz/fuzz.h"
#include "undo/packed_refs.h"

/* Whatever the .git file says, it gets the run no repository that does not name that folder in return. */
static void check_found_repository(const guint8 *data, size_t size) {
    g_autofree char *worktree = g_build_filename(places_home(), "project/tree", NULL);
    g_autofree char *other = g_build_filename(places_home(), "other", NULL);
    fuzz_put("project/tree/.git", data, size);
    fuzz_put("project/own/commondir", data, size);

    g_autoptr(GitRepository) repository = git_repository_find(worktree);
    if (!repository)
        return;

    assert_canonical(repository->git_dir);
    assert_canonical(repository->common_dir);
    if (path_within(repository->common_dir, other))
        g_assert_false(git_owner_is_proven(repository));
}

/* A link that may be written with nobody asked leads git to a place whose hooks are guarded. */
static void check_safe_link(const char *line) {
    g_autofree char *worktree = g_build_filename(places_home(), "project/tree", NULL);
    g_autofree char *link = git_dot_git_of(worktree);
    if (!gitlink_is_safe(shipped_policy(), NULL, link, line))
        return;

    g_autoptr(GitRepository) repository = git_repository_find(worktree);
    g_assert_nonnull(repository);
    g_assert_nonnull(strcasestr(repository->git_dir, ".git"));
}

/* No line hides the ref that follows it. */
static void check_packed_refs(const char *text) {
    g_autofree char *lines = g_strconcat(text, "\n0123 refs/heads/last\n", NULL);
    fuzz_put("project/.git/packed-refs", lines, strlen(lines));

    g_autoptr(Opener) opener = opener_new();
    g_autoptr(PackedRefs) refs = packed_refs_new(opener);
    g_autofree char *path = g_build_filename(places_home(), "project/.git/refs/heads/last", NULL);
    g_assert_true(packed_refs_contain(refs, path));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    static bool has_other_repository;
    if (!has_other_repository) {
        fuzz_put("other/.git/HEAD", "", 0);
        fuzz_put("other/.git/worktrees/one/commondir", "../..", strlen("../.."));
        has_other_repository = true;
    }

    g_autofree char *text = fuzz_text(data, size);
    check_found_repository(data, size);
    check_safe_link(text);
    check_packed_refs(text);
    return 0;
}
