/* The files of the unix sockets that the run itself has bound. Any thread may use it. */
#pragma once

#include "policy/rules/facts.h"

typedef struct OwnFiles OwnFiles;

OwnFiles *own_files_new(void);

/* Notes the file that a bind has just made. */
void own_files_add(OwnFiles *own, int directory, const char *name);

/* Who a connect to the pinned file would reach. */
Owner own_files_owner(OwnFiles *own, int pin);
