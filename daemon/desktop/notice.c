#include "daemon/desktop/notice.h"

#include "base/places.h"
#include "daemon/desktop/launcher.h"

#include <string.h>
#include <syslog.h>

#define NOTICE_PROGRAM "askfirst-notice"

struct Notice {
    GSubprocess *process;
    char *text;           /* as it was last sent, or NULL */
    NoticeEndFunc on_end; /* NULL once closed */
    void *data;
};

static void on_process_ended(GObject *process, GAsyncResult *result, gpointer data) {
    g_autofree Notice *notice = data;
    g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
    g_object_unref(notice->process);
    g_free(notice->text);

    if (notice->on_end)
        notice->on_end(notice->data);
}

Notice *notice_open(const RunInfo *run, NoticeEndFunc on_end, void *data) {
    g_autoptr(GSubprocessLauncher) launcher =
        desktop_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE, run->bus, run->display);
    g_autofree char *program = places_helper(NOTICE_PROGRAM);
    g_autofree char *window = run->display ? places_helper("askfirst-gtk") : NULL;

    g_autoptr(GError) error = NULL;
    GSubprocess *process = g_subprocess_launcher_spawn(launcher, &error, program, window, NULL);
    if (!process) {
        syslog(LOG_WARNING, "cannot show a notice: %s", error->message);
        return NULL;
    }

    Notice *notice = g_new(Notice, 1);
    *notice = (Notice){.process = process, .on_end = on_end, .data = data};
    g_subprocess_wait_async(process, NULL, on_process_ended, notice);
    return notice;
}

void notice_set_text(Notice *notice, GStrv lines) {
    g_autofree char *joined = g_strjoinv("\t", lines);
    g_autofree char *text = g_strconcat(joined, "\n", NULL);
    if (g_strcmp0(text, notice->text) == 0)
        return;

    /* The daemon must not wait for a process that hangs on its server. A pipe takes so short a text whole, or not at
     * all. */
    GPollableOutputStream *input = G_POLLABLE_OUTPUT_STREAM(g_subprocess_get_stdin_pipe(notice->process));
    if (g_pollable_output_stream_write_nonblocking(input, text, strlen(text), NULL, NULL) < 0)
        return;

    g_free(notice->text);
    notice->text = g_steal_pointer(&text);
}

/* The process exits when its input closes, and on_process_ended() then frees the notice. */
void notice_close(Notice *notice) {
    notice->on_end = NULL;
    g_output_stream_close(g_subprocess_get_stdin_pipe(notice->process), NULL, NULL);
}
