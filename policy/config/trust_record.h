/* What has been accepted for one repository, as it is stored in the state directory. */
#pragma once

#include "base/base.h"

typedef struct {
    char *folder;    /* the working tree in which it was accepted */
    char *digest;    /* of the rules */
    bool is_of_text; /* the digest is of the file's exact text instead, which is all that format 1 stored */
} Acceptance;

/* Makes an array that owns its Acceptances. */
GPtrArray *acceptances_new(void);
void acceptances_add(GPtrArray *acceptances, const char *folder, const char *digest, bool is_of_text);

/* Adds what a record's text holds. A line that is damaged, or a format that is unknown, accepts nothing. */
void trust_record_parse(const char *text, GPtrArray *acceptances);

/* Each record is named after a folder: its repository's, or in format 1 its working tree's. */
void trust_record_read(const char *owner, GPtrArray *acceptances);
bool trust_record_write(const char *owner, const GPtrArray *acceptances, GError **error);
bool trust_record_remove(const char *owner, GError **error);

/* Keeps other processes from changing records until the descriptor that it returns is closed. -1 on failure. */
int trust_records_lock(GError **error);
