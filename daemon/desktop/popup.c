#include "daemon/desktop/popup.h"

#include "base/places.h"
#include "daemon/desktop/text.h"
#include "protocol/notifier.h"
#include "protocol/protocol.h"

#include <gio/gio.h>

struct Popup {
    GVariant *run, *request;
    GVariant *display;    /* NULL where there is none, or once the dialog has failed */
    GSubprocess *process; /* NULL while it waits for its turn, or if it could not be started */
    bool is_dialog;
    PopupFunc done; /* NULL once closed */
    void *data;
};

/* The dialogs that nobody clicked for. They take the keyboard, so each display shows only its first. */
static GQueue uninvited = G_QUEUE_INIT;

static void advance(gpointer data);

static GVariant *display_of(GVariant *run) {
    g_autofree char *program = places_helper("askfirst-gtk");
    return access(program, X_OK) == 0 ? g_variant_lookup_value(run, "display", G_VARIANT_TYPE_BYTESTRING_ARRAY) : NULL;
}

static void on_exited(GObject *process, GAsyncResult *result, gpointer popup) {
    g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
    advance(popup);
}

static void start(Popup *popup, const char *const *argv) {
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE);
    /* Without an address, GLib would look for a bus, or start one. */
    g_subprocess_launcher_setenv(launcher, "DBUS_SESSION_BUS_ADDRESS",
                                 field_get(popup->run, "bus") ?: "disabled:", TRUE);
    g_autofree const char **variables = popup->display ? g_variant_get_bytestring_array(popup->display, NULL) : NULL;
    for (const char **variable = variables; variable && *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (parts[0] && parts[1])
            g_subprocess_launcher_setenv(launcher, parts[0], parts[1], TRUE);
        else
            g_subprocess_launcher_unsetenv(launcher, *variable);
    }

    popup->process = g_subprocess_launcher_spawnv(launcher, argv, NULL);
    if (popup->process)
        g_subprocess_wait_async(popup->process, NULL, on_exited, popup);
    else
        g_idle_add_once(advance, popup);
}

static void start_notifier(Popup *popup) {
    g_autofree char *program = places_helper("askfirst-notify");
    g_autofree char *summary = text_summary(popup->request);
    g_autofree char *body = text_body(popup->request);
    popup->is_dialog = false;
    start(popup, (const char *[]){program, field_get(popup->request, "id"), summary, body,
                                  text_remember(popup->request), popup->display ? "Details" : "", NULL});
}

static void start_dialog(Popup *popup) {
    g_autofree char *program = places_helper("askfirst-gtk");
    popup->is_dialog = true;
    start(popup, (const char *[]){program, field_get(popup->request, "id"), NULL});
}

static void start_next_dialog(GVariant *display) {
    for (GList *link = uninvited.head; link; link = link->next) {
        Popup *first = link->data;
        if (g_variant_equal(first->display, display)) {
            if (!first->is_dialog)
                start_dialog(first);
            return;
        }
    }
}

static void queue_dialog(Popup *popup) {
    g_queue_push_tail(&uninvited, popup);
    start_next_dialog(popup->display);
}

static void popup_free(Popup *popup) {
    g_variant_unref(popup->run);
    g_variant_unref(popup->request);
    g_clear_pointer(&popup->display, g_variant_unref);
    g_free(popup);
}

static PopupResult take_result(Popup *popup) {
    g_autoptr(GSubprocess) process = g_steal_pointer(&popup->process);
    if (!process || !g_subprocess_get_if_exited(process))
        return POPUP_UNAVAILABLE;
    int status = g_subprocess_get_exit_status(process) - NOTIFIER_EXIT_BASE;
    return status >= 0 && status <= POPUP_WANTS_DIALOG ? status : POPUP_UNAVAILABLE;
}

/* A process has ended: the other kind of prompt takes over, or the popup is done. */
static void advance(gpointer data) {
    Popup *popup = data;
    PopupResult result = take_result(popup);
    if (g_queue_remove(&uninvited, popup))
        start_next_dialog(popup->display);

    if (!popup->done) {
        popup_free(popup);
    } else if (result < POPUP_UNAVAILABLE || !popup->display) {
        popup->done(MIN(result, POPUP_UNAVAILABLE), popup->data);
        popup_free(popup);
    } else if (popup->is_dialog) {
        g_clear_pointer(&popup->display, g_variant_unref);
        start_notifier(popup); /* Even without actions, it names the command that answers. */
    } else if (result == POPUP_CLICKED) {
        start_dialog(popup);
    } else {
        queue_dialog(popup);
    }
}

bool popup_is_possible(GVariant *run) {
    g_autoptr(GVariant) display = display_of(run);
    return display || field_get(run, "bus");
}

Popup *popup_open(GVariant *run, GVariant *request, PopupFunc done, void *data) {
    Popup *popup = g_new(Popup, 1);
    *popup = (Popup){g_variant_ref(run), g_variant_ref(request), display_of(run), .done = done, .data = data};
    if (popup->display && !field_get(run, "bus"))
        queue_dialog(popup);
    else
        start_notifier(popup);
    return popup;
}

bool popup_can_show(const RunInfo *run) {
    g_autoptr(GVariant) fields = g_variant_ref_sink(run_info_to_variant(run));
    return popup_is_possible(fields);
}

Popup *popup_show(const RunInfo *run, const Request *request, PopupFunc done, void *data) {
    g_autoptr(GVariant) run_fields = g_variant_ref_sink(run_info_to_variant(run));
    g_autoptr(GVariant) request_fields = g_variant_ref_sink(request_to_variant(request));
    return popup_open(run_fields, request_fields, done, data);
}

void popup_close(Popup *popup) {
    popup->done = NULL;
    if (popup->process)
        g_output_stream_close(g_subprocess_get_stdin_pipe(popup->process), NULL, NULL);
    else if (!popup->is_dialog && g_queue_remove(&uninvited, popup))
        popup_free(popup);
}
