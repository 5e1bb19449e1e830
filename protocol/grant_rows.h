/*
 * A run's grants on the wire. GVariant spends microseconds on each row of WIRE_GRANTS, and every start waits for them.
 * So they travel packed, unless one of the two sides is from release 0.1.0.
 */
#pragma once

#include "base/base.h"

#define WIRE_GRANTS "a(ssayxxxx)"

/* The same rows: all their strings, each ended by a NUL, and then all their numbers. */
#define WIRE_PACKED_GRANTS "(aya(xxxx))"

typedef struct {
    gint64 denies;
    gint64 outlasts_run;
    gint64 expires;  /* of a timed grant, by the wall clock; else 0 */
    gint64 deadline; /* the same by protocol_uptime() */
} GrantNumbers;

typedef struct {
    const char *id;
    const char *kind; /* For a server's grant it ends in /SERVER. */
    const char *target;
    GrantNumbers numbers;
} GrantRow;

typedef struct GrantPacker GrantPacker;

GrantPacker *grant_packer_new(void);
void grant_packer_free(GrantPacker *packer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GrantPacker, grant_packer_free)

void grant_packer_add(GrantPacker *packer, const GrantRow *row);

/* Gives the rows so far as WIRE_PACKED_GRANTS, not floating. */
GVariant *grant_packer_pack(const GrantPacker *packer);

/* Reads either form into an array of GrantRow, whose strings belong to `rows`. */
GArray *grant_rows_read(GVariant *rows);

/* Turns WIRE_PACKED_GRANTS into WIRE_GRANTS, not floating. */
GVariant *grant_rows_unpack(GVariant *packed);
