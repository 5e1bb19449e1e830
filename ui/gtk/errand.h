/* Has the askfirst command do something for the window, so that both check and refuse the very same things. */
#pragma once

#include "base/base.h"

/* Its texts are safe to show. */
typedef struct {
    bool has_succeeded;
    GStrv output;    /* the lines of its standard output */
    bool is_cut;     /* The output had more than a window should show. */
    char *complaint; /* its standard error, or why it could not be started; may be empty */
} ErrandResult;

/* The result lasts only for the call. */
typedef void (*ErrandDone)(const ErrandResult *result, gpointer data);

/* Runs askfirst with these arguments, and later calls `done` from the main loop. */
void errand_start(const char *const *arguments, ErrandDone done, gpointer data);
