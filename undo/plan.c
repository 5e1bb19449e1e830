#include "undo/plan.h"

#include "base/path.h"
#include "policy/rules/git.h"

static void step_free(gpointer data) {
    Step *step = data;
    state_clear(&step->now);
    g_free(step);
}

static bool is_selected_by(const Step *step, const char *selected) {
    const Change *change = step->change;

    /* A git directory is selected as a whole or not at all. */
    g_autofree char *git_dir = git_dir_containing(change->path);
    const char *path = git_dir ? git_dir : change->path;
    if (path_within(path, selected))
        return true;

    /* A missing directory comes back with anything that belongs in it. */
    bool is_missing_directory = S_ISDIR(change->before.mode) && !S_ISDIR(step->now.mode);
    if (is_missing_directory && path_below(selected, path))
        return true;

    /* Either end of a rename selects both. */
    if (change->moved_to && path_within(change->moved_to->path, selected))
        return true;
    return change->moved_from && path_within(change->moved_from->path, selected);
}

static bool is_selected(const Step *step, char *const *paths) {
    if (!paths[0])
        return true;

    for (char *const *path = paths; *path; path++)
        if (is_selected_by(step, *path))
            return true;
    return false;
}

/* An undo that is killed can leave nothing at a path where a directory and a file have to change places. */
static bool is_half_restored(const Step *step) {
    const Change *change = step->change;
    if (state_exists(&step->now))
        return false;
    if (!state_exists(&change->before) || !state_exists(&change->after))
        return false;

    return S_ISDIR(change->before.mode) != S_ISDIR(change->after.mode);
}

/* A directory that the run removed is back, perhaps from an undo that was killed, so only its mode is left to set. */
static bool only_needs_mode(const Step *step) {
    const Change *change = step->change;
    bool run_removed_directory = S_ISDIR(change->before.mode) && !S_ISDIR(change->after.mode);
    return run_removed_directory && S_ISDIR(step->now.mode);
}

/* Whether restoring the path would take away what somebody did to it after the run. */
static bool has_later_work(const Step *step) {
    if (is_half_restored(step) || only_needs_mode(step))
        return false;

    return !state_equal(&step->now, &step->change->after);
}

static bool can_restore(const Changes *changes, const Change *change) {
    /* Only root can make a device. */
    if (S_ISCHR(change->before.mode) || S_ISBLK(change->before.mode))
        return false;
    if (!S_ISREG(change->before.mode) || change->is_saved)
        return true;

    AUTO_FD int content = changes_open_before(changes, change);
    return content >= 0;
}

/* What to do with one path, taken by itself. */
static StepAction choose_action(const Changes *changes, const Step *step, bool force) {
    const Change *change = step->change;
    if (changes_is_as_before(changes, change, &step->now))
        return STEP_SKIP;

    /* A socket is of no use without the process that listened on it. */
    if (S_ISSOCK(change->before.mode))
        return STEP_SKIP;

    if (!force && has_later_work(step))
        return STEP_LEAVE_CHANGED;
    if (can_restore(changes, change))
        return STEP_RESTORE;

    return change->is_lost ? STEP_LEAVE_NOT_SAVED : STEP_LEAVE_CHANGED;
}

static bool run_created(const Changes *changes, const char *path) {
    const Change *change = g_hash_table_lookup(changes->by_path, path);
    return change && !state_exists(&change->before);
}

/* Whether somebody has added or removed entries in a directory that the run made, and that is to be removed. */
static bool has_later_entries(const Step *step) {
    if (step->action != STEP_RESTORE)
        return false;
    if (state_exists(&step->change->before) || !S_ISDIR(step->now.mode))
        return false;

    return step->now.modified != step->change->after.modified;
}

/* Whether this step is a reason to leave its whole git directory as it is. */
static bool blocks_git_dir(const Changes *changes, const Step *step, const char *git_dir, bool force) {
    const char *path = step->change->path;
    GitPart part = git_dir_part(git_dir, path);

    /*
     * Nothing else depends on the index, which `git status` rewrites, and objects do no harm. So each can be left on
     * its own, but not when the git directory around it is to be removed.
     */
    if (step_is_left(step)) {
        bool can_be_left_alone = part == GIT_PART_INDEX || part == GIT_PART_OBJECT;
        return !can_be_left_alone || run_created(changes, git_dir);
    }

    /* Lock files come and go at the top of a git directory, and objects are added without any harm. */
    if (force || g_str_equal(path, git_dir))
        return false;
    if (part == GIT_PART_OBJECT_STORE || part == GIT_PART_OBJECT)
        return false;

    return has_later_entries(step);
}

/* Returns a set of paths. */
static GHashTable *find_blocked_git_dirs(const Changes *changes, const GPtrArray *steps, bool force) {
    GHashTable *blocked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = g_ptr_array_index(steps, i);
        g_autofree char *git_dir = git_dir_containing(step->change->path);
        if (git_dir && blocks_git_dir(changes, step, git_dir, force))
            g_hash_table_add(blocked, g_steal_pointer(&git_dir));
    }
    return blocked;
}

/*
 * Half of a git directory is a broken one, so if any part has to be left, all is. The objects of a repository that was
 * there before the run are the exception: commits made since may need the run's, so those stay, and one that the run
 * deleted can always come back.
 */
static void keep_git_dirs_whole(const Changes *changes, const GPtrArray *steps, bool force) {
    g_autoptr(GHashTable) blocked = find_blocked_git_dirs(changes, steps, force);

    for (guint i = 0; i < steps->len; i++) {
        Step *step = g_ptr_array_index(steps, i);
        const Change *change = step->change;
        g_autofree char *git_dir = git_dir_containing(change->path);
        if (!git_dir)
            continue;

        bool is_object = git_dir_part(git_dir, change->path) == GIT_PART_OBJECT;
        if (is_object && !run_created(changes, git_dir)) {
            if (!state_exists(&change->before) || step->action == STEP_LEAVE_CHANGED)
                step->action = STEP_SKIP;
            continue;
        }

        if (step->action == STEP_RESTORE && g_hash_table_contains(blocked, git_dir))
            step->action = STEP_LEAVE_REPOSITORY;
    }
}

/* The step that would destroy the only copy of the file that `step` does not bring back; or NULL. */
static Step *find_endangered_holder(const Changes *changes, GHashTable *step_of, const Step *step) {
    const Change *change = step->change;
    if (step->action == STEP_RESTORE)
        return NULL;
    if (!S_ISREG(change->before.mode) || change->is_saved)
        return NULL;

    Step *holder = g_hash_table_lookup(step_of, change->moved_to);
    if (!holder || holder->action != STEP_RESTORE)
        return NULL;
    if (changes_is_as_before(changes, change, &step->now))
        return NULL;

    return holder;
}

/*
 * A renamed file was never copied, so it keeps its new name unless it gets its old one. Then the file that had that
 * name before cannot go back either, and so on along the chain. Returns whether any step was changed.
 */
static bool keep_holders(const Changes *changes, GHashTable *step_of, const GPtrArray *steps) {
    bool changed_any = false;
    for (guint i = 0; i < steps->len; i++) {
        Step *holder = find_endangered_holder(changes, step_of, g_ptr_array_index(steps, i));
        while (holder) {
            holder->action = STEP_LEAVE_HOLDER;
            changed_any = true;
            holder = find_endangered_holder(changes, step_of, holder);
        }
    }
    return changed_any;
}

static Step *step_new(const Changes *changes, Change *change, char *const *paths, bool force) {
    Step *step = g_new0(Step, 1);
    step->change = change;
    step->now = opener_state(changes->opener, change->path, NULL);
    step->action = is_selected(step, paths) ? choose_action(changes, step, force) : STEP_SKIP;
    return step;
}

GPtrArray *plan_make(const Changes *changes, char *const *paths, bool force) {
    GPtrArray *steps = g_ptr_array_new_with_free_func(step_free);
    g_autoptr(GHashTable) step_of = g_hash_table_new(NULL, NULL); /* maps a Change to its Step */
    for (guint i = 0; i < changes->all->len; i++) {
        Change *change = g_ptr_array_index(changes->all, i);
        if (!change->differs)
            continue;

        Step *step = step_new(changes, change, paths, force);
        g_ptr_array_add(steps, step);
        g_hash_table_insert(step_of, change, step);
    }

    /* A step that one of these rules leaves can make the other leave more, so they take turns until nothing changes. */
    while (true) {
        keep_git_dirs_whole(changes, steps, force);
        if (!keep_holders(changes, step_of, steps))
            return steps;
    }
}
