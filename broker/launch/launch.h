/* Starts the command under the floor and the filter. If any step fails, the command does not start. */
#pragma once

#include "broker/kernel/floor.h"
#include "broker/launch/streams.h"

#include <signal.h>
#include <sys/resource.h>

/* What the broker changes about its own process, and the command must find as it was. */
typedef struct {
    sigset_t blocked;
    sigset_t ignored;
    struct rlimit files;
} Inheritance;

/* Prepares the broker's process. It must come before any thread or descriptor is made. */
bool launch_prepare(Inheritance *inheritance, GError **error);

/* A label for the run's processes, as RunInfo describes it. */
gint64 launch_choose_label(void);

typedef struct {
    const char *program;
    char **argv;
    char **environment;
    const Inheritance *inheritance;
    const Streams *streams;
    const Floor *floor;
    gint64 label;
} Launch;

typedef struct {
    pid_t pid;
    int listener;
    int reports; /* where the child says why its exec failed */
} Child;

/*
 * The child confines itself between these two, which takes long enough for the broker to do other work. Its exec then
 * waits until a worker answers it, and it dies with the broker.
 */
bool launch_begin(const Launch *launch, Child *child, GError **error);
bool launch_finish(const Launch *launch, Child *child, GError **error);

/* Once the child has ended: the errno of its exec, or 0 if that succeeded. */
int launch_exec_error(const Child *child);
