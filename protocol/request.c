#include "protocol/request.h"

#include "policy/rules/net.h"
#include "protocol/protocol.h"

Request *request_copy(const Request *request) {
    Request *copy = g_memdup2(request, sizeof *request);
    copy->target = g_strdup(request->target);
    copy->path = g_strdup(request->path);
    copy->guard = g_strdup(request->guard);
    copy->wider = g_strdup(request->wider);
    copy->mask = g_strdup(request->mask);
    copy->warning = g_strdup(request->warning);
    copy->program = g_strdup(request->program);
    copy->id = g_strdup(request->id);
    copy->run = g_strdup(request->run);
    copy->agent = g_strdup(request->agent);
    copy->project = g_strdup(request->project);
    copy->summary = g_strdup(request->summary);
    copy->parents = g_strdupv(request->parents);
    copy->diff = g_strdup(request->diff);
    copy->others = g_strdupv(request->others);
    copy->command = g_strdup(request->command);
    copy->reason = g_strdup(request->reason);
    copy->narrow = g_strdup(request->narrow);
    copy->destination = g_strdup(request->destination);
    copy->node = g_strdup(request->node);
    copy->arguments = g_strdup(request->arguments);
    return copy;
}

void request_free(Request *request) {
    g_free(request->target);
    g_free(request->path);
    g_free(request->guard);
    g_free(request->wider);
    g_free(request->mask);
    g_free(request->warning);
    g_free(request->program);
    g_free(request->id);
    g_free(request->run);
    g_free(request->agent);
    g_free(request->project);
    g_free(request->summary);
    g_strfreev(request->parents);
    g_free(request->diff);
    g_strfreev(request->others);
    g_free(request->command);
    g_free(request->reason);
    g_free(request->narrow);
    g_free(request->destination);
    g_free(request->node);
    g_free(request->arguments);
    g_free(request);
}

const char *request_local_target(const Request *request) {
    if (request->kind != KIND_LISTEN || !net_listen_is_local(request->path))
        return NULL;
    return request->path;
}

const char *request_quick_target(const Request *request) {
    const char *local = request_local_target(request);
    if (local)
        return local;
    return request->narrow ? request->narrow : request->target;
}

Scope request_quick_scope(const Request *request) {
    return request->diff ? SCOPE_ONCE : SCOPE_RUN;
}

bool request_hears_note(const Request *request) {
    return request->party == PARTY_COMMAND || request->reason;
}

GVariant *request_to_variant(const Request *request) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "kind", kind_name(request->kind));
    field_bytes(&fields, "target", request->target);
    field_bytes(&fields, "path", request->path);
    field_bytes(&fields, "guard", request->guard);
    field_bytes(&fields, "wider", request->wider);
    field_bytes(&fields, "mask", request->mask);
    field_text(&fields, "warning", request->warning);
    field_bytes(&fields, "program", request->program);
    field_text(&fields, "id", request->id);
    field_text(&fields, "run", request->run);
    field_text(&fields, "agent", request->agent);
    field_bytes(&fields, "project", request->project);
    field_text(&fields, "summary", request->summary);
    field_list(&fields, "parents", request->parents);
    field_bytes(&fields, "diff", request->diff);
    field_list(&fields, "others", request->others);
    party_add_to_fields(request->party, &fields);
    field_bytes(&fields, "command", request->command);
    field_bytes(&fields, "reason", request->reason);
    field_text(&fields, "verb", deed_name(request->deed, request->kind));
    field_bytes(&fields, "narrow", request->narrow);
    field_bytes(&fields, "destination", request->destination);
    field_bytes(&fields, "node", request->node);
    field_bytes(&fields, "arguments", request->arguments);
    field_number(&fields, "created", request->created);
    field_number(&fields, "expires", request->expires);
    return g_variant_builder_end(&fields);
}

Request *request_from_variant(GVariant *fields, GError **error) {
    g_autoptr(Request) request = g_new0(Request, 1);
    request->target = g_strdup(field_get(fields, "target"));
    request->path = g_strdup(field_get(fields, "path"));
    request->guard = g_strdup(field_get(fields, "guard"));
    request->wider = g_strdup(field_get(fields, "wider"));
    request->mask = g_strdup(field_get(fields, "mask"));
    request->warning = g_strdup(field_get(fields, "warning"));
    request->program = g_strdup(field_get(fields, "program"));
    request->id = g_strdup(field_get(fields, "id"));
    request->run = g_strdup(field_get(fields, "run"));
    request->agent = g_strdup(field_get(fields, "agent"));
    request->project = g_strdup(field_get(fields, "project"));
    request->summary = g_strdup(field_get(fields, "summary"));
    request->parents = field_get_list(fields, "parents");
    request->diff = g_strdup(field_get(fields, "diff"));
    request->others = field_get_list(fields, "others");
    request->party = party_from_fields(fields);
    request->command = g_strdup(field_get(fields, "command"));
    request->reason = g_strdup(field_get(fields, "reason"));
    request->deed = deed_parse(field_get(fields, "verb"));
    request->narrow = g_strdup(field_get(fields, "narrow"));
    request->destination = g_strdup(field_get(fields, "destination"));
    request->node = g_strdup(field_get(fields, "node"));
    request->arguments = g_strdup(field_get(fields, "arguments"));
    request->created = field_get_number(fields, "created");
    request->expires = field_get_number(fields, "expires");

    const char *kind = field_get(fields, "kind");
    if (!kind || !request->target || !request->path) {
        (void)fail(error, "a request needs a kind, a target and a path");
        return NULL;
    }
    if (!kind_parse_asked(kind, &request->kind, error))
        return NULL;

    return g_steal_pointer(&request);
}

GPtrArray *request_list_from_variant(GVariant *list) {
    GPtrArray *requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_free);
    for (gsize i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(list, i);
        Request *request = request_from_variant(fields, NULL);
        if (request)
            g_ptr_array_add(requests, request);
    }
    return requests;
}
