#include "broker/fs/checkpoints.h"

#include "broker/call/commands.h"
#include "broker/fs/draft_review.h"
#include "broker/kernel/still.h"
#include "broker/report/quotes.h"
#include "undo/live.h"

#include <glib-unix.h>
#include <sys/socket.h>

/* A checkpoint keeps this much of the command that follows it. */
enum { MAX_COMMAND_BYTES = 1024 };

static void before_command(Command *command, const void *data) {
    const Files *files = data;
    const Actor actor = {ROLE_COMMAND, command, command->number};
    g_autofree char *quoted = quote_command(&actor);
    g_autofree char *start = g_strndup(quoted, MAX_COMMAND_BYTES);

    recorder_before_command(files->recorder, start);
}

typedef struct {
    const Files *files;
    int connection;
} Visit;

/* The connection ends however the command does, so a killed rewind does not leave the run stopped. */
static void hold(const Visit *visit) {
    still_hold();
    draft_review_settle(visit->files->review);
    recorder_hand_over(visit->files->recorder);

    char nothing;
    if (live_reply(visit->connection, 0))
        (void)!TEMP_FAILURE_RETRY(read(visit->connection, &nothing, sizeof nothing));

    recorder_take_back(visit->files->recorder);
    still_release();
}

/* The run stands still, so that the files that it has open are all saved as they were at one moment. */
static void make_checkpoint(const Visit *visit, const char *label) {
    still_hold();
    draft_review_settle(visit->files->review);
    int number = recorder_checkpoint(visit->files->recorder, label);
    still_release();

    live_reply(visit->connection, number);
}

static gpointer serve(gpointer data) {
    g_autofree Visit *visit = data;
    AUTO_FD int connection = visit->connection;

    LiveRequest request;
    if (!live_receive(connection, &request))
        return NULL;

    if (request.verb == LIVE_HOLD)
        hold(visit);
    else if (request.verb == LIVE_CHECKPOINT)
        make_checkpoint(visit, request.label);
    return NULL;
}

static gboolean on_connection(int listener, GIOCondition condition G_GNUC_UNUSED, gpointer files) {
    AUTO_FD int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return G_SOURCE_CONTINUE;

    g_autofree Visit *visit = g_new(Visit, 1);
    *visit = (Visit){files, connection};
    GThread *thread = g_thread_try_new("checkpoint", serve, visit, NULL);
    if (!thread)
        return G_SOURCE_CONTINUE;

    /* The thread has taken both. */
    fd_steal(&connection);
    visit = NULL;
    g_thread_unref(thread);
    return G_SOURCE_CONTINUE;
}

/* A run starts even on a full disk. It then has no socket, and a command that needs one says so. */
void checkpoints_start(const Files *files) {
    commands_on_begin(before_command, files);

    const SavedRun *run = recorder_run(files->recorder);
    int listener = live_listen(run->id, run->project);
    if (listener >= 0)
        g_unix_fd_add(listener, G_IO_IN, on_connection, (gpointer)files);
}

void checkpoints_stop(const Files *files) {
    live_stop_listening(recorder_run(files->recorder)->id);
}
