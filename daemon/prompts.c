#include "daemon/prompts.h"

#include "daemon/answers.h"

#include <syslog.h>

enum { MAX_SHOWN = 3 }; /* of one run */

static bool asks_in_terminal(const Run *run) {
    return g_strcmp0(field_get(run->info, "prompt"), "terminal") == 0;
}

static bool waits_without_popup(const Run *run) {
    return run->timeout || run->service->watchers || asks_in_terminal(run);
}

bool prompts_are_possible(const Run *run) {
    return popup_is_possible(run->info) || waits_without_popup(run);
}

static void on_popup_done(PopupResult result, void *data) {
    WaitingRequest *request = data;
    Run *run = request->run;
    request->popup = NULL;

    g_autoptr(GError) error = NULL;
    if (result == POPUP_UNAVAILABLE && !waits_without_popup(run)) {
        request_lapse(request, "nobody");
    } else if (result <= POPUP_DENY) {
        Scope scope = result != POPUP_REMEMBER ? SCOPE_RUN : run->project ? SCOPE_PROJECT : SCOPE_ALWAYS;
        if (!answers_apply(request, result == POPUP_DENY ? "deny" : "allow", scope, request->target, "notification",
                           &error))
            syslog(LOG_WARNING, "%s", error->message);
    }
    prompts_refresh(run);
}

void prompts_refresh(Run *run) {
    if (asks_in_terminal(run))
        peer_send(run->peer, 0, "Requests", g_variant_new("(@aa{sv})", waiting_request_list(run->requests)));
    guint on_screen = 0;
    for (guint i = 0; popup_is_possible(run->info) && i < run->requests->len && on_screen < MAX_SHOWN; i++) {
        WaitingRequest *request = run->requests->pdata[i];
        if (!request->shown)
            request->popup = popup_open(run->info, request->fields, on_popup_done, request);
        request->shown = true;
        on_screen += request->popup != NULL;
    }
}
