/* The user's ssh files and keys, as they are at this moment. It takes no word of a file that the run can write. */
#pragma once

#include "broker/judge/asking.h"
#include "broker/judge/ssh_files.h"
#include "secrets/ssh/config.h"
#include "secrets/ssh/known_hosts.h"

typedef struct {
    char *path;
    GBytes *public_half; /* or NULL */
    bool is_configured;  /* ssh tries it without being told to on its command line */
} KeyFile;

typedef struct {
    const Subject *subject;
    Policy *policy;
    SshConfig *config;
    GPtrArray *keys;         /* of KeyFile: those that the configuration names, and then the others in ~/.ssh */
    GPtrArray *public_files; /* paths, which need not exist */
} Inventory;

/* This may wait for the daemon. */
Inventory *inventory_take(const Asker *asker);
void inventory_free(Inventory *inventory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

/* Whether the run can change neither the file nor where its path leads. */
bool inventory_trusts(const Inventory *inventory, const char *path);

/* The same under any policy. */
bool path_is_beyond_run(const Subject *subject, const Policy *policy, const char *path);

KnownHosts *inventory_read_known_hosts(const Inventory *inventory);

/* Tells the judge what each file is. */
void inventory_publish(const Inventory *inventory, SshFiles *files);
