#include "undo/plan.h"

#include "base/path.h"

static void step_clear(gpointer step) {
    state_clear(&((Step *)step)->now);
}

/* A git directory goes as a whole, and a missing folder comes back with anything that belongs in it. */
static bool is_selected(const Change *change, const State *now, char *const *paths) {
    g_autofree char *unit = g_strndup(change->path, changes_git_dir(change->path) ?: strlen(change->path));
    bool is_needed = S_ISDIR(change->before.mode) && !S_ISDIR(now->mode);
    for (char *const *path = paths; *path; path++)
        if (path_within(unit, *path) || (is_needed && path_below(*path, unit)) ||
            (change->moved_to && path_within(change->moved_to->path, *path)) ||
            (change->moved_from && path_within(change->moved_from->path, *path)))
            return true;
    return !*paths;
}

static bool can_restore(const Changes *changes, const Change *change) {
    mode_t type = change->before.mode;
    AUTO_FD int content = S_ISREG(type) && !change->is_saved ? changes_open_before(changes, change) : -1;
    return S_ISREG(type) ? change->is_saved || content >= 0 : !S_ISCHR(type) && !S_ISBLK(type);
}

static Fate fate_of(const Changes *changes, const Change *change, const State *now, bool force) {
    if (changes_is_as_before(changes, change, now) || S_ISSOCK(change->before.mode))
        return FATE_NONE;
    bool only_needs_mode = S_ISDIR(now->mode) && S_ISDIR(change->before.mode) && !S_ISDIR(change->after.mode);
    /* An undo that is killed can leave a gap where a folder and a file change places. */
    bool is_half_done = !now->mode && change->before.mode && change->after.mode &&
                        S_ISDIR(change->before.mode) != S_ISDIR(change->after.mode);
    if (!force && !only_needs_mode && !is_half_done && !state_equal(now, &change->after))
        return FATE_CHANGED;
    return can_restore(changes, change) ? FATE_RESTORE : change->is_lost ? FATE_NOT_SAVED : FATE_CHANGED;
}

static const Change *git_root(const Changes *changes, const char *path, char **root) {
    *root = g_strndup(path, changes_git_dir(path));
    return g_hash_table_lookup(changes->by_path, *root);
}

/* A branch can be called objects/x. */
static bool is_among_objects(const char *inside) {
    const char *objects = strstr(inside, "/objects/");
    return objects && !g_strstr_len(inside, objects - inside + 1, "/refs/");
}

/* `git status` rewrites the index, and nothing else depends on that. But it cannot stay without its repository. */
static bool unsettles_repository(const Step *step, const char *root, bool is_new, bool force) {
    const Change *change = step->change;
    const char *inside = change->path + strlen(root);
    bool has_new_entries = !force && inside[0] && S_ISDIR(step->now.mode) && !change->before.mode &&
                           step->now.modified != change->after.modified && !strstr(inside, "/objects");
    return (step->fate > FATE_RESTORE && (is_new || !g_str_has_suffix(inside, "/index"))) ||
           (step->fate == FATE_RESTORE && has_new_entries);
}

/*
 * Half of a git directory is a broken one, so if any part has to be left, all is. Objects are the exception: commits
 * made since may need the run's, so those stay, and one that the run deleted can always come back.
 */
static void keep_repositories_whole(const Changes *changes, GArray *steps, bool force) {
    g_autoptr(GHashTable) unsettled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < steps->len; i++) {
            Step *step = &g_array_index(steps, Step, i);
            g_autofree char *root = NULL;
            const Change *top = git_root(changes, step->change->path, &root);
            if (!root[0])
                continue;
            bool is_new = top && !top->before.mode,
                 is_object = !is_new && is_among_objects(step->change->path + strlen(root));
            if (pass == 0 && !is_object && unsettles_repository(step, root, is_new, force))
                g_hash_table_add(unsettled, g_steal_pointer(&root));
            else if (pass == 1 && is_object && (!step->change->before.mode || step->fate == FATE_CHANGED))
                step->fate = FATE_NONE;
            else if (pass == 1 && !is_object && step->fate == FATE_RESTORE && g_hash_table_contains(unsettled, root))
                step->fate = FATE_REPOSITORY;
        }
    }
}

/* A renamed file was never copied, so it keeps its new name unless it gets its old one. Returns whether any does. */
static bool keep_holders(const Changes *changes, GArray *steps) {
    g_autoptr(GHashTable) by_change = g_hash_table_new(NULL, NULL);
    Step *first = &g_array_index(steps, Step, 0), *end = first + steps->len;
    for (Step *step = first; step < end; step++)
        g_hash_table_insert(by_change, (gpointer)step->change, step);
    bool kept = false;
    for (Step *step = first; step < end; step++) {
        for (Step *origin = step, *holder; origin->fate != FATE_RESTORE; origin = holder) {
            const Change *change = origin->change;
            holder = g_hash_table_lookup(by_change, change->moved_to);
            if (!holder || holder->fate != FATE_RESTORE || !S_ISREG(change->before.mode) || change->is_saved ||
                changes_is_as_before(changes, change, &origin->now))
                break;
            holder->fate = FATE_HOLDER;
            kept = true;
        }
    }
    return kept;
}

GArray *plan_make(const Changes *changes, char *const *paths, bool force) {
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(steps, step_clear);
    for (guint i = 0; i < changes->all->len; i++) {
        Step step = {.change = changes->all->pdata[i]};
        if (!step.change->differs)
            continue;
        step.now = reach_state(changes->reach, step.change->path, NULL);
        if (is_selected(step.change, &step.now, paths))
            step.fate = fate_of(changes, step.change, &step.now, force);
        g_array_append_val(steps, step);
    }
    do
        keep_repositories_whole(changes, steps, force);
    while (keep_holders(changes, steps));
    return steps;
}
