#include "daemon/methods/service.h"

#include "daemon/runs/scratch.h"
#include "protocol/protocol.h"

#include <syslog.h>

enum { SCRATCH_PRUNE_DELAY_MS = 30 * 1000 }; /* The command that has started the daemon should not wait for it. */

static void prune_scratch(gpointer store) {
    g_autoptr(GError) error = NULL;
    if (!scratch_prune(store, &error))
        syslog(LOG_WARNING, "%s", error->message);
}

Service *service_open(const char *state_dir, GError **error) {
    g_autofree char *database = g_build_filename(state_dir, "askfirst.db", NULL);
    g_autoptr(Store) store = store_open(database, error);
    if (!store)
        return NULL;

    atomic_uint *generation = protocol_map_generation(state_dir, error);
    if (!generation)
        return NULL;

    Service *service = g_new0(Service, 1);
    service->clients = clients_new();
    service->store = g_steal_pointer(&store);
    service->log = log_new(service->store, service->clients);
    service->grants = grants_new(service->store, service->log, service->clients, generation);
    service->requests = requests_new(service->store, service->grants, service->log, service->clients);
    service->runs = runs_new(service->log, service->grants, service->requests);
    service->directories = g_ptr_array_new();
    g_ptr_array_add(service->directories, g_strdup(state_dir));

    g_timeout_add_once(SCRATCH_PRUNE_DELAY_MS, prune_scratch, service->store);
    return service;
}

void service_close(Service *service) {
    log_flush(service->log);
    store_close(service->store);
}
