#include "broker/report/withheld.h"

#include "base/places.h"
#include "protocol/wording/words.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* It has an empty file for each thing that was said, which is named by a hash. */
#define SAID_FOLDER "withheld.1"

void withheld_say(const char *names) {
    if (names[0])
        words_say("these variables are withheld, and hold stand-ins at most; pass one on with --env NAME: %s", names);
}

static int by_name(const void *one, const void *other) {
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static char *hash_of(const Setup *setup, const char *names) {
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    qsort((void *)each, g_strv_length(each), sizeof *each, by_name);

    g_autofree char *sorted = g_strjoinv(" ", each);
    g_autofree char *all = g_strjoin("\n", sorted, setup->agent, setup->project, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

void withheld_say_if_new(const Setup *setup, const char *names) {
    if (!names[0])
        return;

    g_autofree char *state = places_state_dir();
    g_autofree char *folder = g_build_filename(state, SAID_FOLDER, NULL);
    g_autofree char *hash = hash_of(setup, names);
    g_autofree char *mark = g_build_filename(folder, hash, NULL);
    if (access(mark, F_OK) == 0)
        return;

    /* If the mark cannot be made, the next run says it again. */
    withheld_say(names);
    g_mkdir_with_parents(folder, S_IRWXU);
    mknod(mark, S_IFREG | S_IRUSR | S_IWUSR, 0);
}
