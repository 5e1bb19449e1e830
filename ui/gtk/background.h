/* Work that may take long goes to another thread, so that the window never waits for the disk or the daemon. */
#pragma once

#include "base/base.h"

typedef void (*JobFunc)(gpointer job);

/* Calls `work` on another thread, and then `finish` from the main loop. */
void background_run(JobFunc work, JobFunc finish, gpointer job);

/* Loads one thing again and again, and never twice at once. Its owner fills in the first three members. */
typedef struct {
    gpointer (*prepare)(void); /* makes the job from what is wanted now, or returns NULL if nothing is */
    JobFunc work;
    JobFunc finish; /* shows the result, and frees the job */

    gpointer job; /* the one under way, or NULL */
    bool is_wanted_again;
    guint timer;
} Loader;

/* For what the user did: loads now, or as soon as the load that is under way has finished. */
void loader_start(Loader *loader);

/* For news from the daemon, which may never stop coming: one load does for all of the next half second. */
void loader_start_soon(Loader *loader);
