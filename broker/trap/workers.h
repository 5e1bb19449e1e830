/* The threads that receive paused calls. One is always free to receive, so a call that blocks holds up no other. */
#pragma once

#include "broker/trap/dispatch.h"

/* Both arguments have to last as long as the process. */
bool workers_start(const Listener *listener, const Dispatcher *dispatcher, GError **error);
