/*
 * Keeps stand-ins from replacing real values on the disk. The judge has allowed each of these changes; what is left is
 * to put the real values back into what the run has made of a masked view.
 */
#pragma once

#include "broker/fs/files.h"

/*
 * Takes `file`, which is open for writing and was not truncated. Returns a draft for the caller to write in its place,
 * or a negative errno. `flags` are the caller's.
 */
int secret_write_open(const Files *files, const Call *call, const Judged *judged, int file, int flags);

/* Writes such a draft to its file, once the run has closed it. */
void secret_write_finish(const Files *files, const Draft *draft);

/*
 * Before the file `from` gets the name `to`. Returns -EACCES if that is refused. Otherwise returns 0, and sets `real`
 * if the file has stand-ins: to what has to go there in its place.
 */
int secret_write_check_arrival(const Files *files, const Judged *from, const Judged *to, Version *real);
