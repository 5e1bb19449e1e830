#include "daemon/runs.h"

#include "daemon/audit.h"
#include "daemon/grants.h"
#include "daemon/requests.h"
#include "policy/config/identity.h"
#include "policy/rules/secrets.h"
#include "undo/snapshot.h"

#include <signal.h>

Run *runs_find(const Service *service, const char *id) {
    for (guint i = 0; i < service->runs->len; i++)
        if (g_str_equal(((Run *)service->runs->pdata[i])->id, id))
            return service->runs->pdata[i];
    return NULL;
}

Run *runs_of_peer(const Service *service, const Peer *peer) {
    for (guint i = 0; i < service->runs->len; i++)
        if (((Run *)service->runs->pdata[i])->peer == peer)
            return service->runs->pdata[i];
    return NULL;
}

static void answer_stopper(gpointer invocation) {
    g_dbus_method_invocation_return_value(invocation, NULL);
}

/* Only the scrubbed command line is kept. The daemon makes it, since compiling the patterns would slow every start. */
static GVariant *with_command(GVariant *arguments) {
    g_autoptr(GVariant) given = g_variant_get_child_value(arguments, 0);
    g_auto(GVariantDict) info = G_VARIANT_DICT_INIT(given);
    g_auto(GStrv) argv = NULL, secrets = NULL;
    g_variant_lookup(given, "secrets", "^aay", &secrets);
    g_autofree char *command =
        g_variant_lookup(given, "argv", "^aay", &argv) ? secrets_scrub_command(argv, secrets) : g_strdup("");
    g_variant_dict_remove(&info, "argv");
    g_variant_dict_insert(&info, "command", "^ay", command);
    return g_variant_ref_sink(g_variant_dict_end(&info));
}

bool runs_on_register(const Message *message, GError **error) {
    g_autoptr(GVariant) info = with_command(message->arguments);
    const char *id = field_get(info, "id"), *agent = field_get(info, "agent");
    if (!id || !agent || message->run || runs_find(message->service, id))
        return fail(error, "a run registers once, with an agent and an ID of its own");
    if (!agent_name_check(agent, error))
        return false;

    Run *run = g_new0(Run, 1);
    run->service = message->service;
    run->peer = message->reply.peer;
    run->info = g_variant_ref(info);
    run->id = id;
    run->agent = agent;
    run->project = field_get(info, "project");
    run->timeout = field_get_number(info, "timeout");
    run->requests = g_ptr_array_new();
    run->lapsed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    run->stoppers = g_ptr_array_new_with_free_func(answer_stopper);
    g_ptr_array_add(run->service->runs, run);

    const GPtrArray *directories = run->service->directories;
    return message_reply(message, "(@aay)",
                         g_variant_new_bytestring_array((const char **)directories->pdata, directories->len));
}

void runs_end(Run *run) {
    requests_end_run(run);
    grants_end_run(run);
    snapshot_in_background(run->id);
    if (run->floor)
        audit_add(run->service, "end", run, NULL, NULL);

    g_ptr_array_remove(run->service->runs, run);
    g_ptr_array_unref(run->stoppers);
    g_hash_table_unref(run->lapsed);
    g_ptr_array_unref(run->requests);
    g_strfreev(run->floor);
    g_variant_unref(run->info);
    g_free(run);
}

bool runs_on_set_floor(const Message *message, GError **error G_GNUC_UNUSED) {
    /* The broker does not wait for this call, so the log is written while the command starts. */
    audit_add(message->service, "start", message->run, NULL, message->run->info);
    g_strfreev(message->run->floor);
    g_variant_get(message->arguments, "(^aay)", &message->run->floor);
    return message_reply(message, "()");
}

bool runs_on_list(const Message *message, GError **error G_GNUC_UNUSED) {
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
    for (guint i = 0; i < message->service->runs->len; i++) {
        const Run *run = message->service->runs->pdata[i];
        g_auto(GVariantDict) fields = G_VARIANT_DICT_INIT(run->info);
        g_variant_dict_insert(&fields, "pid", "x", (gint64)run->peer->pid);
        g_variant_dict_remove(&fields, "secrets");
        g_variant_builder_add_value(&list, g_variant_dict_end(&fields));
    }
    return message_reply(message, "(aa{sv})", &list);
}

bool runs_on_stop(const Message *message, GError **error) {
    const char *id;
    g_variant_get(message->arguments, "(&s)", &id);
    Run *run = runs_find(message->service, id);
    if (!run)
        return fail(error, "no live run has the ID '%s'; see askfirst ps", id);
    peer_send(run->peer, 0, "Stop", NULL);
    if (run->peer->pid > 0)
        kill(run->peer->pid, SIGCONT); /* After Ctrl-Z it would not hear. */
    g_ptr_array_add(run->stoppers, message->invocation);
    return true;
}
