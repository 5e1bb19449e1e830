#include "daemon/desktop/popup.h"

#include "base/places.h"
#include "daemon/desktop/launcher.h"
#include "daemon/desktop/text.h"

#include <gio/gio.h>
#include <syslog.h>

#define NOTIFIER_PROGRAM "askfirst-notify"
#define DIALOG_PROGRAM "askfirst-gtk"

enum { MAX_TOKEN_SIZE = 1024 };

struct Popup {
    Request *request;
    char *bus;            /* or NULL */
    GStrv display;        /* NULL where there is none, or once the dialog has failed */
    GSubprocess *process; /* NULL while the popup waits in the queue, or if the process could not be started */
    bool is_dialog;
    char *activation_token; /* from the click that opens the dialog, which may take the focus with it; or NULL */
    PopupFunc done;         /* NULL once closed */
    void *data;
};

/* The popups whose dialog nobody clicked for. A dialog takes the keyboard, so each display shows only its first. */
static GQueue dialog_queue = G_QUEUE_INIT;

static void on_process_ended(gpointer data);

static void popup_free(Popup *popup) {
    request_free(popup->request);
    g_free(popup->bus);
    g_free(popup->activation_token);
    g_strfreev(popup->display);
    g_free(popup);
}

static bool can_show_dialog(const RunInfo *run) {
    if (!run->display)
        return false;

    g_autofree char *program = places_helper(DIALOG_PROGRAM);
    return access(program, X_OK) == 0;
}

/* GTK reads the second name before 4.10, and on X11. A token that the daemon has inherited is long spent. */
static void apply_activation_token(GSubprocessLauncher *launcher, const char *token) {
    static const char *const names[] = {"XDG_ACTIVATION_TOKEN", "DESKTOP_STARTUP_ID"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (token)
            g_subprocess_launcher_setenv(launcher, names[i], token, TRUE);
        else
            g_subprocess_launcher_unsetenv(launcher, names[i]);
    }
}

/* The notifier has exited, so all that it printed is in the pipe. */
static char *read_activation_token(GSubprocess *notifier) {
    char token[MAX_TOKEN_SIZE];
    GPollableInputStream *output = G_POLLABLE_INPUT_STREAM(g_subprocess_get_stdout_pipe(notifier));
    gssize size = g_pollable_input_stream_read_nonblocking(output, token, sizeof token, NULL, NULL);
    return size > 0 ? g_strndup(token, size) : NULL;
}

static void on_wait_finished(GObject *process, GAsyncResult *result, gpointer popup) {
    g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
    on_process_ended(popup);
}

/* The main loop calls on_process_ended() later, even if the process cannot be started. */
static void start_process(Popup *popup, const char *const *argv) {
    GSubprocessFlags flags = G_SUBPROCESS_FLAGS_STDIN_PIPE;
    if (!popup->is_dialog)
        flags |= G_SUBPROCESS_FLAGS_STDOUT_PIPE;

    g_autoptr(GSubprocessLauncher) launcher = desktop_launcher_new(flags, popup->bus, popup->display);
    apply_activation_token(launcher, popup->activation_token);

    g_autoptr(GError) error = NULL;
    popup->process = g_subprocess_launcher_spawnv(launcher, argv, &error);
    if (!popup->process) {
        syslog(LOG_WARNING, "cannot show a prompt: %s", error->message);
        g_idle_add_once(on_process_ended, popup);
        return;
    }

    g_subprocess_wait_async(popup->process, NULL, on_wait_finished, popup);
}

/* The warning is for opening a port to the network, or for showing a real secret. The notification offers neither. */
static const char *notifier_option(const Request *request) {
    if (request->mask)
        return NOTIFIER_MASKED;
    if (request_local_target(request))
        return NOTIFIER_LOCAL_PORT;
    if (request->warning)
        return NOTIFIER_NO_ALLOW;
    return NULL;
}

static void start_notifier(Popup *popup) {
    const Request *request = popup->request;
    g_autofree char *program = places_helper(NOTIFIER_PROGRAM);
    g_autofree char *summary = text_summary(request);
    g_autofree char *body = text_body(request);
    const char *dialog_label = popup->display ? text_dialog_label(request) : "";
    g_autofree char *allow_option = g_strconcat(NOTIFIER_ALLOW_LABEL, text_allow_label(request), NULL);
    g_autofree char *command = text_command(request);
    g_autofree char *command_option = g_strconcat(NOTIFIER_COMMAND, command, NULL);
    const char *option = notifier_option(request);
    const char *argv[] = {program,      request->id,  summary,        body,   text_remember_label(request),
                          dialog_label, allow_option, command_option, option, NULL};

    popup->is_dialog = false;
    start_process(popup, argv);
}

static void start_dialog(Popup *popup) {
    g_autofree char *program = places_helper(DIALOG_PROGRAM);
    const char *argv[] = {program, popup->request->id, NULL};

    popup->is_dialog = true;
    start_process(popup, argv);
}

static Popup *first_in_queue(GStrv display) {
    for (GList *link = dialog_queue.head; link; link = link->next) {
        Popup *popup = link->data;
        if (g_strv_equal((const char *const *)popup->display, (const char *const *)display))
            return popup;
    }
    return NULL;
}

static void start_next_dialog(GStrv display) {
    Popup *first = first_in_queue(display);
    if (first && !first->is_dialog)
        start_dialog(first);
}

static void queue_dialog(Popup *popup) {
    g_queue_push_tail(&dialog_queue, popup);
    start_next_dialog(popup->display);
}

static PopupResult result_of_process(GSubprocess *process) {
    if (!process)
        return POPUP_UNAVAILABLE;
    if (!g_subprocess_get_if_exited(process))
        return POPUP_UNAVAILABLE;

    int result = g_subprocess_get_exit_status(process) - NOTIFIER_EXIT_BASE;
    if (result < 0 || result > POPUP_WANTS_DIALOG)
        return POPUP_UNAVAILABLE;

    return (PopupResult)result;
}

static void finish(Popup *popup, PopupResult result) {
    popup->done(result, popup->data);
    popup_free(popup);
}

/* No notification offers to allow what a warning is about, so such an allow is not the user's. */
static void finish_with_allow(Popup *popup, PopupResult result) {
    if (g_strcmp0(notifier_option(popup->request), NOTIFIER_NO_ALLOW) == 0)
        finish(popup, POPUP_DISMISSED);
    else
        finish(popup, result);
}

/* A prompt has ended without an answer: a dialog takes over from a notification, and the other way round. */
static void try_other_prompt(Popup *popup, PopupResult result) {
    if (!popup->display) {
        finish(popup, POPUP_UNAVAILABLE);
        return;
    }

    if (popup->is_dialog) {
        /* Even a notification without actions names the command that answers. */
        g_clear_pointer(&popup->display, g_strfreev);
        start_notifier(popup);
        return;
    }

    if (result == POPUP_CLICKED)
        start_dialog(popup);
    else
        queue_dialog(popup);
}

static void on_process_ended(gpointer data) {
    Popup *popup = data;
    PopupResult result = result_of_process(popup->process);
    if (result == POPUP_CLICKED && !popup->is_dialog) {
        g_free(popup->activation_token);
        popup->activation_token = read_activation_token(popup->process);
    }
    g_clear_object(&popup->process);

    if (g_queue_remove(&dialog_queue, popup))
        start_next_dialog(popup->display);

    if (!popup->done) {
        popup_free(popup);
        return;
    }

    switch (result) {
    case POPUP_ALLOW:
    case POPUP_REMEMBER:
        finish_with_allow(popup, result);
        break;
    case POPUP_DENY:
    case POPUP_DISMISSED:
        finish(popup, result);
        break;
    case POPUP_UNAVAILABLE:
    case POPUP_CLICKED:
    case POPUP_WANTS_DIALOG:
        try_other_prompt(popup, result);
        break;
    }
}

bool popup_can_show(const RunInfo *run) {
    if (run->bus)
        return true;
    return can_show_dialog(run);
}

Popup *popup_show(const RunInfo *run, const Request *request, PopupFunc done, void *data) {
    Popup *popup = g_new0(Popup, 1);
    popup->request = request_copy(request);
    popup->bus = g_strdup(run->bus);
    popup->done = done;
    popup->data = data;
    if (can_show_dialog(run))
        popup->display = g_strdupv(run->display);

    if (popup->display && !popup->bus)
        queue_dialog(popup);
    else
        start_notifier(popup);
    return popup;
}

void popup_close(Popup *popup) {
    popup->done = NULL;

    /* The process exits when its input closes, and on_process_ended() then frees the popup. */
    if (popup->process) {
        g_output_stream_close(g_subprocess_get_stdin_pipe(popup->process), NULL, NULL);
        return;
    }

    /* on_process_ended() is also due where a process could not be started, but not for a popup that still waits. */
    if (popup->is_dialog)
        return;
    if (g_queue_remove(&dialog_queue, popup))
        popup_free(popup);
}
