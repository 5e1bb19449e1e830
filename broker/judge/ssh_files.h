/* What each of the user's ssh files is. It knows of none until the run has used ssh. Any thread may use it. */
#pragma once

#include "broker/call/call.h"

typedef struct SshFiles SshFiles;

SshFiles *ssh_files_new(void);

/* Both tables are taken over, and have canonical paths as keys. A private key's value is its public half, or "". */
void ssh_files_replace(SshFiles *files, GHashTable *public_files, GHashTable *private_keys);

/* For a call that reads the path. `files` may be NULL. */
SshFile ssh_files_find(SshFiles *files, const Call *call, const char *path);

/* A file with the public half of the private key at `path`, or a negative errno. */
int ssh_files_open_public_half(SshFiles *files, const char *path);

/* Whether the path is that of one of OpenSSH's programs that can use a key through an agent. */
bool ssh_files_is_client(const char *program);
