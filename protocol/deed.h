/* What a call is about to do, where its kind says less than a person needs to know: the "verb" of a request. */
#pragma once

#include "policy/rules/capability.h"

/* A deed only words a prompt. What an allow covers is decided by the kind and the target alone. */
typedef enum {
    DEED_UNSTATED,
    DEED_CREATE,
    DEED_MAKE_FOLDER,
    DEED_OVERWRITE,
    DEED_APPEND,
    DEED_DELETE,
    DEED_RENAME,
    DEED_LINK,
    DEED_CHMOD,
    DEED_UPLOAD,
    DEED_PUSH,
} Deed;

/* The spelling on the wire. For DEED_UNSTATED it is the kind's own verb, such as "read" or "connect". */
const char *deed_name(Deed deed, Kind kind);

/* NULL, a kind's own verb, and a name that only a later release knows, all count as DEED_UNSTATED. */
Deed deed_parse(const char *name);
