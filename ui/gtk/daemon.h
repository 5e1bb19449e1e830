/* This process's connection to the daemon, and what the daemon last said. */
#pragma once

#include "protocol/protocol.h"

/* Each list holds a{sv} records. */
typedef struct {
    GPtrArray *requests, *grants, *runs;
    GPtrArray *log; /* the latest entries, oldest first */
    GError *error;  /* why the lists are empty, or NULL */
} Snapshot;

/* Calls a method of Manager1, and connects first if need be. */
GVariant *daemon_call(const char *method, GVariant *arguments, GError **error);

/* Calls a method that takes long, and whose outcome shows in the snapshot. */
void daemon_send(const char *method, GVariant *arguments);

/* Says that a person is looking. Calls `changed` now, and whenever the snapshot is new. */
void daemon_follow(void (*changed)(void));

const Snapshot *daemon_snapshot(void);

/* Calls a method that returns an aa{sv}, and gives its records; none on failure. */
GPtrArray *daemon_list(const char *method, GVariant *arguments, GError **error);

/* The record with this ID, which stays the list's; or NULL. */
GVariant *records_find(const GPtrArray *records, const char *id);
