/* Prints records (a{sv}) as a table, or as one JSON object a line. */
#pragma once

#include "base/base.h"

typedef struct {
    const char *key;
    const char *heading;  /* NULL: only in JSON */
    const char *absent;   /* the cell of a record without this key, if not "-"; in JSON it is null */
    const char *fallback; /* the key that fills the cell of a record without this one */
    bool is_time;
    bool is_table_only;
} Column;

typedef struct Listing Listing;

/* `columns` ends with a NULL key, and must outlive the listing. */
Listing *listing_new(const Column *columns, bool json);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Takes an a{sv}, which may be floating. JSON is printed at once; a table's rows wait until its widths are known. */
void listing_add(Listing *listing, GVariant *record);

/* The same for each record of an aa{sv}. */
void listing_add_all(Listing *listing, GVariant *records);

/* Prints the rows that wait. More may follow, in columns that are at least as wide. */
void listing_end(Listing *listing);

/* All of the above for an aa{sv}. */
void listing_print(const Column *columns, bool json, GVariant *records);
