/* Turns the log's encryption on and off. Each says on standard output what holds from now on. */
#pragma once

#include "base/base.h"

/* The private key goes to the keyring if `key_file` is NULL. A file that already holds a key gives that one. */
bool log_start_encrypting(const char *key_file, GError **error);

bool log_stop_encrypting(GError **error);
