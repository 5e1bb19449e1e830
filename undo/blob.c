#include "undo/blob.h"

#include "undo/file_content.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

BlobName blob_name(guint64 blob) {
    BlobName name;
    snprintf(name.text, sizeof name.text, "%" G_GUINT64_FORMAT, blob);
    return name;
}

bool blob_exists(int folder, guint64 blob) {
    return faccessat(folder, blob_name(blob).text, F_OK, 0) == 0;
}

int blob_open(int folder, guint64 blob) {
    return file_content_open(folder, blob_name(blob).text);
}

int blob_link(int folder, guint64 blob, int directory, const char *name) {
    return negative_errno(linkat(directory, name, folder, blob_name(blob).text, 0));
}

static int write_and_rename(int folder, guint64 blob, int from, const char *temporary) {
    AUTO_FD int to = negative_errno(openat(folder, temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    if (to < 0)
        return to;

    int r = file_content_copy(from, to);
    if (r < 0)
        return r;

    /* A thread of the broker has the umask of whichever process it served last. */
    r = negative_errno(fchmod(to, 0600));
    if (r < 0)
        return r;

    return negative_errno(renameat(folder, temporary, folder, blob_name(blob).text));
}

int blob_copy(int folder, guint64 blob, int from, const char *temporary) {
    int r = write_and_rename(folder, blob, from, temporary);
    if (r < 0)
        unlinkat(folder, temporary, 0);
    return r;
}

void blob_remove(int folder, guint64 blob) {
    unlinkat(folder, blob_name(blob).text, 0);
}
