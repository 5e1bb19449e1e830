/* Carries out a plan. No saved data is used up. */
#pragma once

#include "undo/plan.h"
#include "undo/recorder.h"

/*
 * What it replaces goes to `recorder` first, and is left alone if that fails; with `force`, only if it is someone
 * else's work. A step that cannot be carried out gets the action that says why. Afterwards the changes are of use only
 * for their paths and their states from before.
 */
void plan_restore(const Changes *changes, const GPtrArray *steps, Recorder *recorder, bool force);
