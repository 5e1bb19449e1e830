/*
 * The handlers' one way to the judge, and the only way to get at a file: a Judged is made here and nowhere else.
 *
 * Each check returns whether the call may go on. If it may not, the reason is in the call's pass, and the handler
 * returns result_refused(). Nothing is asked or logged yet, so the handler can still answer with the errno of a call
 * that would fail anyway. Of several refusals the pass keeps the strictest, since no answer would help against a deny.
 */
#pragma once

#include "broker/call/claims.h"
#include "broker/judge/file_facts.h"
#include "broker/report/uses.h"

typedef struct {
    FactSources sources;
    Claims *claims;
    Uses *uses;
} Access;

/* A target that the judge has allowed the call to use. It borrows from the Target. */
typedef struct {
    Target *target;
    int fd;           /* the object; -1 for an entry */
    int directory;    /* an entry's parent; -1 for an object */
    const char *name; /* of an entry, with any trailing slashes */
    Outcome outcome;
} Judged;

/* If the use changes the file, this claims its path too. */
bool access_file(const Access *access, Call *call, FileUse use, Target *target, Judged *judged);

/* Whether a write to the target's path would go to a draft. This allows nothing. */
bool access_takes_drafts(const Access *access, const Call *call, const Target *target);

/* To connect to a unix socket's file. `find` says who serves it. */
bool access_socket_file(const Access *access, Call *call, Target *target, Owner (*find)(int pin, void *data),
                        void *data, Judged *judged);

/* To move something of this type from or to `path`, along with a directory that was judged. */
bool access_carried(const Access *access, Call *call, const char *path, mode_t type);

/* For what is no file: a host, a port, an abstract socket, a URL. */
bool access_inquire(const Access *access, Call *call, Inquiry *inquiry);

/*
 * For a call that was refused and holds no claim: waits for what stood in the way and may have passed, which is another
 * call's claim, or the daemon's word on a name in /tmp. True if the call is to start over.
 */
bool access_may_have_changed(const Access *access, Call *call);

/* For a refused call: the errno that the file's own permissions give for `mode` (R_OK…), or else the refusal. */
Result refuse_unless_doomed(const Target *target, int mode);

/* Opens the object. */
int judged_open(const Call *call, const Judged *object, int flags);

/* What the object or entry holds now. */
Version judged_version(const Judged *judged);

/* Whether undo is to save what the call changes there: in the project and in granted folders, but not in caches. */
bool judged_is_users_data(const Access *access, const Judged *judged);
