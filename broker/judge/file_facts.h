/* Gathers the facts about a file that a call would use. It decides nothing. */
#pragma once

#include "broker/call/target.h"
#include "broker/judge/inquiry.h"
#include "broker/judge/protected_inodes.h"
#include "broker/judge/scratch_names.h"
#include "broker/judge/terminals.h"
#include "broker/kernel/floor.h"

/* What the facts are gathered from. For `askfirst why` there is no run, and so no floor and no scratch names. */
typedef struct {
    const Subject *subject;
    const ProtectedInodes *protected_inodes;
    Terminals *terminals;
    const Floor *floor;
    ScratchNames *scratch_names;
} FactSources;

/* How a call would use a file. */
typedef struct {
    Action action;
    bool is_open; /* it is an open, with these flags: */
    int open_flags;
    mode_t placed_type;         /* for ACTION_PLACE: of what is put there */
    bool is_made;               /* for ACTION_PLACE by mknod, symlink or bind */
    const Target *renamed_from; /* for ACTION_PLACE by a plain rename */
} FileUse;

typedef struct {
    Inquiry inquiry;
    const FactSources *sources;
    Call *call;
    const FileUse *use;
    const Target *target;
} FileInquiry;

/* The inquiry borrows all its arguments. With no `call`, the caller has to set the owner and the content itself. */
void file_inquiry_init(FileInquiry *file, const FactSources *sources, Call *call, const FileUse *use,
                       const Target *target);

/* For a question about a device that names no node. The facts borrow `target`, which is in its stored form. */
void file_facts_of_device_target(const char *target, Facts *facts);

bool open_flags_read(int flags);
bool open_flags_write(int flags);
