/* A question to the judge about one use of a file, with all that its facts are gathered from. */
#pragma once

#include "broker/call/target.h"
#include "broker/guards/drafts.h"
#include "broker/guards/known.h"
#include "broker/guards/own_secrets.h"
#include "broker/judge/inquiry.h"
#include "broker/judge/protected_inodes.h"
#include "broker/judge/scratch_names.h"
#include "broker/judge/ssh_files.h"
#include "broker/judge/terminals.h"
#include "broker/kernel/floor.h"

/* What the facts are gathered from. For `askfirst why` there is no run, and so no floor, and none of the last three. */
typedef struct {
    const Subject *subject;
    const ProtectedInodes *protected_inodes;
    Terminals *terminals;
    const Floor *floor;
    History *history;
    Known *known;
    ScratchNames *scratch_names;
    Drafts *drafts;
    OwnSecrets *own_secrets;
    SshFiles *ssh_files;
} FactSources;

/* How a call would use a file. */
typedef struct {
    Action action;
    bool is_open; /* it is an open, with these flags: */
    int open_flags;
    mode_t placed_type;         /* for ACTION_PLACE: of what is put there */
    bool is_made;               /* for ACTION_PLACE by mknod, symlink or bind */
    const Target *renamed_from; /* for ACTION_PLACE by a rename that is no exchange */
    const mode_t *new_mode;     /* for ACTION_SET_ATTRIBUTES by chmod */
    const Version *draft;       /* for ACTION_WRITE, where the broker installs this */
} FileUse;

typedef struct {
    Inquiry inquiry;
    const FactSources *sources;
    Call *call;
    const FileUse *use;
    const Target *target;
} FileInquiry;
