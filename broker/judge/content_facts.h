/* The facts that take a look inside a guarded file, or at what a call would put there. */
#pragma once

#include "broker/judge/file_inquiry.h"

/* Content that was read stays in the call's pass, since only those bytes may be installed or shown. */
Content content_facts_content(const FileInquiry *file);

/* This one needs no call. */
Secrecy content_facts_secrecy(const FileInquiry *file);

/* Nor does this. It is cheap, and so is found for every file. */
Maskable content_facts_maskable(const FileInquiry *file, const Policy *policy);
