/*
 * The requests that ended without an allow, which the user can still allow afterwards. They are kept for a day, and in
 * memory alone: they hold the run's own text, which the log may have to encrypt.
 */
#pragma once

#include "protocol/grant.h"
#include "protocol/request.h"
#include "protocol/run_info.h"

typedef enum {
    MISS_TIMEOUT,
    MISS_NOBODY, /* Nobody could be asked. */
    MISS_DENIED, /* by the user's answer */
} MissCause;

typedef enum {
    MISS_UNTOLD,
    MISS_IN_NOTICE,
    MISS_NOTICED, /* The user has closed the notice that told of it. */
} MissNotice;

typedef struct {
    Request *request;
    RunInfo *run; /* as much of it as a grant, the log and a notice need */
    bool run_has_ended;
    MissCause cause;
    gint64 ended;           /* microseconds since the epoch */
    GPtrArray *earlier_ids; /* under which the run has asked the same before */
    GPtrArray *denies;      /* the IDs of the grants that the user's answer has stored */
    MissNotice notice;
} Miss;

typedef struct Missed Missed;

Missed *missed_new(void);

/* Copies the request, which has an ID. It takes the place of an equal one of that run. */
Miss *missed_add(Missed *missed, const Request *request, const RunInfo *run, MissCause cause);

/* Takes one out of the list. The caller then frees it, or puts it back. */
void missed_take(Missed *missed, Miss *miss);
void missed_put_back(Missed *missed, Miss *miss);
void miss_free(Miss *miss);

/* Each returns NULL if there is none. */
Miss *missed_find(Missed *missed, const char *id);
Miss *missed_find_equal(Missed *missed, const Request *request, const RunInfo *run);

/* Every Miss, oldest first. The array is valid until the next of these calls. */
const GPtrArray *missed_all(Missed *missed);

/* The floating aa{sv} of ListMissed. */
GVariant *missed_list(Missed *missed);

void missed_note_end_of_run(Missed *missed, const RunInfo *run);

/* Forgets the requests that this allow decides, but for those that a deny of theirs still holds back. */
void missed_settle(Missed *missed, const Grant *allow);

/* Notes that this grant no longer stands for an answer: it is gone, or the user has since made it by hand. */
void missed_disown_deny(Missed *missed, const char *grant);
