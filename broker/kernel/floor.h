/* The run's Landlock ruleset: what the kernel allows with nobody asked. It never holds more than the judge allows. */
#pragma once

#include "broker/kernel/lacks.h"
#include "policy/rules/judge.h"

typedef struct Floor Floor;

typedef struct {
    const Subject *subject;
    const Policy *at_launch;  /* without the grants; what it lets be read and executed goes into the floor */
    const Policy *policy;     /* with those that count here; a tree that it restricts is left out, or seals the run */
    const GPtrArray *servers; /* of Server */
    char *const *programs;    /* more trees to execute */
    char *const *writable;    /* the only trees to write */
    bool seal;                /* as the user asked */
    bool has_secrets;         /* in one of the trees that can be read */
    bool has_commands;
} FloorPlan;

Floor *floor_new(const FloorPlan *plan, GError **error);

int floor_ruleset(const Floor *floor);

/* The set of LACKS_* values. */
unsigned floor_lacks(const Floor *floor);

/* The trees that can be read, or at least listed, without the broker. The array is new; its strings are not. */
const char **floor_open_trees(const Floor *floor);

bool floor_reads(const Floor *floor, const char *path);
bool floor_writes(const Floor *floor, const char *path);
bool floor_executes(const Floor *floor, const char *path);

/* Whether an open for reading may be left to the kernel, and would succeed there. */
bool floor_opens(const Floor *floor, const char *path);

/* Whether `path` is or holds a writable tree, whose rule would follow it if it were moved. */
bool floor_writes_below(const Floor *floor, const char *path);

/* Whether a character device is one of those that every run may use, such as /dev/null. */
bool floor_device_is_harmless(dev_t device);

/*
 * A ruleset that takes no access to files away. Whoever enters it can no longer trace a process outside, nor signal one
 * if this kernel has scopes. Returns a descriptor, or a negative errno.
 */
int floor_command_ruleset(void);

/* Lets the calling thread of the broker make sockets only below `directory`, for the rest of its life. */
int floor_fence_thread(int directory);
