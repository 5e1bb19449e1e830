/*
 * Files with a secret's name that the run has written itself, such as a copy of .env.example. Each is the run's own
 * only while it holds what the run left in it, since the user may paste a real key there at any time.
 */
#pragma once

#include "broker/call/version.h"

#include <sys/stat.h>

typedef struct OwnSecrets OwnSecrets;

OwnSecrets *own_secrets_new(void);

/* `fd` is about to be given to the run for writing. Its content is noted when the run closes it. */
void own_secrets_watch(OwnSecrets *secrets, int fd);

/* Notes the present content of a file that the run has put in place. `fd` may be a pin. */
void own_secrets_add(OwnSecrets *secrets, int fd);

bool own_secrets_contain(OwnSecrets *secrets, const struct stat *st, const Version *version);
