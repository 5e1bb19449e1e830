/*
 * A file can linger after it has lost a name: under a hard link in the user's package store, or in undo's. The run may
 * still hold a descriptor of it, and can open it again through that. Landlock and the judge then go by the folder that
 * it was deleted from, wherever that has moved since. The same holds for the folder in which a draft was made on the
 * disk. So the broker notes those folders and files.
 */
#pragma once

#include "base/base.h"

#include <sys/stat.h>

/* Comes before a file that will linger loses this name. */
void lingering_note_name(const char *path);

/* Comes before a folder is renamed. */
void lingering_note_move(const char *from, const char *to);

/* Whether such a name may have been in this folder, or below it. */
bool lingering_may_be_in(const char *folder);

/* Comes before a file of the user's package store loses a name in the project. */
void lingering_note_store_file(const struct stat *file);

bool lingering_is_store_file(const struct stat *file);
