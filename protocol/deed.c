#include "protocol/deed.h"

static const char *const deed_names[] = {
    [DEED_CREATE] = "create", [DEED_MAKE_FOLDER] = "mkdir", [DEED_OVERWRITE] = "overwrite", [DEED_APPEND] = "append",
    [DEED_DELETE] = "delete", [DEED_RENAME] = "rename",     [DEED_LINK] = "link",           [DEED_CHMOD] = "chmod",
    [DEED_UPLOAD] = "upload", [DEED_PUSH] = "push",
};

static const char *const verbs_of_kinds[] = {
    [KIND_READ] = "read",        [KIND_WRITE] = "change",   [KIND_EXEC] = "run",   [KIND_NET] = "connect",
    [KIND_LISTEN] = "listen",    [KIND_SOCKET] = "connect", [KIND_DEVICE] = "use", [KIND_MASK] = "read",
    [KIND_SECRET_READ] = "read", [KIND_SECRET] = "change",  [KIND_SSH] = "login",  [KIND_SIGN] = "sign",
    [KIND_URL] = "open",
};

const char *deed_name(Deed deed, Kind kind) {
    if (deed == DEED_UNSTATED)
        return verbs_of_kinds[kind];
    return deed_names[deed];
}

Deed deed_parse(const char *name) {
    for (Deed deed = DEED_CREATE; deed < G_N_ELEMENTS(deed_names); deed++)
        if (g_strcmp0(deed_names[deed], name) == 0)
            return deed;
    return DEED_UNSTATED;
}
