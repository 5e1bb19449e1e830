/* What a run says on standard error as it ends. It says nothing if nothing was denied. */
#pragma once

#include "broker/broker.h"

/* `unsaved` counts the changes that undo cannot take back. */
void summary_print(const Broker *broker, guint unsaved, const char *first_unsaved);
