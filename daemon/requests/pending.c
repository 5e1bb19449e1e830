#include "daemon/requests/pending.h"

#include "daemon/requests/domain.h"
#include "policy/config/identity.h"
#include "protocol/wording/prompt.h"

#define DEFAULT_TIMEOUT (2 * G_TIME_SPAN_MINUTE)

typedef struct {
    guint64 token;
    char *path;
    Reply reply;
} PausedCall;

static void paused_call_free(gpointer data) {
    PausedCall *call = data;
    g_free(call->path);
    g_free(call);
}

static void replace_string(char **field, char *value) {
    g_free(*field);
    *field = value;
}

Pending *pending_new(const Request *asked, const RunInfo *run) {
    Request *request = request_copy(asked);
    replace_string(&request->id, id_new());
    replace_string(&request->run, g_strdup(run->id));
    replace_string(&request->agent, g_strdup(run->agent));
    replace_string(&request->project, g_strdup(run->project));
    replace_string(&request->summary, prompt_summary(request, prompt_first_target(request)));
    if (request->kind == KIND_NET && !request->guard)
        replace_string(&request->wider, domain_wider_target(request->target));

    request->created = g_get_real_time();
    request->expires = request->created + (run->timeout ? run->timeout : DEFAULT_TIMEOUT);

    Pending *pending = g_new0(Pending, 1);
    pending->request = request;
    pending->calls = g_ptr_array_new_with_free_func(paused_call_free);
    return pending;
}

void pending_free(Pending *pending) {
    g_clear_handle_id(&pending->timeout_timer, g_source_remove);
    g_clear_handle_id(&pending->rejoin_timer, g_source_remove);
    g_clear_pointer(&pending->popup, popup_close);
    g_ptr_array_unref(pending->calls);
    request_free(pending->request);
    g_free(pending->note);
    g_free(pending);
}

void pending_add_call(Pending *pending, guint64 token, const char *path, Reply reply) {
    g_clear_handle_id(&pending->rejoin_timer, g_source_remove);

    PausedCall *call = g_new(PausedCall, 1);
    *call = (PausedCall){token, g_strdup(path), reply};
    g_ptr_array_add(pending->calls, call);
}

void reply_ask_result(Reply reply, AskResult result) {
    reply_return(reply, g_variant_new("(s)", ask_result_name(result)));
}

/* The calls after `index` move down, which is why the loops below go backwards. */
static void release_call(Pending *pending, guint index, AskResult result) {
    const PausedCall *call = pending->calls->pdata[index];
    reply_ask_result(call->reply, result);
    g_ptr_array_remove_index(pending->calls, index);
}

void pending_release_all(Pending *pending, AskResult result) {
    while (pending->calls->len > 0)
        release_call(pending, pending->calls->len - 1, result);
}

void pending_release_withdrawn(Pending *pending, guint64 token) {
    for (int i = (int)pending->calls->len - 1; i >= 0; i--) {
        const PausedCall *call = pending->calls->pdata[i];
        if (call->token == token)
            release_call(pending, i, ASK_WITHDRAWN);
    }
}

guint pending_release_covered(Pending *pending, const char *target) {
    guint before = pending->calls->len;
    for (int i = (int)before - 1; i >= 0; i--) {
        const PausedCall *call = pending->calls->pdata[i];
        if (target_covers(pending->request->kind, target, call->path))
            release_call(pending, i, ASK_CHANGED);
    }
    return before - pending->calls->len;
}

void pending_approve_first(Pending *pending) {
    if (pending->calls->len > 0)
        release_call(pending, 0, ASK_APPROVED);
}

bool requests_are_equal(const Request *one, const Request *other) {
    if (one->kind != other->kind || !g_str_equal(one->target, other->target))
        return false;
    return g_strcmp0(one->diff, other->diff) == 0;
}

void pending_add_to_list(const GPtrArray *pendings, GVariantBuilder *list) {
    for (guint i = 0; i < pendings->len; i++) {
        const Pending *pending = pendings->pdata[i];
        g_variant_builder_add_value(list, request_to_variant(pending->request));
    }
}
