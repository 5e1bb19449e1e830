#include "ui/cli/undo/diff.h"

#include "policy/rules/git.h"
#include "protocol/wording/words.h"
#include "ui/cli/undo/history.h"
#include "undo/change_kind.h"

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

static char *visible_name(const Changes *changes, const Change *change) {
    return words_visible(history_short_path(changes->run, change->path));
}

static DiffSide empty_side(void) {
    return (DiffSide){.fd = open("/dev/null", O_RDONLY | O_CLOEXEC), .label = g_strdup("/dev/null")};
}

static DiffSide side_before(const Changes *changes, const Change *change) {
    if (!S_ISREG(change->before.mode))
        return empty_side();

    g_autofree char *name = visible_name(changes, change);
    return (DiffSide){.fd = changes_open_before(changes, change), .label = g_strconcat("a/", name, NULL)};
}

static DiffSide side_after(const Changes *changes, const Change *change) {
    if (!S_ISREG(change->after.mode))
        return empty_side();

    g_autofree char *name = visible_name(changes, change);
    return (DiffSide){.fd = opener_open_file(changes->opener, change->path), .label = g_strconcat("b/", name, NULL)};
}

/* Returns what diff printed, or NULL. It takes both descriptors. */
static char *run_diff(DiffSide *before, DiffSide *after, GError **error) {
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_take_fd(launcher, fd_steal(&before->fd), BEFORE_FD);
    g_subprocess_launcher_take_fd(launcher, fd_steal(&after->fd), AFTER_FD);

    g_autoptr(GSubprocess) diff =
        g_subprocess_launcher_spawn(launcher, error, "diff", "-u", "--label", before->label, "--label", after->label,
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

static bool print_diff(const Changes *changes, const Change *change, GError **error) {
    const Change *origin = change->moved_from ? change->moved_from : change;
    g_autofree char *name = visible_name(changes, change);

    g_auto(DiffSide) before = side_before(changes, origin);
    if (before.fd < 0) {
        printf("%s: the earlier content was not saved\n", name);
        return true;
    }

    g_auto(DiffSide) after = side_after(changes, change);
    if (after.fd < 0) {
        printf("%s: gone since the run\n", name);
        return true;
    }

    print_mode_change(name, origin->before.mode, change->after.mode);

    g_autofree char *text = run_diff(&before, &after, error);
    if (!text)
        return false;

    print_visibly(text);
    return true;
}

static bool has_diff(const Changes *changes, const Change *change) {
    if (change_kind(changes, change) == CHANGE_NONE)
        return false;
    if (git_find_dot_git(change->path))
        return false;

    return S_ISREG(change->before.mode) || S_ISREG(change->after.mode);
}

bool diff_print_changes(const Changes *changes, GError **error) {
    for (guint i = 0; i < changes->all->len; i++) {
        const Change *change = g_ptr_array_index(changes->all, i);
        if (!has_diff(changes, change))
            continue;
        if (!print_diff(changes, change, error))
            return false;
    }
    return true;
}
