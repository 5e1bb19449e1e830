/* Starts the command under the floor and the filter. If any step fails, the command does not start. */
#pragma once

#include "broker/broker.h"

#include <signal.h>
#include <sys/resource.h>

/* What the broker changes about its own process, and the command must find as it was. */
typedef struct {
    sigset_t mask, ignored;
    struct rlimit files;
    gint64 label; /* see RunInfo */
} Inheritance;

typedef struct {
    pid_t pid;
    int report; /* where the child says why its exec failed */
} Child;

/* Prepares the broker's process. It must come before any thread or descriptor is made. */
void launch_prepare(Inheritance *inheritance);

/* Sets the broker's listener. The child's exec waits until a worker answers it. */
bool launch(Broker *broker, const Inheritance *inheritance, const char *program, char **environment, Child *child,
            GError **error);

/* Once the child has ended: the errno of its exec, or 0 if that succeeded. */
int launch_exec_error(const Child *child);
