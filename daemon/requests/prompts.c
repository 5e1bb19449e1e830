#include "daemon/requests/prompts.h"

enum { MAX_SHOWN = 3 }; /* of one run */

bool prompts_wait_without_popup(const RunInfo *run, const Clients *clients) {
    return run->timeout != 0 || run->asks_in_terminal || clients_have_watcher(clients);
}

bool prompts_are_possible(const RunInfo *run, const Clients *clients) {
    return popup_can_show(run) || prompts_wait_without_popup(run, clients);
}

static void show_in_terminal(Peer *broker, const GPtrArray *pendings) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    pending_add_to_list(pendings, &list);
    peer_send(broker, 0, "Requests", g_variant_new("(aa{sv})", &list));
}

static void show_on_desktop(const RunInfo *run, const GPtrArray *pendings, PopupFunc on_popup_done) {
    guint on_screen = 0;
    for (guint i = 0; i < pendings->len; i++) {
        Pending *pending = pendings->pdata[i];
        if (!pending->was_shown) {
            pending->popup = popup_show(run, pending->request, on_popup_done, pending);
            pending->was_shown = true;
        }

        if (pending->popup)
            on_screen++;
        if (on_screen == MAX_SHOWN)
            return;
    }
}

void prompts_show(const RunInfo *run, Peer *broker, const GPtrArray *pendings, PopupFunc on_popup_done) {
    if (run->asks_in_terminal)
        show_in_terminal(broker, pendings);
    else
        peer_send(broker, 0, "Waiting", g_variant_new("(u)", pendings->len));

    if (popup_can_show(run))
        show_on_desktop(run, pendings, on_popup_done);
}

void prompts_tell_of_timeout(const RunInfo *run, Peer *broker, const Request *request) {
    if (run->asks_in_terminal)
        peer_send(broker, 0, "TimedOut", g_variant_new("(@a{sv})", request_to_variant(request)));
}

bool prompts_read_answer(PopupResult result, const Request *request, Answer *answer) {
    Answer read = {.request = request->id, .scope = SCOPE_RUN, .by = DECIDER_NOTIFICATION};

    switch (result) {
    case POPUP_ALLOW:
        read.verdict = VERDICT_ALLOW;
        read.scope = request_quick_scope(request);
        break;
    case POPUP_REMEMBER:
        read.verdict = VERDICT_ALLOW;
        read.scope = request->project ? SCOPE_PROJECT : SCOPE_ALWAYS;
        break;
    case POPUP_DENY:
        read.verdict = VERDICT_DENY;
        break;
    default:
        return false;
    }

    if (read.verdict == VERDICT_ALLOW) {
        read.is_masked = request->mask != NULL;
        read.target = read.is_masked ? NULL : request_quick_target(request);
    }

    *answer = read;
    return true;
}
