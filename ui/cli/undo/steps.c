#include "ui/cli/undo/steps.h"

#include "policy/rules/git.h"
#include "protocol/protocol.h"
#include "ui/cli/listing.h"
#include "undo/history.h"

static const Column columns[] = {
    {.key = "action", .heading = "ACTION"},
    {.key = "name", .heading = "PATH"},
    {.key = "reason", .heading = "REASON", .absent = ""},
    {.key = "path"},
    {.key = "undo"},
    {0},
};

static const char *reason_for_error(int error) {
    if (error == ENOTEMPTY)
        return "holds files that stay";
    if (error == ENOTDIR)
        return "its folder is gone";
    return g_strerror(error);
}

/* Why the path is left as it is, or NULL if it is not. */
static const char *reason_for(const Step *step) {
    switch (step->action) {
    case STEP_SKIP:
    case STEP_RESTORE:
        return NULL;
    case STEP_LEAVE_CHANGED:
        return "changed since the run";
    case STEP_LEAVE_SHARED:
        return "someone else changed it during the run";
    case STEP_LEAVE_PACKED:
        return "git has packed it since the run; reset or delete it with git";
    case STEP_LEAVE_PRUNED:
        return "git has pruned the commit that it would go back to; fetch that again first";
    case STEP_LEAVE_OPEN:
        return "another program has it open for writing";
    case STEP_LEAVE_FILLED:
        return "holds files that are not the run's";
    case STEP_LEAVE_NOT_SAVED:
        return "not saved";
    case STEP_LEAVE_REPOSITORY:
        return "a repository goes back whole or not at all";
    case STEP_LEAVE_HOLDER:
        return "holds a file that cannot go back to its old name";
    case STEP_LEAVE_CANNOT_SAVE:
        return "what is there now could not be saved; free some space, raise ASKFIRST_UNDO_MB or use --force";
    case STEP_LEAVE_FAILED:
        return reason_for_error(step->error);
    }
    g_assert_not_reached();
}

/* `path` is the step's own, or that of the git directory that the step stands for. */
static const char *action_name(const Step *step, const char *path) {
    if (step_is_left(step))
        return "leave";
    if (!step->change->entry->was && g_str_equal(path, step->change->path))
        return "remove";
    return "restore";
}

static void add_row(Listing *listing, const SavedRun *run, const Step *step, const char *path, const char *undo_id) {
    g_autofree char *reason = g_strdup(reason_for(step));
    if (step->action == STEP_LEAVE_FILLED) {
        g_free(reason);
        reason = g_strdup_printf("%s, such as %s/%s", reason_for(step), history_short_path(run, path), step->stranger);
    }

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "action", action_name(step, path));
    field_bytes(&fields, "name", history_short_path(run, path));
    field_bytes(&fields, "reason", reason);
    field_bytes(&fields, "path", path);
    field_text(&fields, "undo", undo_id);
    listing_add(listing, g_variant_builder_end(&fields));
}

static bool is_listed(const Step *step, StepListing form) {
    if (form == LIST_IN_THE_WAY || form == LIST_IN_THE_WAY_AS_JSON)
        return step_is_in_the_way(step);
    if (form == LIST_LEFT)
        return step_is_left(step);

    return step->action != STEP_SKIP;
}

/*
 * A table has one row for all that is restored in a git directory, and one for all that is left for the sake of another
 * part. Returns the git directory if the step belongs in such a row, and else NULL.
 */
static char *shared_row_path(const Step *step, StepListing form) {
    if (form == LIST_AS_JSON)
        return NULL;
    if (step->action != STEP_RESTORE && step->action != STEP_LEAVE_REPOSITORY)
        return NULL;

    return git_dir_containing(step->change->path);
}

void steps_print(const SavedRun *run, const GPtrArray *steps, StepListing form, const char *undo_id) {
    g_autoptr(Listing) listing = listing_new(columns, form == LIST_AS_JSON || form == LIST_IN_THE_WAY_AS_JSON);
    g_autoptr(GHashTable) restored_git_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) left_git_dirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_rows = false;

    for (guint i = 0; i < steps->len; i++) {
        const Step *step = g_ptr_array_index(steps, i);
        if (!is_listed(step, form))
            continue;
        has_rows = true;

        g_autofree char *git_dir = shared_row_path(step, form);
        if (!git_dir) {
            add_row(listing, run, step, step->change->path, undo_id);
            continue;
        }

        GHashTable *listed = step_is_left(step) ? left_git_dirs : restored_git_dirs;
        bool is_first = g_hash_table_add(listed, g_strdup(git_dir));
        if (is_first)
            add_row(listing, run, step, git_dir, undo_id);
    }

    if (has_rows)
        listing_end(listing);
}
