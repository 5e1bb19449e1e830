/* execve and execveat. Inside the floor the kernel carries them out; beyond it, the call is restarted on a memfd. */
#pragma once

#include "broker/judge/access.h"

Result handle_execve(const Access *access, Call *call);
Result handle_execveat(const Access *access, Call *call);
