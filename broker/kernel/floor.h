/* The run's Landlock ruleset: what the kernel allows with nobody asked. It never holds more than the policy allows. */
#pragma once

#include "broker/broker.h"

typedef struct Floor Floor;

/*
 * Takes what can be read and executed from the setup's rules and from `programs`, and write access from `writable`
 * alone. `policy` is the setup's with the grants; a tree that it bars in part is left out, or seals the run.
 */
Floor *floor_new(const Broker *broker, const Policy *policy, char *const *programs, char *const *writable,
                 GError **error);

/* Lets the calling thread of the broker make sockets only below `directory`, for the rest of its life. */
int floor_fence_thread(int directory);

int floor_ruleset(const Floor *floor);

/* The LACKS_* set that selects the run's filter. */
unsigned floor_lacks(const Floor *floor);

/* The trees that can be read, or at least listed, without the broker. The array is new; its strings are not. */
const char **floor_open_trees(const Floor *floor);

bool floor_reads(const Floor *floor, const char *path);
bool floor_writes(const Floor *floor, const char *path);
bool floor_executes(const Floor *floor, const char *path);

/* Whether an open for reading may be left to the kernel, and would succeed there. */
bool floor_opens(const Floor *floor, const char *path);

/* Whether moving `path` would move a writable tree, whose rule would follow it. */
bool floor_is_anchored(const Floor *floor, const char *path);

bool floor_has_device(dev_t device);
