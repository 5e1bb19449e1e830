#include "broker/report/outline.h"

#include "protocol/wording/words.h"
#include "undo/journal.h"
#include "undo/review.h"

#include <string.h>

enum {
    MAX_NAMED_VARIABLES = 4,

    /* Counting replays the journal, and looks at each path in it. The user's prompt is not to wait long for that. */
    MAX_COUNTED_JOURNAL = 8 * 1024 * 1024,
};

/* `sh -c LINE` is how tmux, ssh and desktop launchers start what a person has typed. */
static bool runs_one_line(pid_t shell) {
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", shell);
    g_autofree char *words = NULL;
    gsize size;
    if (!g_file_get_contents(path, &words, &size, NULL))
        return false;

    gsize second = strlen(words) + 1;
    return second < size && g_pattern_match_simple("-*c", words + second);
}

/* A shell makes each command that is typed a job of its own. A script's commands stay in the script's job. */
static bool is_started_by_script(void) {
    pid_t parent = getppid();
    return getpgid(parent) == getpgrp() && !runs_one_line(parent);
}

bool outline_has_reader(void) {
    return isatty(STDERR_FILENO) && !is_started_by_script();
}

static void append_variables(GString *line, const char *withheld) {
    g_auto(GStrv) names = g_strsplit(withheld, " ", -1);
    guint count = g_strv_length(names);
    if (count == 0) {
        g_string_append(line, "; no variable is withheld");
        return;
    }

    g_string_append(line, "; withheld: ");
    for (guint i = 0; i < MIN(count, MAX_NAMED_VARIABLES); i++)
        g_string_append_printf(line, "%s%s", i > 0 ? ", " : "", names[i]);
    if (count > MAX_NAMED_VARIABLES)
        g_string_append_printf(line, " and %u more", count - MAX_NAMED_VARIABLES);
    g_string_append(line, " (--env NAME passes one on)");
}

void outline_say_start(const Setup *setup, const char *withheld) {
    g_autoptr(GString) line = g_string_new(setup->agent);
    g_autofree char *project = setup->project ? words_whole(setup->project) : NULL;
    if (project)
        g_string_append_printf(line, " is confined to %s", project);
    else
        g_string_append(line, " is confined, with no project");

    if (setup->has_secrets)
        g_string_append(line, ", whose secret files are guarded");
    append_variables(line, withheld);
    words_say("%s", line->str);
}

/* False if the changes are too many to count now, or cannot be read. askfirst changes then says which. */
static bool count_changes(const SavedRun *run, guint *count) {
    if (run->folder < 0) {
        *count = 0;
        return true;
    }

    JournalHeader header;
    if (!journal_read_header(run, &header) || header.written > MAX_COUNTED_JOURNAL)
        return false;

    g_autoptr(Changes) changes = changes_load(run, 0, NULL);
    if (!changes)
        return false;

    g_autoptr(Review) review = review_new(changes, true);
    *count = review_count(review);
    return true;
}

void outline_say_end(const SavedRun *run) {
    guint count;
    if (!count_changes(run, &count))
        words_say("%s made changes; review them with: askfirst changes %s", run->agent, run->id);
    else if (count > 0)
        words_say("%s made %u %s; review with: askfirst changes %s, take back with: askfirst undo %s", run->agent,
                  count, count == 1 ? "change" : "changes", run->id, run->id);
}
