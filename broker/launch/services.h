/* Puts together all that serves a run's calls. Each part is given only the parts that it needs. */
#pragma once

#include "broker/judge/consent.h"
#include "broker/trap/dispatch.h"
#include "broker/vault/vault.h"

typedef struct {
    const char *run_id;
    const char *agent;
    const char *sandbox_flag; /* see Unavailable */
    const Subject *subject;
    bool no_ask;
    bool asks_at_lookup;
    DaemonLink *link;
    GrantCache *grants;
    const Policy *policy; /* as it is at launch */
    const Floor *floor;
    Terminals *terminals;
    Caches *caches;
} ServicesPlan;

typedef struct {
    Listener listener; /* Its `fd` is set once the command has been started. */
    Access access;
    Asker asker;
    Consent consent;
    Vault *vault;
    Files files;
    Network network;
    Programs programs;
    Ipc *ipc;
    Unavailable unavailable;
    Prctls prctls;
    Dispatcher dispatcher;
} Services;

/* The parts point at one another, so `services` must stay where it is. They last as long as the process. */
bool services_init(Services *services, const ServicesPlan *plan, GError **error);

/* Pins what is protected. No call can be judged before this. */
bool services_protect(Services *services, const Policy *at_launch, GError **error);
