/* All that an agent may do: the rules of its profiles and its grants, in one list. This reads the disk. */
#pragma once

#include "ui/overview/holdings.h"

/* In the list's order. */
typedef enum {
    ACCESS_RISKY,   /* an allow whose prompt would carry a warning */
    ACCESS_GRANTED, /* any other grant */
    ACCESS_PROFILE, /* from the agent's profile, the user's own files or the project */
    ACCESS_COMMON,  /* what askfirst ships for every agent */
} AccessGroup;

typedef struct {
    AccessGroup group;
    bool is_variable; /* The target is the pattern of a variable that is passed on, and there is no kind. */
    Kind kind;
    char *target;
    Verdict written; /* what the rule or grant says */
    Verdict verdict; /* what the judge says of its target */
    char *source;
    const ListedGrant *listed; /* the grant, or NULL for a rule */
    bool is_private;           /* The agent's commands go without it. */
    const char *server;        /* the [server] that alone has it, or NULL */
    const char *warning;       /* or NULL */
    char *overruled_by;        /* the source that gives `verdict`, where that is not `written` */
    char *covered_by;          /* for a redundant grant, the source that gives the same for at least as long */
} Access;

typedef struct {
    const char *agent;
    const char *project;   /* whose own rules are listed, or NULL */
    bool has_all_projects; /* The grants for other projects are listed too. */
} AccessQuery;

/* An array of Access, which points into `grants`, an array of ListedGrant. */
GPtrArray *access_list(const AccessQuery *query, const GPtrArray *grants, GError **error);

/* "env" for a variable. */
const char *access_kind_name(const Access *access);

/* A source as it is shown: a shipped profile by its file's name alone. It is safe to show. */
char *access_short_source(const char *source);

/* "Redundant: grant 3 covers it", and the like; or NULL. It is safe to show. */
char *access_remark(const Access *access);
