#include "undo/plan.h"

#include "base/path.h"
#include "base/tree.h"
#include "policy/rules/git.h"
#include "undo/history.h"
#include "undo/packed_refs.h"
#include "undo/pruned.h"

typedef struct {
    const Changes *changes;
    bool force;
    GPtrArray *steps;
    GHashTable *by_entry;
    PackedRefs *packed_refs;
    Pruned *pruned;
} Planner;

static void step_free(gpointer data) {
    Step *step = data;
    g_free(step->stranger);
    g_free(step);
}

static Step *step_at(const Planner *planner, const Entry *entry) {
    return g_hash_table_lookup(planner->by_entry, entry);
}

/* git */

typedef enum {
    IN_NO_REPOSITORY,
    IN_REPOSITORY,
    IN_OBJECTS, /* of a repository that was there before */
} GitRole;

static bool has_old_git_dir(const Entry *entry) {
    while (entry) {
        g_autofree char *name = g_strconcat("/", entry->name, NULL);
        if (git_is_dot_git(name))
            return entry->was && entry->was == entry->is;

        const File *directory = entry->directory;
        entry = directory->home ? directory->home : directory->place;
    }
    return false;
}

static GitRole git_role(const Change *change) {
    g_autofree char *git_dir = git_dir_containing(change->path);
    if (!git_dir)
        return IN_NO_REPOSITORY;

    bool is_object = git_dir_part(git_dir, change->path) == GIT_PART_OBJECT;
    return is_object && has_old_git_dir(change->entry) ? IN_OBJECTS : IN_REPOSITORY;
}

/* Groups */

static Step *group_of(Step *step) {
    Step *top = step;
    while (top->group)
        top = top->group;

    if (top != step)
        step->group = top;
    return top;
}

/* Puts the step in one group with all others that have the same key. */
static void join_by(GHashTable *firsts, gconstpointer key, Step *step) {
    if (!key)
        return;

    Step *first = g_hash_table_lookup(firsts, key);
    if (!first)
        g_hash_table_insert(firsts, (gpointer)key, step);
    else if (group_of(first) != group_of(step))
        group_of(step)->group = group_of(first);
}

/* The two ends of a rename go back together, and so does all of a git directory, since half of one is a broken one. */
static void make_groups(const Planner *planner) {
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GStringChunk) git_dirs = g_string_chunk_new(0);

    for (guint i = 0; i < planner->steps->len; i++) {
        Step *step = g_ptr_array_index(planner->steps, i);
        const Change *change = step->change;
        GitRole role = git_role(change);
        if (role == IN_OBJECTS)
            continue;

        join_by(firsts, change->entry->was, step);
        join_by(firsts, change->entry->is, step);
        if (role == IN_REPOSITORY) {
            g_autofree char *git_dir = git_dir_containing(change->path);
            join_by(firsts, g_string_chunk_insert_const(git_dirs, git_dir), step);
        }
    }
}

/* Selecting */

static bool is_within_any(const char *path, char *const *tops) {
    for (char *const *top = tops; *top; top++)
        if (path_within(path, *top))
            return true;
    return false;
}

static bool is_named(const Change *change, char *const *paths) {
    return is_within_any(change->path, paths) || is_within_any(change->former_path, paths);
}

/* The step that brings back the missing directory in which a step's file belongs, or NULL. */
static Step *step_of_missing_directory(const Planner *planner, const Step *step) {
    const Entry *entry = step->change->entry;
    if (!entry->was || file_place(entry->directory))
        return NULL;

    return step_at(planner, entry->directory->home);
}

/* The step that removes the new directory in which a step's file lies, or NULL. */
static Step *step_of_new_directory(const Planner *planner, const Step *step) {
    const File *directory = step->change->entry->directory;
    return file_is_new(directory) ? step_at(planner, file_place(directory)) : NULL;
}

/* Returns whether any group was added. */
static bool select_dependencies(const Planner *planner, GHashTable *selected) {
    guint count = g_hash_table_size(selected);
    for (guint i = 0; i < planner->steps->len; i++) {
        Step *step = g_ptr_array_index(planner->steps, i);
        Step *removal = step_of_new_directory(planner, step);
        if (removal && g_hash_table_contains(selected, group_of(removal)))
            g_hash_table_add(selected, group_of(step));
        if (!g_hash_table_contains(selected, group_of(step)))
            continue;

        Step *directory = step_of_missing_directory(planner, step);
        while (directory && g_hash_table_add(selected, group_of(directory)))
            directory = step_of_missing_directory(planner, directory);
    }
    return g_hash_table_size(selected) > count;
}

static void select_steps(const Planner *planner, char *const *paths) {
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < planner->steps->len; i++) {
        Step *step = g_ptr_array_index(planner->steps, i);
        if (!paths[0] || is_named(step->change, paths))
            g_hash_table_add(selected, group_of(step));
    }

    bool may_need_more = paths[0] != NULL;
    while (may_need_more)
        may_need_more = select_dependencies(planner, selected);

    for (guint i = 0; i < planner->steps->len; i++) {
        Step *step = g_ptr_array_index(planner->steps, i);
        if (g_hash_table_contains(selected, group_of(step)))
            step->action = STEP_RESTORE;
    }
}

/* Only the files that were named would come back into the old directory, and all others would go with the new one. */
static bool swaps_directory(const Step *step) {
    const Entry *entry = step->change->entry;
    if (step->action == STEP_SKIP || !entry->was || !entry->is)
        return false;

    return S_ISDIR(entry->was->before.mode) && S_ISDIR(entry->is->after.mode) && file_is_new(entry->is);
}

/* The nearest directory above the entry that the run renamed and that is not among `taken`, or NULL. */
static const File *find_staying_directory(const Entry *entry, GHashTable *taken) {
    while (entry) {
        const File *directory = entry->directory;
        bool has_moved = directory->home && file_place(directory) && directory->home->is != directory;
        if (has_moved && !g_hash_table_contains(taken, directory->home))
            return directory;

        entry = directory->home;
    }
    return NULL;
}

static bool check_named_step(const Changes *changes, const Step *step, GHashTable *taken, GError **error) {
    const File *directory = find_staying_directory(step->change->entry, taken);
    if (!directory)
        return true;

    g_autofree char *former = entry_former_path(directory->home);
    g_autofree char *present = entry_present_path(directory->place);
    if (!former || !present)
        return true;

    return fail(error, "the run renamed %s to %s; name that folder too, or a path as askfirst changes lists it",
                history_short_path(changes->run, former), history_short_path(changes->run, present));
}

bool plan_check_paths(const Changes *changes, const GPtrArray *steps, char *const *paths, GError **error) {
    if (!paths[0])
        return true;

    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = g_ptr_array_index(steps, i);
        if (step->action != STEP_SKIP)
            g_hash_table_add(taken, step->change->entry);
        if (swaps_directory(step) && !is_named(step->change, paths))
            return fail(error, "the run put another folder in the place of %s, so that goes back only as a whole",
                        history_short_path(changes->run, step->change->path));
    }

    for (guint i = 0; i < steps->len; i++) {
        const Step *step = g_ptr_array_index(steps, i);
        if (step->action == STEP_SKIP || !is_within_any(step->change->former_path, paths))
            continue;
        if (!check_named_step(changes, step, taken, error))
            return false;
    }
    return true;
}

/* Each path by itself */

/* `file` is what the run left at the path, or NULL. */
static bool is_open_elsewhere(const Planner *planner, const char *path, const File *file) {
    if (file && file->is_held)
        return false;

    AUTO_FD int present = opener_open_file(planner->changes->opener, path);
    return file_content_writers(present) == WRITERS_SOME;
}

/* A file that lives on under a hard link gets its old content back there too. */
static StepAction find_work_at_other_name(const Planner *planner, const Entry *entry) {
    const File *file = entry->was;
    const Entry *other = file ? file_place(file) : NULL;
    if (!other || other == entry || step_at(planner, other) || !S_ISREG(file->before.mode))
        return STEP_RESTORE;

    g_autofree char *path = entry_present_path(other);
    g_auto(State) now = path ? opener_state(planner->changes->opener, path, NULL) : (State){0};
    if (!state_equal(&now, &file->after))
        return STEP_LEAVE_CHANGED;

    return file->has_others_work ? STEP_LEAVE_SHARED : STEP_RESTORE;
}

static bool has_changed_since(const Change *change) {
    /* A directory that the run removed is back, and only has to be filled. */
    if (S_ISDIR(change_before(change)->mode) && !change->entry->is && S_ISDIR(change->now.mode))
        return file_place(change->entry->was) != NULL;

    return !state_equivalent(&change->now, change_after(change));
}

/* STEP_RESTORE if nobody else's work would go. */
static StepAction find_others_work(const Planner *planner, const Change *change) {
    const Entry *entry = change->entry;
    if (has_changed_since(change))
        return STEP_LEAVE_CHANGED;
    if (entry->has_others_work || (entry->is && entry->is->has_others_work))
        return STEP_LEAVE_SHARED;
    if (S_ISREG(change->now.mode) && is_open_elsewhere(planner, change->path, entry->is))
        return STEP_LEAVE_OPEN;

    return find_work_at_other_name(planner, entry);
}

static bool can_restore(const Planner *planner, const Change *change) {
    const File *file = change->entry->was;
    if (!file)
        return true;
    if (change_is_lost(change))
        return false;

    /* Only root can make a device. */
    if (S_ISCHR(file->before.mode) || S_ISBLK(file->before.mode))
        return file_place(file) != NULL;
    if (!S_ISREG(file->before.mode) || blob_is_stored(&file->blob))
        return true;

    /* A file that was only renamed has no copy, so it must still be there. */
    const Change *holder = changes_at(planner->changes, file_place(file));
    return !holder || S_ISREG(holder->now.mode);
}

static bool is_needless(const Planner *planner, const Change *change) {
    /* A socket is of no use without the process that listened on it. */
    if (S_ISSOCK(change_before(change)->mode) && !change->entry->is)
        return true;

    /* Objects that the run added stay, since later commits may need them. One that is there is as good as any. */
    if (git_role(change) == IN_OBJECTS)
        return !change->entry->was || change_only_freshens(change) || state_exists(&change->now);

    if (change_only_refreshes_index(change) && !state_equal(&change->now, change_after(change)))
        return true;
    return changes_is_as_before(planner->changes, change);
}

/* The file that the run made for a ref is gone, but the ref is not, and no file can be restored that would undo it. */
static bool is_packed_since(const Planner *planner, const Change *change) {
    if (change->entry->was || !S_ISREG(change_after(change)->mode) || state_exists(&change->now))
        return false;

    return packed_refs_contain(planner->packed_refs, change->path);
}

static void judge_step(const Planner *planner, Step *step) {
    const Change *change = step->change;
    if (is_packed_since(planner, change)) {
        step->action = STEP_LEAVE_PACKED;
        return;
    }
    if (is_needless(planner, change)) {
        step->action = STEP_SKIP;
        return;
    }
    if (pruned_is_needed_by(planner->pruned, change)) {
        step->action = STEP_LEAVE_PRUNED;
        return;
    }

    StepAction obstacle = git_role(change) == IN_OBJECTS ? STEP_RESTORE : find_others_work(planner, change);
    step->takes_others_work = obstacle != STEP_RESTORE;
    if (step->takes_others_work && !planner->force)
        step->action = obstacle;
    else if (!can_restore(planner, change))
        step->action = STEP_LEAVE_NOT_SAVED;
}

/* Directories that are to be removed */

static bool removes_directory(const Step *step) {
    const Change *change = step->change;
    const File *left = change->entry->is;
    if (step->action != STEP_RESTORE || !S_ISDIR(change->now.mode))
        return false;
    if (!left || !S_ISDIR(left->after.mode))
        return !S_ISDIR(change_before(change)->mode);

    return !left->home;
}

typedef struct {
    const File *directory; /* may be NULL */
    char *stranger;
} Inspection;

static TreeStep find_stranger(const char *relative G_GNUC_UNUSED, const char *name, unsigned type G_GNUC_UNUSED,
                              void *data) {
    Inspection *inspection = data;
    GHashTable *entries = inspection->directory ? inspection->directory->entries : NULL;
    const Entry *entry = entries ? g_hash_table_lookup(entries, name) : NULL;
    if (entry && entry->is && !entry->was)
        return TREE_SKIP;

    inspection->stranger = g_strdup(name);
    return TREE_STOP;
}

static void check_directory(const Planner *planner, Step *step) {
    Inspection inspection = {.directory = step->change->entry->is};
    tree_walk(opener_directory(planner->changes->opener, step->change->path), ".", false, find_stranger, &inspection);
    if (!inspection.stranger)
        return;

    step->stranger = inspection.stranger;
    step->action = STEP_LEAVE_FILLED;
}

/* What follows from the paths that are left */

/* Returns whether any step was given up. */
static bool leave_groups(const Planner *planner) {
    g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < planner->steps->len; i++) {
        Step *step = g_ptr_array_index(planner->steps, i);
        if (step_is_left(step))
            g_hash_table_add(left, group_of(step));
    }

    bool has_given_up = false;
    for (guint i = 0; i < planner->steps->len; i++) {
        Step *step = g_ptr_array_index(planner->steps, i);
        if (step->action != STEP_RESTORE || !g_hash_table_contains(left, group_of(step)))
            continue;

        step->action = git_role(step->change) == IN_NO_REPOSITORY ? STEP_LEAVE_HOLDER : STEP_LEAVE_REPOSITORY;
        has_given_up = true;
    }
    return has_given_up;
}

/* A new directory stays with anything that stays in it. Returns whether any step was given up. */
static bool leave_directories(const Planner *planner) {
    bool has_given_up = false;
    for (guint end = planner->steps->len; end > 0; end--) {
        const Step *step = g_ptr_array_index(planner->steps, end - 1);
        Step *removal = step_of_new_directory(planner, step);
        if (!removal || removal->action != STEP_RESTORE)
            continue;
        if (!step_is_left(step) || !state_exists(&step->change->now))
            continue;

        removal->action = STEP_LEAVE_FAILED;
        removal->error = ENOTEMPTY;
        has_given_up = true;
    }
    return has_given_up;
}

static bool leaves_a_repository(const Planner *planner) {
    for (guint i = 0; i < planner->steps->len; i++) {
        const Step *step = g_ptr_array_index(planner->steps, i);
        if (step_is_left(step) && git_role(step->change) == IN_REPOSITORY)
            return true;
    }
    return false;
}

/* The new directories whose repository stays. A .git that is a file may name any repository. */
static GHashTable *find_staying_working_trees(const Planner *planner) {
    GHashTable *trees = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < planner->steps->len; i++) {
        const Step *step = g_ptr_array_index(planner->steps, i);
        const Change *change = step->change;
        if (!git_is_dot_git(change->path) || !step_of_new_directory(planner, step))
            continue;

        if (step_is_left(step) || S_ISREG(change->now.mode))
            g_hash_table_add(trees, change->entry->directory);
    }
    return trees;
}

static bool lies_in_any(const Entry *entry, GHashTable *directories) {
    for (; entry; entry = file_place(entry->directory))
        if (g_hash_table_contains(directories, entry->directory))
            return true;
    return false;
}

/* A clone or a worktree that the run made stays with its repository. Returns whether any step was given up. */
static bool leave_working_trees(const Planner *planner) {
    if (!leaves_a_repository(planner))
        return false;

    g_autoptr(GHashTable) trees = find_staying_working_trees(planner);
    bool has_given_up = false;
    for (guint i = 0; i < planner->steps->len; i++) {
        Step *step = g_ptr_array_index(planner->steps, i);
        if (step->action != STEP_RESTORE || !lies_in_any(step->change->entry, trees))
            continue;

        step->action = STEP_LEAVE_REPOSITORY;
        has_given_up = true;
    }
    return has_given_up;
}

GPtrArray *plan_make(const Changes *changes, char *const *paths, bool force) {
    g_autoptr(GHashTable) by_entry = g_hash_table_new(NULL, NULL);
    g_autoptr(PackedRefs) packed_refs = packed_refs_new(changes->opener);
    g_autoptr(Pruned) pruned = pruned_new(changes);
    Planner planner = {changes, force, g_ptr_array_new_with_free_func(step_free), by_entry, packed_refs, pruned};
    for (guint i = 0; i < changes->all->len; i++) {
        Step *step = g_new0(Step, 1);
        step->change = g_ptr_array_index(changes->all, i);
        g_ptr_array_add(planner.steps, step);
        g_hash_table_insert(by_entry, step->change->entry, step);
    }

    make_groups(&planner);
    select_steps(&planner, paths);
    for (guint i = 0; i < planner.steps->len; i++) {
        Step *step = g_ptr_array_index(planner.steps, i);
        if (step->action == STEP_RESTORE)
            judge_step(&planner, step);
        if (removes_directory(step))
            check_directory(&planner, step);
    }

    /* A step that one of these rules leaves can make another leave more, so they take turns until nothing changes. */
    leave_groups(&planner);
    while (leave_working_trees(&planner) || leave_directories(&planner))
        leave_groups(&planner);

    opener_apply_modes(changes->opener);
    return planner.steps;
}

bool plan_check(const Changes *changes, const GPtrArray *steps, GError **error) {
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = g_ptr_array_index(steps, i);
        const File *file = step->change->entry->was;
        if (step->action != STEP_RESTORE || !file)
            continue;
        if (blob_check(changes->run->folder, &file->blob, true) == BLOB_IS_SOUND)
            continue;

        g_autofree char *part = g_strdup_printf("the saved content of %s has changed", step->change->former_path);
        return saved_run_fail_damaged(changes->run, part, error);
    }
    return true;
}
