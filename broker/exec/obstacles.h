/* Programs that cannot do their work inside a run, whatever is granted. */
#pragma once

#include "broker/call/target.h"
#include "broker/exec/program.h"

/* Tells the user if this is such a program. Returns the errno of an exec that is better not made at all, or else 0. */
int obstacles_check(const Target *file, const Program *program);
