/*
 * Lets a run log in over ssh and sign commits with the user's keys, which it never holds. At launch this makes one
 * socket. It reads no file and starts no thread or process until the run uses ssh or signs.
 */
#pragma once

#include "broker/vault/plan.h"

typedef struct Keys Keys;

/* Makes the run's agent socket, and points the command's environment at it. */
Keys *keys_new(const SecretsPlan *plan, SshFiles *files);

/* The socket's file, or NULL if it could not be made. */
const char *keys_socket_path(const Keys *keys);

/* If the program is ssh, this finds the files that it is about to read. */
void keys_before_exec(Keys *keys, const char *program);
