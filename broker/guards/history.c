#include "broker/guards/history.h"

#include "base/path.h"
#include "base/places.h"
#include "broker/guards/tool.h"
#include "broker/kernel/locks.h"
#include "broker/report/notices.h"
#include "policy/scan/git_repository.h"

#include <string.h>
#include <sys/stat.h>

enum { RECENT_COMMITS = 300, ALL_COMMITS = 20000, MAX_REMEMBERED = 4096 };

typedef struct {
    bool is_noted;
    GString *branches; /* IDs, one a line */
    GString *tags;
    guint branch_count;
} Tips;

struct History {
    const Subject *subject;
    const Policy *at_launch;
    int ruleset;

    /* tables_lock guards these. A Tips does not change once it is noted. */
    GHashTable *tips;     /* by git directory */
    GHashTable *versions; /* answers, by their question */
    GCond has_noted;
};

History *history_new(const Subject *subject, const Policy *at_launch, int ruleset) {
    History *history = g_new0(History, 1);
    history->subject = subject;
    history->at_launch = at_launch;
    history->ruleset = ruleset;
    history->tips = g_hash_table_new(g_str_hash, g_str_equal);
    history->versions = g_hash_table_new(g_str_hash, g_str_equal);
    return history;
}

/* The lines that askfirst-history prints. `path` and `limit` are NULL for the tips. */
static GStrv run_helper(const History *history, const char *git_dir, const char *path, const char *limit, int input) {
    g_autofree char *git = tool_find("git");
    if (!git)
        return g_new0(char *, 1);

    g_autofree char *helper = places_helper("askfirst-history");
    const char *argv[] = {helper, path ? "versions" : "tips", git, git_dir, path, limit, NULL};
    g_autofree char *output = tool_run(argv, input, &history->ruleset, history->ruleset >= 0 ? 1 : 0);
    if (!output) {
        notice_once("cannot start %s, so committed content in guarded files will ask; install askfirst again", helper);
        return g_new0(char *, 1);
    }

    /* What follows the last newline was cut off. */
    char *end = strrchr(output, '\n');
    *(end ? end : output) = '\0';
    return g_strsplit(output, "\n", -1);
}

/* Noting the tips */

static void read_tips(const History *history, const char *git_dir, Tips *tips) {
    tips->branches = g_string_new("");
    tips->tags = g_string_new("");
    if (!git_dir_has(git_dir, GIT_HEAD))
        return;

    g_auto(GStrv) lines = run_helper(history, git_dir, NULL, NULL, -1);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "tag "))
            g_string_append_printf(tips->tags, "%s\n", *line + strlen("tag "));
        if (g_str_has_prefix(*line, "branch ")) {
            g_string_append_printf(tips->branches, "%s\n", *line + strlen("branch "));
            tips->branch_count++;
        }
    }
}

/* Sets `is_new` if this thread has to note them. Otherwise it waits for the one that does. */
static Tips *claim_tips(History *history, const char *git_dir, bool *is_new) {
    HOLD_LOCK(&tables_lock);
    Tips *tips = g_hash_table_lookup(history->tips, git_dir);
    *is_new = !tips;
    if (*is_new) {
        tips = g_new0(Tips, 1);
        g_hash_table_insert(history->tips, g_strdup(git_dir), tips);
        return tips;
    }

    while (!tips->is_noted)
        lock_wait(&tables_lock, &history->has_noted);
    return tips;
}

static const Tips *note_tips(History *history, const char *git_dir) {
    bool is_new;
    Tips *tips = claim_tips(history, git_dir, &is_new);
    if (!is_new)
        return tips;

    read_tips(history, git_dir, tips);
    HOLD_LOCK(&tables_lock);
    tips->is_noted = true;
    g_cond_broadcast(&history->has_noted);
    return tips;
}

/* `git status` writes the index, and `git add` objects as well. Neither should have to wait. */
static bool could_move_tips(const char *git_dir, const char *path) {
    if (path_within(git_dir, path))
        return true;
    if (!path_below(path, git_dir))
        return false;

    size_t length = strlen(path) - (g_str_has_suffix(path, ".lock") ? strlen(".lock") : 0);
    g_autofree char *locked = g_strndup(path, length);
    if (!path_below(locked, git_dir))
        return true;

    GitPart part = git_dir_part(git_dir, locked);
    return part != GIT_PART_INDEX && part != GIT_PART_OBJECT;
}

static void note_if_affected(History *history, const char *git_dir, const char *path) {
    if (git_dir && could_move_tips(git_dir, path))
        note_tips(history, git_dir);
}

static bool is_in_project(const History *history, const char *path) {
    return history->subject->project && path_within(path, history->subject->project);
}

void history_before_change(History *history, const char *path) {
    note_if_affected(history, history->subject->git_dir, path);

    const GPtrArray *git_dirs = guards_git_dirs(policy_guards(history->at_launch));
    for (guint i = 0; i < git_dirs->len; i++)
        note_if_affected(history, git_dirs->pdata[i], path);

    g_autofree char *dot_git = is_in_project(history, path) ? git_dir_containing(path) : NULL;
    note_if_affected(history, dot_git, path);
}

/* Whether history_before_change() sees every change to this git directory. */
static bool is_watched(const History *history, const char *git_dir) {
    if (g_strcmp0(git_dir, history->subject->git_dir) == 0)
        return true;

    GPtrArray *git_dirs = (GPtrArray *)guards_git_dirs(policy_guards(history->at_launch));
    if (g_ptr_array_find_with_equal_func(git_dirs, git_dir, g_str_equal, NULL))
        return true;

    g_autofree char *dot_git = git_dir_containing(git_dir);
    return is_in_project(history, git_dir) && g_strcmp0(dot_git, git_dir) == 0;
}

/* Finding the versions */

static GStrv walk_commits(History *history, const char *git_dir, const char *relative, Depth depth) {
    const Tips *tips = note_tips(history, git_dir);
    g_autofree char *ids = g_strconcat(tips->branches->str, depth == DEPTH_FULL ? tips->tags->str : "", NULL);
    g_autofree char *limit =
        g_strdup_printf("%u", depth == DEPTH_FULL ? ALL_COMMITS : tips->branch_count + RECENT_COMMITS);

    AUTO_FD int input = ids[0] ? tool_input(ids, strlen(ids)) : -1;
    if (input < 0)
        return g_new0(char *, 1);
    return run_helper(history, git_dir, relative, limit, input);
}

static GStrv recall(History *history, const char *question) {
    HOLD_LOCK(&tables_lock);
    return g_strdupv(g_hash_table_lookup(history->versions, question));
}

static void remember(History *history, const char *question, GStrv versions) {
    HOLD_LOCK(&tables_lock);
    if (g_hash_table_size(history->versions) < MAX_REMEMBERED && !g_hash_table_contains(history->versions, question))
        g_hash_table_insert(history->versions, g_strdup(question), g_strdupv(versions));
}

static void add_versions(History *history, const char *git_dir, const char *relative, Depth depth, GStrvBuilder *all) {
    g_autofree char *question = g_strdup_printf("%d %zu %s %s", depth, strlen(git_dir), git_dir, relative);
    g_auto(GStrv) versions = recall(history, question);
    if (!versions) {
        versions = walk_commits(history, git_dir, relative, depth);
        remember(history, question, versions);
    }
    g_strv_builder_addv(all, (const char **)versions);
}

/* The nearest working tree above `path`, or NULL. */
static GitRepository *find_repository(const char *path) {
    g_autofree char *folder = g_strdup(path);
    while (path_go_up(folder)) {
        GitRepository *repository = git_repository_find(folder);
        if (repository)
            return repository;
    }
    return NULL;
}

/*
 * A run can make any folder a working tree, .husky too, and a plain file at the top of a commit would then pass for a
 * hook. So in another tree, only what is guarded at the same place in the project counts.
 */
static bool is_guarded_in_project(const History *history, const char *relative) {
    g_autofree char *path = g_build_filename(history->subject->project, relative, NULL);
    Facts facts = {.type = S_IFREG, .owner = OWNER_OTHER, .content = CONTENT_OTHER, .secrecy = SECRECY_SECRET};
    return judge(history->subject, &(Capability){ACTION_WRITE, path}, &facts, history->at_launch).verdict ==
           VERDICT_ASK;
}

GStrv history_versions(History *history, const char *path, Depth depth) {
    const Subject *subject = history->subject;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_autoptr(GitRepository) repository = subject->project ? find_repository(path) : NULL;
    if (!repository)
        return g_strv_builder_end(all);

    const char *relative = path_skip_slashes(path + strlen(repository->worktree));
    bool is_project = g_str_equal(repository->worktree, subject->project);
    if (!is_project && !is_guarded_in_project(history, relative))
        return g_strv_builder_end(all);

    /* A new worktree or a local clone has the project's commits. A submodule or nested repository has its own. */
    if (subject->git_dir)
        add_versions(history, subject->git_dir, relative, depth, all);

    bool is_other = !is_project && g_strcmp0(repository->common_dir, subject->git_dir) != 0;
    if (is_other && is_watched(history, repository->common_dir))
        add_versions(history, repository->common_dir, relative, depth, all);
    return g_strv_builder_end(all);
}
