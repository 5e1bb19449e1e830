#include "ui/cli/undo/diff.h"

#include "broker/guards/tool.h"
#include "policy/rules/git.h"
#include "protocol/wording/words.h"
#include "undo/history.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <stdio.h>

/* diff gets its files as descriptors, since a path in the run's tree could lead elsewhere by the time it is opened. */
#define BEFORE_FD 3
#define AFTER_FD 4

/* One of the two files that are compared. */
typedef struct {
    int fd; /* negative if it cannot be read */
    char *label;
} DiffSide;

static void diff_side_clear(DiffSide *side) {
    fd_clear(&side->fd);
    g_free(side->label);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffSide, diff_side_clear)

static char *visible_name(const Changes *changes, const char *path) {
    return words_visible(history_short_path(changes->run, path));
}

static DiffSide empty_side(void) {
    return (DiffSide){.fd = open("/dev/null", O_RDONLY | O_CLOEXEC), .label = g_strdup("/dev/null")};
}

/* A renamed file is compared with itself. */
static const Change *origin_of(const Changes *changes, const Change *change) {
    const Change *origin = changes_origin(changes, change);
    return origin ? origin : change;
}

static DiffSide side_before(const Changes *changes, const Change *origin) {
    if (!S_ISREG(change_before(origin)->mode))
        return empty_side();

    g_autofree char *name = visible_name(changes, origin->former_path);
    return (DiffSide){.fd = changes_open_before(changes, origin->entry->was), .label = g_strconcat("a/", name, NULL)};
}

static DiffSide side_after(const Changes *changes, Versions *versions, const Change *change) {
    if (!S_ISREG(change_after(change)->mode))
        return empty_side();

    g_autofree char *name = visible_name(changes, change->path);
    return (DiffSide){.fd = versions_open_after(versions, change), .label = g_strconcat("b/", name, NULL)};
}

/* Returns what diff printed, or NULL. It takes both descriptors. */
static char *run_diff(DiffSide *before, DiffSide *after, GError **error) {
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_take_fd(launcher, fd_steal(&before->fd), BEFORE_FD);
    g_subprocess_launcher_take_fd(launcher, fd_steal(&after->fd), AFTER_FD);

    /* The first diff on PATH may be one that the run has put into the project's .venv. */
    g_autofree char *program = tool_find("diff");
    if (!program) {
        (void)fail(error, "there is no diff on PATH that root has installed; install diffutils");
        return NULL;
    }

    g_autoptr(GSubprocess) diff =
        g_subprocess_launcher_spawn(launcher, error, program, "-u", "--label", before->label, "--label", after->label,
                                    "/dev/fd/" G_STRINGIFY(BEFORE_FD), "/dev/fd/" G_STRINGIFY(AFTER_FD), NULL);
    if (!diff)
        return NULL;

    g_autoptr(GBytes) output = NULL;
    if (!g_subprocess_communicate(diff, NULL, NULL, &output, NULL, error))
        return NULL;

    size_t size;
    const char *text = g_bytes_get_data(output, &size);
    return size ? g_strndup(text, size) : g_strdup("");
}

/* The files' text is the run's, so a terminal gets no control character of it but tabs and newlines. */
static void print_visibly(const char *text) {
    if (!isatty(STDOUT_FILENO)) {
        fputs(text, stdout);
        return;
    }

    while (*text) {
        size_t length = strcspn(text, "\t\n");
        g_autofree char *piece = g_strndup(text, length);
        g_autofree char *visible = words_visible(piece);
        fputs(visible, stdout);
        text += length;

        size_t spacing = strspn(text, "\t\n");
        fwrite(text, 1, spacing, stdout);
        text += spacing;
    }
}

static void print_mode_change(const char *name, mode_t before, mode_t after) {
    if (!S_ISREG(before) || !S_ISREG(after))
        return;

    if (before != after)
        printf("%s: mode %o -> %o\n", name, before & ALLPERMS, after & ALLPERMS);
}

static bool print_diff(const Changes *changes, Versions *versions, const Change *change, GError **error) {
    const Change *origin = origin_of(changes, change);
    g_autofree char *name = visible_name(changes, change->path);

    g_auto(DiffSide) before = side_before(changes, origin);
    if (before.fd < 0) {
        printf("%s: the earlier content was not saved\n", name);
        return true;
    }

    g_auto(DiffSide) after = side_after(changes, versions, change);
    if (after.fd < 0) {
        printf("%s: %s since the run, so the run's own lines cannot be shown\n", name,
               state_exists(&change->now) ? "changed" : "gone");
        return true;
    }

    print_mode_change(name, change_before(origin)->mode, change_after(change)->mode);

    g_autofree char *text = run_diff(&before, &after, error);
    if (!text)
        return false;

    print_visibly(text);
    return true;
}

static bool has_diff(const Change *change) {
    if (git_find_dot_git(change->path))
        return false;

    return S_ISREG(change_before(change)->mode) || S_ISREG(change_after(change)->mode);
}

bool diff_print_review(const Changes *changes, const Review *review, GError **error) {
    g_autoptr(Versions) versions = versions_new(changes);
    for (guint i = 0; i < review->rows->len; i++) {
        const ReviewRow *row = &g_array_index(review->rows, ReviewRow, i);
        g_autofree char *name = visible_name(changes, row->path);
        if (!row->change && !git_find_dot_git(row->path))
            printf("%s/: %u changes, which --all shows\n", name, row->count);

        if (row->change && has_diff(row->change) && !print_diff(changes, versions, row->change, error))
            return false;
    }
    return true;
}

/* The two lines that name the files come before the first hunk. */
static LineCounts count_in_diff(const char *text) {
    const char *hunks = strstr(text, "\n@@");
    LineCounts counts = {.are_known = hunks || !text[0]};

    for (const char *newline = hunks; newline; newline = strchr(newline + 1, '\n')) {
        if (newline[1] == '+')
            counts.added++;
        if (newline[1] == '-')
            counts.removed++;
    }
    return counts;
}

bool diff_count_lines(const Changes *changes, Versions *versions, const Change *change, LineCounts *counts,
                      GError **error) {
    *counts = (LineCounts){0};
    if (!has_diff(change))
        return true;

    g_auto(DiffSide) before = side_before(changes, origin_of(changes, change));
    g_auto(DiffSide) after = side_after(changes, versions, change);
    if (before.fd < 0 || after.fd < 0)
        return true;

    g_autofree char *text = run_diff(&before, &after, error);
    if (!text)
        return false;

    *counts = count_in_diff(text);
    return true;
}
