#include "broker/tty/mark.h"

#include "base/queue.h"
#include "protocol/wording/words.h"

#include <fcntl.h>
#include <string.h>
#include <termios.h>

#define BELL "\a"
#define SAVE_TITLE "\033[22;2t"
#define RESTORE_TITLE "\033[23;2t"
#define SET_TITLE(text) "\033]2;" text "\033\\"

/*
 * The run writes to the terminal too. By this time, what it printed before it paused is out, so the mark does not land
 * inside one of its sequences.
 */
enum { DELAY_MS = 300 };

struct Mark {
    char *agent;
    int terminal; /* open while the mark is set, and else -1 */
    guint timer;
};

static bool has_title(void) {
    const char *type = g_getenv("TERM");
    if (!type || type[0] == '\0')
        return false;
    if (g_str_equal(type, "dumb") || g_str_equal(type, "linux"))
        return false;
    return !g_pattern_match_simple("vt???", type) && !g_str_has_prefix(type, "eterm");
}

char *mark_text(const char *agent) {
    if (!has_title())
        return g_strdup(BELL);

    g_autofree char *name = words_visible(agent);
    return g_strdup_printf(SAVE_TITLE SET_TITLE("askfirst: %s waits for your answer") BELL, name);
}

/* A terminal that cannot restore its title is left with none, which is better than one that is no longer true. */
const char *mark_undo_text(void) {
    return has_title() ? SET_TITLE("") RESTORE_TITLE : "";
}

/* With `stty tostop`, a write from the background would stop the job. */
static bool may_write(int terminal) {
    struct termios modes;
    if (tcgetattr(terminal, &modes) < 0)
        return false;
    return !(modes.c_lflag & TOSTOP) || tcgetpgrp(terminal) == getpgrp();
}

/* A terminal that takes nothing now, as after Ctrl-S, goes without. Half of a sequence would swallow what follows. */
static bool write_whole(int terminal, const char *text) {
    if (!may_write(terminal))
        return false;

    ssize_t written = write(terminal, text, strlen(text));
    if (written < 0)
        return false;

    Queue rest;
    queue_init(&rest, terminal, NULL, NULL);
    queue_add_unwatched(&rest, text + written, strlen(text + written));
    queue_flush(&rest);
    queue_clear(&rest);
    return true;
}

static void set_mark(gpointer data) {
    Mark *mark = data;
    mark->timer = 0;

    /* An editor that runs its agent on pipes may itself have been started in a terminal. That one is not the run's. */
    if (!isatty(STDERR_FILENO))
        return;

    AUTO_FD int terminal = open("/dev/tty", O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal < 0)
        return;

    g_autofree char *text = mark_text(mark->agent);
    if (write_whole(terminal, text))
        mark->terminal = fd_steal(&terminal);
}

void mark_stop(Mark *mark) {
    g_clear_handle_id(&mark->timer, g_source_remove);
    if (mark->terminal < 0)
        return;

    write_whole(mark->terminal, mark_undo_text());
    fd_clear(&mark->terminal);
}

/* `tuple` is NULL when the daemon is gone, and its requests with it. */
static void on_waiting(GVariant *tuple, void *data) {
    Mark *mark = data;
    guint32 count = 0;
    if (tuple)
        g_variant_get(tuple, "(u)", &count);

    if (count == 0)
        mark_stop(mark);
    else if (mark->terminal < 0 && !mark->timer)
        mark->timer = g_timeout_add_once(DELAY_MS, set_mark, mark);
}

Mark *mark_start(DaemonLink *link, const char *agent) {
    Mark *mark = g_new(Mark, 1);
    *mark = (Mark){.agent = g_strdup(agent), .terminal = -1};
    daemon_link_subscribe(link, "Waiting", on_waiting, mark);
    return mark;
}
