/* The public key that new entries are sealed to, and what of an entry is sealed. */
#pragma once

#include "daemon/log/entry.h"
#include "daemon/store/store.h"
#include "protocol/seal.h"

/* Gives the key as text, or NULL if entries are not encrypted. */
bool sealing_read_key(Store *store, char **key, GError **error);

typedef struct {
    bool is_on;
    PublicKey key;
} Sealing;

/* Fails if the stored key is damaged. Nothing is logged then, since it could only be logged in the clear. */
bool sealing_load(Store *store, Sealing *sealing, GError **error);

/* Also fails if the stored key is not the one that the log last named. */
bool sealing_verify(Store *store, GError **error);

/* Stores the key, or with NULL removes it, together with a log entry if that is a change. */
bool sealing_set_key(Store *store, const PublicKey *key, GError **error);

/* Appends a row. If sealing is on, all that names a place, a program or a person's words goes into its sealed part. */
bool sealing_append(Store *store, const LogRow *row, const Sealing *sealing, GError **error);

/* What a sealed entry has in the column of its project, so that a filter can find it. */
char *sealing_project_tag(const char *project);
