/* Gathers the facts about a file that a call would use. It decides nothing. */
#pragma once

#include "broker/judge/file_inquiry.h"

/* The inquiry borrows all its arguments. With no `call`, the caller has to set the owner and the content itself. */
void file_inquiry_init(FileInquiry *file, const FactSources *sources, Call *call, const FileUse *use,
                       const Target *target);

/* For a question about a device that names no node. The facts borrow `target`, which is in its stored form. */
void file_facts_of_device_target(const char *target, Facts *facts);

bool open_flags_read(int flags);
bool open_flags_write(int flags);
