#include "ui/notify/popup.h"

#include "daemon/client/protocol.h"
#include "policy/places.h"
#include "ui/notify/notifier.h"
#include "ui/words.h"

struct Popup {
    GSubprocess *process; /* NULL if it could not be started */
    PopupFunc done;       /* NULL once closed */
    void *data;
};

static bool is_url(GVariant *request) {
    return g_str_equal(field_get(request, "kind"), kind_name(KIND_URL));
}

static char *body_of(GVariant *request) {
    const char *warning = field_get(request, "warning"), *project = field_get(request, "project");
    g_autofree char *program = words_target(field_get(request, "program") ?: "unknown");
    g_autofree char *place = project ? words_target(project) : g_strdup("none");
    g_autofree char *url = is_url(request) ? words_target(field_get(request, "target")) : NULL;
    warning = url ?: warning;
    return g_strdup_printf("%s%sProgram: %s\nProject: %s\nOr type: askfirst allow %s", warning ?: "",
                           warning ? "\n" : "", program, place, field_get(request, "id"));
}

static void finish(gpointer data) {
    g_autofree Popup *popup = data;
    g_autoptr(GSubprocess) process = popup->process;
    PopupResult result = POPUP_UNAVAILABLE;
    if (process && g_subprocess_get_if_exited(process)) {
        int status = g_subprocess_get_exit_status(process) - NOTIFIER_EXIT_BASE;
        if (status >= 0 && status < POPUP_UNAVAILABLE)
            result = status;
    }
    if (popup->done)
        popup->done(result, popup->data);
}

static void on_exited(GObject *process, GAsyncResult *result, gpointer popup) {
    g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
    finish(popup);
}

bool popup_is_possible(GVariant *run) {
    return field_get(run, "bus") != NULL;
}

Popup *popup_open(GVariant *run, GVariant *request, PopupFunc done, void *data) {
    g_autofree char *program = places_helper("askfirst-notify");
    g_autofree char *body = body_of(request);
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE);
    g_subprocess_launcher_setenv(launcher, "DBUS_SESSION_BUS_ADDRESS", field_get(run, "bus"), TRUE);

    Popup *popup = g_memdup2(&(Popup){.done = done, .data = data}, sizeof(Popup));
    popup->process = g_subprocess_launcher_spawn(launcher, NULL, program, field_get(request, "id"),
                                                 field_get(request, "summary"), body,
                                                 is_url(request)                 ? ""
                                                 : field_get(request, "project") ? "Always in This Project"
                                                                                 : "Always Allow",
                                                 NULL);
    if (popup->process)
        g_subprocess_wait_async(popup->process, NULL, on_exited, popup);
    else
        g_idle_add_once(finish, popup);
    return popup;
}

void popup_close(Popup *popup) {
    popup->done = NULL;
    if (popup->process)
        g_output_stream_close(g_subprocess_get_stdin_pipe(popup->process), NULL, NULL);
}
