#include "ui/gtk/missed.h"

#include "protocol/wording/words.h"
#include "ui/gtk/arming.h"
#include "ui/gtk/daemon.h"
#include "ui/gtk/times.h"
#include "ui/gtk/window.h"

enum { MAX_ROWS = 50 };

/* An allow that the user is shown. It is the safest that serves the call, as in a notification. */
typedef struct {
    GtkWindow *dialog;
    Request *request;
    Scope scope;
} Offer;

static const char *describe_outcome(const char *outcome) {
    if (g_strcmp0(outcome, "denied") == 0)
        return "You denied it";
    if (g_strcmp0(outcome, "nobody") == 0)
        return "Nobody could be asked";
    return "No answer came in time";
}

static void add_row(Sheet *sheet, const ListedMiss *miss) {
    const Request *request = miss->request;
    g_autofree char *when = times_ago(miss->ended);
    g_autofree char *project = words_target(request->project ? request->project : "no project");
    g_autofree char *details = g_strdup_printf("%s · %s · In %s", describe_outcome(miss->outcome), when, project);

    Row row = {
        .icon = icon_for(request->kind, request->target),
        .title = request->summary,
        .subtitle = details,
        .tint = request->warning ? "warning" : "dim-label",
        .button = request->kind == KIND_URL ? NULL : "Allow…",
        .action = request->kind == KIND_URL ? NULL : "win.allow-missed",
        .id = request->id,
    };
    sheet_add(sheet, "Missed or Denied", &row);
}

void missed_add_rows(Sheet *sheet) {
    const GPtrArray *missed = daemon_snapshot()->missed;
    for (guint i = 0; i < MIN(missed->len, MAX_ROWS); i++)
        add_row(sheet, missed->pdata[missed->len - 1 - i]);
}

static void offer_free(gpointer data) {
    Offer *offer = data;
    request_free(offer->request);
    g_free(offer);
}

static void on_allow(Offer *offer) {
    Answer answer = {
        .request = offer->request->id,
        .verdict = VERDICT_ALLOW,
        .scope = offer->scope,
        .target = offer->request->mask ? NULL : request_quick_target(offer->request),
        .is_masked = offer->request->mask != NULL,
        .by = DECIDER_DIALOG,
    };

    g_autoptr(GError) error = NULL;
    if (daemon_allow_missed(&answer, &error)) {
        window_toast("Allowed. Have the agent try again", NULL);
    } else {
        g_autofree char *message = words_visible(error->message);
        window_toast(message, NULL);
    }
    gtk_window_close(offer->dialog);
}

static const char *describe_scope(Scope scope) {
    switch (scope) {
    case SCOPE_RUN:
        return "until this run ends";
    case SCOPE_PROJECT:
        return "in this project from now on, since the run that asked has ended";
    default:
        return "in every project from now on, since the run that asked has ended";
    }
}

static char *describe_allow(const Request *request) {
    if (request->mask)
        return words_action(KIND_MASK, request->mask);
    return words_action(request->kind, request_quick_target(request));
}

static char *describe_offer(const Offer *offer, const char *outcome) {
    const Request *request = offer->request;
    g_autofree char *action = describe_allow(request);
    GString *text = g_string_new("");
    g_string_append_printf(text, "%s may then %s, %s.", request->agent, action, describe_scope(offer->scope));

    for (char **target = request->others; target && *target; target++) {
        g_autofree char *other = words_target(*target);
        g_string_append_printf(text, "\nThe same goes for %s.", other);
    }

    if (g_strcmp0(outcome, "denied") == 0)
        g_string_append(text, "\nYour Deny is taken back, and whatever else it covered will ask again.");

    /* The warning is for the real secret, or for the whole network, and neither is on offer. */
    if (request->warning && !request->mask && !request_local_target(request))
        g_string_append_printf(text, "\n\n%s", request->warning);
    return g_string_free(text, FALSE);
}

static Scope scope_for(const Request *request) {
    if (records_find_run(daemon_snapshot()->runs, request->run))
        return SCOPE_RUN;
    return request->project ? SCOPE_PROJECT : SCOPE_ALWAYS;
}

void missed_offer_allow(GtkWindow *window, const char *id) {
    const ListedMiss *miss = records_find_miss(daemon_snapshot()->missed, id);
    if (!miss)
        return;

    Offer *offer = g_new(Offer, 1);
    *offer = (Offer){.request = request_copy(miss->request), .scope = scope_for(miss->request)};

    g_autofree char *body = describe_offer(offer, miss->outcome);
    AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(window, "Allow It Now?", body));
    adw_message_dialog_add_response(dialog, "cancel", "_Cancel");
    offer->dialog = GTK_WINDOW(dialog);
    gtk_window_set_title(offer->dialog, "Allow It Now?");
    g_object_set_data_full(G_OBJECT(dialog), "offer", offer, offer_free);

    /* The button is armed late, so that the second half of a double click cannot press it. */
    GtkWidget *allow = gtk_button_new_with_mnemonic("_Allow");
    g_signal_connect_swapped(allow, "clicked", G_CALLBACK(on_allow), offer);
    adw_message_dialog_set_extra_child(dialog, allow);
    arming_present(offer->dialog, allow);
}
