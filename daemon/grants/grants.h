/* Changes to the grants. Each that a user makes is on the disk, announced to the brokers and logged when it returns. */
#pragma once

#include "daemon/grants/table.h"
#include "daemon/log/log.h"

#include <stdatomic.h>

typedef struct Grants Grants;

/* `generation` is the counter of protocol_map_generation(). */
Grants *grants_new(Store *store, Log *log, Clients *clients, atomic_uint *generation);

guint grants_generation(const Grants *grants);

/* What adding a grant has done. daemon/grants/overlap.h says which grants give way. */
typedef struct {
    char *id;            /* of the new grant, or of the one that already said the same */
    bool is_new;         /* false in the second case */
    GPtrArray *replaced; /* of StoredGrant: those that were revoked in its favour */
    char *outlasted_by;  /* the ID of a grant that gives the same verdict for longer, or NULL */
} GrantAddition;

void grant_addition_free(GrantAddition *addition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GrantAddition, grant_addition_free)

/* `asker` is the run whose request the grant answers, or NULL. A failure changes nothing. */
GrantAddition *grants_add(Grants *grants, const Grant *grant, const RunInfo *asker, Decider by, GError **error);

/* Revokes the grant with this ID, or all of this agent's; the other is NULL. Returns them, as StoredGrants. */
GPtrArray *grants_revoke(Grants *grants, const char *id, const char *agent, Decider by, GError **error);

/* Nobody waits for the next three, so their failures go to the system log. */
void grants_mark_used(Grants *grants, const char *id);

/* Drops the grants that held for this run alone. Returns whether it could. */
bool grants_drop_of_run(Grants *grants, const RunInfo *run);

/* The same for every run but those in `live_runs`, an array of IDs. */
bool grants_drop_of_ended_runs(Grants *grants, GPtrArray *live_runs);
