/* Serves the masked views of secret files, and remembers what is needed to take stand-ins out of a write again. */
#pragma once

#include "broker/fs/files.h"
#include "broker/vault/vault.h"

Masks *masks_new(Vault *vault);

/* A descriptor of the file's view, which nothing can change, for an open with these flags; or a negative errno. */
int masks_open(Masks *masks, const Call *call, const Judged *file, int flags);

/*
 * Comes before an allowed call changes, moves or removes a file. If that holds secrets, they are remembered for its
 * path. Nothing else is ever put in a stand-in's place, so a write gives the run no value that it could not have read.
 */
void masks_before_change(Masks *masks, const Call *call, const Judged *file);

/* Whether secrets are remembered for the path. What is written there then has to go through masks_unmask(). */
bool masks_remember(Masks *masks, const char *path);

/* `written` with the real values for its stand-ins. NULL if it is refused, and the user has then been told why. */
GBytes *masks_unmask(Masks *masks, const char *path, GBytes *written);

/* What the path last held when it had secrets, or NULL. */
GBytes *masks_last_content(Masks *masks, const char *path);
