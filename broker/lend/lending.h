/* The broker's part in lending secrets over HTTPS. docs/lending.md has the whole picture. Any thread may use it. */
#pragma once

#include "broker/lend/crossing.h"
#include "broker/lend/dial.h"
#include "broker/vault/plan.h"

typedef struct Lending Lending;

/*
 * Points the run's clients at the files through which they will trust the lender. Nothing is started yet. A run that
 * has no secret, and no file from which it could get one, gets NULL and keeps its environment as it is.
 */
Lending *lending_new(const SecretsPlan *plan);

/* Whether the canonical path is one of those files. `lending` is NULL in a run that has nothing to lend. */
bool lending_serves_file(const Lending *lending, const char *path);

/* A descriptor for reading this run's version of it, or a negative errno. */
int lending_open_file(Lending *lending, const Call *call, const char *path);

/* Whether a connection may lead to a host with a bound secret. This also finds out whether it goes to the proxy. */
bool lending_wants(Lending *lending, const Call *call, Crossing *crossing);

/* Takes a connect that was refused, and may put a better question in its refusal's place. `lending` may be NULL. */
void lending_improve_question(const Lending *lending, Call *call);

/* False, after a notice, if the lender cannot take another connection. */
bool lending_is_open(Lending *lending);

/* Has the lender serve the socket `client`, whose other end is the caller's. It takes that and the dial. */
void lending_serve(Lending *lending, const Call *call, const Crossing *crossing, int client, Dial *dial);

/* For the main thread, once the run has ended. `lending` may be NULL. */
void lending_finish(const Lending *lending);
