/* Opens the log's encrypted entries for whoever shows them, and keeps count of those that it cannot. */
#pragma once

#include "protocol/seal.h"

typedef struct Unsealer Unsealer;

/* It uses the keys in these files. If `key_files` is NULL, it asks the keyring, once for each key that it meets. */
Unsealer *unsealer_new(char *const *key_files, GError **error);
void unsealer_free(Unsealer *unsealer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unsealer, unsealer_free)

/*
 * For a window, which must not wait for a keyring: entries stay shut while their key is looked up on another thread,
 * and the main loop calls `on_found` when it has come. The unsealer must then live as long as the process.
 */
void unsealer_look_up_in_background(Unsealer *unsealer, void (*on_found)(void *unused));

/* ListLog's aa{sv}, with the sealed fields back in their entries. One that stays shut keeps its field "sealed". */
GVariant *unsealer_open_all(Unsealer *unsealer, GVariant *entries);

/* Fails if an entry stayed shut since the last check, and says why the first one did. */
bool unsealer_check(Unsealer *unsealer, GError **error);
