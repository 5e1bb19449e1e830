/* One of the log's private keys in a file of its own. */
#pragma once

#include "protocol/seal.h"

PrivateKey *key_file_read(const char *path, GError **error);

/* The file is on the disk when this returns, and only the user can read it. It fails if the name is taken. */
bool key_file_create(const char *path, const PrivateKey *key, GError **error);

/* Puts the file out of the reach of runs that start from now on. */
bool key_file_protect(const char *path, GError **error);
