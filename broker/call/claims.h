/*
 * A call is judged by a path, but acts on a pin. If another thread renamed a directory on that path in between, the
 * change would land where it was not judged. So a call claims each path that it changes, from the judgement until it
 * has acted. A rename's claim is exclusive, and holds up only the calls that change something at, above or below its
 * two ends, however long it takes.
 *
 * Nobody waits while holding a claim: a call that cannot have one gives up the others, waits, and starts over.
 */
#pragma once

#include "broker/call/call.h"

typedef struct Claims Claims;

typedef enum { CLAIM_SHARED, CLAIM_EXCLUSIVE } ClaimType;

Claims *claims_new(void);

/* Must come before the call resolves any path. */
void claims_begin_pass(const Claims *claims, Call *call);

/*
 * False, with the pass's contested_path set, if a conflicting claim is held, or was held at some time since the pass
 * began: what the call has resolved may then be untrue.
 */
bool claims_take(Claims *claims, Call *call, const char *path, ClaimType type);

void claims_end_pass(Claims *claims, Call *call);

/* Waits until no call holds a claim that overlaps `path`. This thread must hold none. */
void claims_await(Claims *claims, const char *path);
