/* Notes in a refusal what the call was about to do to a file, so that its prompt can say so. */
#pragma once

#include "broker/judge/file_inquiry.h"

/* Comes after each check of a call that has a refusal, since a rename's second end says where the first goes. */
void deeds_note(Refusal *refusal, const FileUse *use, const Target *target);
