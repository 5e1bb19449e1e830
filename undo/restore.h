/* Carries out a plan. No saved data is used up, so an undo that is killed can be run again. */
#pragma once

#include "undo/plan.h"
#include "undo/recorder.h"

/*
 * What it replaces goes to `recorder` first, and is left alone if that fails. A step that cannot be carried out gets
 * the action that says why.
 */
void plan_restore(const Changes *changes, const GPtrArray *steps, Recorder *recorder);
