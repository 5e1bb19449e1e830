#include "ui/unseal/key_file.h"

#include "base/places.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZE = 1024 };

/* The file may be a pipe from a password manager. */
static bool read_start(const char *path, char text[static MAX_SIZE + 1], GError **error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(error, "cannot read the key %s", path);

    text[fread(text, 1, MAX_SIZE, file)] = '\0';
    bool is_read = !ferror(file) || fail_errno(error, "cannot read the key %s", path);
    fclose(file);
    return is_read;
}

PrivateKey *key_file_read(const char *path, GError **error) {
    char text[MAX_SIZE + 1];
    if (!read_start(path, text, error))
        return NULL;

    PrivateKey *key = private_key_parse(text_after_mark(text));
    if (!key)
        (void)fail(error, "%s is not a key that askfirst log --encrypt made", path);
    return key;
}

static bool write_durably(int fd, const char *path, const PrivateKey *key) {
    g_autofree char *text = private_key_format(key);
    if (dprintf(fd, "%s\n", text) < 0)
        return false;
    if (fsync(fd) < 0)
        return false;

    g_autofree char *folder_path = g_path_get_dirname(path);
    AUTO_FD int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    return fsync(folder) == 0;
}

bool key_file_create(const char *path, const PrivateKey *key, GError **error) {
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot create the key %s", path);
    if (write_durably(fd, path, key))
        return true;

    (void)fail_errno(error, "cannot write the key %s", path);
    unlink(path);
    return false;
}

bool key_file_protect(const char *path, GError **error) {
    /* A pipe has no place that a run could go to. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;

    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return fail_errno(error, "cannot find the key %s", path);

    g_autofree char *links = places_log_keys();
    if (g_mkdir_with_parents(links, 0700) < 0)
        return fail_errno(error, "cannot create %s", links);

    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, real, -1);
    g_autofree char *link = g_build_filename(links, name, NULL);
    if (symlink(real, link) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create %s", link);
    return true;
}
