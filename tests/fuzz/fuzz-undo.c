#include "base/places.h"
#include "tests/fuzz/fuzz.h"
#include "undo/plan.h"
#include "undo/review.h"
#include "undo/settle.h"

enum { CHECK_FACTOR = 33 };

/* Loading changes the modes of the directories that records name, so only those in the project are played. */
static void play(const Record *record, void *replay) {
    g_autofree char *project = g_build_filename(places_home(), "tree", NULL);
    if (record->type == RECORD_CHECKPOINT || !record->path[0] || g_str_has_prefix(record->path, project))
        replay_add(record, replay);
}

/* A line is a record without its check, and a tab comes before its second string. */
static void play_line(char *line, const char *project, Replay *replay) {
    char *tab = strchr(line, '\t');
    const char *second = tab ? tab + 1 : "";
    if (tab)
        *tab = '\0';

    g_autofree char *first = g_strdup_printf("%08x%s", g_str_hash(line) * CHECK_FACTOR + g_str_hash(second), line);
    record_parse(first, second, project, play, replay);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *project = g_build_filename(places_home(), "tree", NULL);
    g_autofree char *text = fuzz_text(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    Replay *replay = replay_new(0);
    for (char **line = lines; *line; line++)
        play_line(*line, project, replay);

    const SavedRun run = {.project = project, .folder = -1};
    settle_replay(&run, replay, SETTLE_AS_IT_IS);
    g_autoptr(Changes) changes = changes_new(&run, replay);
    g_autoptr(Review) review = review_new(changes, true);
    g_assert_cmpuint(review->rows->len, <=, changes->all->len);

    g_autofree char *selected = g_build_filename(project, "a", NULL);
    char *const paths[] = {selected, NULL};
    g_autoptr(GPtrArray) some = plan_make(changes, paths, true);
    g_autoptr(GPtrArray) all = plan_make(changes, paths + 1, false);
    g_assert_cmpuint(some->len, ==, changes->all->len);
    g_assert_cmpuint(all->len, ==, changes->all->len);
    return 0;
}
