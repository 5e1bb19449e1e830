/* Carries out a plan. The saved data is only read, so an undo that is killed can be run again. */
#pragma once

#include "undo/plan.h"
#include "undo/recorder.h"

/* What it replaces goes to `recorder` first, and is left alone if that fails. A step that fails gets FATE_FAILED. */
void restore(const Changes *changes, GArray *steps, Recorder *recorder);
