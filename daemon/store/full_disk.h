/*
 * Lets the database be opened on a full disk, where the user needs it to list and stop runs. Even to read, SQLite has
 * to create two files beside it: an empty write-ahead log, and an index of some blocks.
 */
#pragma once

#include "base/base.h"

/* While there is room: keeps an empty file that can become the write-ahead log when no inode is left. */
void full_disk_prepare(const char *database);

/*
 * For a database that could not be opened. If its disk is full, this has SQLite keep the index in memory from now on,
 * and returns true. Other programs cannot open the database then, for as long as this process has it open.
 */
bool full_disk_make_do(const char *database);
