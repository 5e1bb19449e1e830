/*
 * The environment that askfirstd is started with. It outlives the command that happens to start it, and passes its
 * environment on to every prompt, so it must not inherit that command's secrets.
 */
#pragma once

#include "base/base.h"

GStrv daemon_environment(void);
