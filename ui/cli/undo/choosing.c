#include "ui/cli/undo/choosing.h"

#include "base/disk.h"
#include "protocol/wording/words.h"
#include "ui/cli/usage.h"
#include "undo/journal.h"
#include "undo/live.h"

char *choosing_working_directory(void) {
    g_autofree char *directory = getcwd(NULL, 0);
    if (directory)
        return path_canonical(directory, NULL);

    /* Only the shell still knows the path of a deleted directory. */
    const char *remembered = g_getenv("PWD");
    if (remembered && g_path_is_absolute(remembered))
        return path_canonical(remembered, NULL);

    return g_strdup("/");
}

SavedRun *choose_run(const char *id, GError **error) {
    g_autofree char *here = choosing_working_directory();
    return history_find(id, here, error);
}

SavedRun *choose_current_run(const char *id, GError **error) {
    g_autofree char *here = choosing_working_directory();
    g_auto(GStrv) live = live_runs_here(here);
    if (!id && g_strv_length(live) == 1)
        id = live[0];

    /* An earlier run must not be rewound in its place. */
    if (id && g_strv_contains((const char *const *)live, id) && !undo_store_has_live_run(id)) {
        g_set_error(error, ASKFIRST_ERROR, HISTORY_NOTHING_SAVED, "run %s has changed nothing so far", id);
        return NULL;
    }

    return history_find(id, here, error);
}

void chosen_checkpoint_clear(ChosenCheckpoint *chosen) {
    g_clear_pointer(&chosen->run, saved_run_free);
}

static int report_unknown(const char *text, const char *reason) {
    words_say("there is no checkpoint '%s': %s; see askfirst checkpoints", text, reason);
    return EXIT_USAGE;
}

static bool is_in_store(const char *id) {
    g_auto(GStrv) ids = undo_store_list_ids();
    return id ? g_strv_contains((const char *const *)ids, id) : ids[0] != NULL;
}

int choose_checkpoint(const char *text, const char *id, ChosenCheckpoint *chosen) {
    g_autofree char *named_run = NULL;
    if (!checkpoint_id_parse(text, &named_run, &chosen->number))
        return report_unknown(text, "an ID looks like 5c01d7aa_3");
    if (named_run && id && !g_str_equal(named_run, id))
        return report_unknown(text, "it would be one of another run");

    if (named_run)
        id = named_run;
    if (!is_in_store(id))
        return report_unknown(text, "no such run has saved changes");

    g_autoptr(GError) error = NULL;
    chosen->run = choose_current_run(id, &error);
    if (!chosen->run)
        return id ? report_failure(error) : report_unknown(text, error->message);

    g_autoptr(GArray) checkpoints = history_checkpoints(chosen->run, &error);
    if (!checkpoints)
        return report_failure(error);
    if (chosen->number < checkpoints->len)
        return EXIT_SUCCESS;

    g_autofree char *reason = g_strdup_printf("run %s has only %u", chosen->run->id, checkpoints->len);
    return report_unknown(text, reason);
}

bool choosing_warn_incomplete(const SavedRun *run) {
    if (!journal_is_incomplete(run))
        return false;

    words_say("run %s made further changes that could not be saved or listed, since the disk was full", run->id);
    return true;
}
