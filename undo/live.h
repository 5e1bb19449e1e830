/*
 * How a command reaches the broker of a live run: by a socket in the protected state directory, which takes one request
 * for each connection.
 */
#pragma once

#include "base/base.h"

enum { MAX_LABEL_BYTES = 200 };

typedef enum {
    LIVE_CHECKPOINT = 'C', /* the reply is its number */
    LIVE_HOLD = 'H',       /* the run stands still and leaves its journal alone until the connection is closed */
} LiveVerb;

typedef struct {
    char verb;
    char label[MAX_LABEL_BYTES + 1];
} LiveRequest;

/* The broker's end. A reply is a number, or a negative errno. `project` may be NULL. */
int live_listen(const char *id, const char *project);
void live_stop_listening(const char *id);
bool live_receive(int connection, LiveRequest *request);
bool live_reply(int connection, int reply);

/* The IDs of the live runs whose project is the canonical directory `here`, or the nearest above it that has any. */
GStrv live_runs_here(const char *here);

bool live_check_label(const char *label, GError **error);

/* Says why a checkpoint failed with this negative errno, and returns false. */
bool live_fail_checkpoint(int cause, GError **error);

/* `label` may be NULL. */
bool live_checkpoint(const char *id, const char *label, guint32 *number, GError **error);

/* Returns the connection, or -1. */
int live_hold(const char *id, GError **error);

/* Removes the sockets of brokers that were killed. */
void live_sweep(void);
