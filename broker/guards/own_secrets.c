#include "broker/guards/own_secrets.h"

#include "base/disk.h"
#include "broker/kernel/locks.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdint.h>
#include <sys/inotify.h>

/* Past these, a file counts as a secret, and so asks. */
enum { MAX_WATCHED = 256, MAX_NOTED = 1 << 16 };

typedef struct {
    int watch;
    int pin;
    dev_t device;
    ino_t inode;
} Watched;

/* tables_lock guards all of it. */
struct OwnSecrets {
    int inotify;       /* -1 until it is needed */
    GArray *watched;   /* the files that the run has open */
    GHashTable *noted; /* "DEVICE INODE HASH" */
};

OwnSecrets *own_secrets_new(void) {
    OwnSecrets *secrets = g_new0(OwnSecrets, 1);
    secrets->inotify = -1;
    secrets->watched = g_array_new(FALSE, FALSE, sizeof(Watched));
    secrets->noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return secrets;
}

static char *key_of(const struct stat *st, const Version *version) {
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, version->content);
    return g_strdup_printf("%ju %ju %s", (uintmax_t)st->st_dev, (uintmax_t)st->st_ino, hash);
}

/* NULL if the file cannot be read. */
static char *key_of_file(int fd) {
    struct stat st;
    g_auto(Version) version = version_of_fd(fd);
    if (!version.content || fstat(fd, &st) < 0)
        return NULL;
    return key_of(&st, &version);
}

/* Takes `key`, which may be NULL. */
static void add_key(OwnSecrets *secrets, char *key) {
    if (key && g_hash_table_size(secrets->noted) < MAX_NOTED)
        g_hash_table_add(secrets->noted, key);
    else
        g_free(key);
}

void own_secrets_add(OwnSecrets *secrets, int fd) {
    char *key = key_of_file(fd);
    HOLD_LOCK(&tables_lock);
    add_key(secrets, key);
}

/* The file is read under the lock, so that no other thread finds it neither open nor noted. */
static void note_closed(OwnSecrets *secrets, int watch) {
    for (guint end = secrets->watched->len; end > 0; end--) {
        Watched *watched = &g_array_index(secrets->watched, Watched, end - 1);
        if (watched->watch != watch)
            continue;

        add_key(secrets, key_of_file(watched->pin));
        fd_clear(&watched->pin);
        g_array_remove_index_fast(secrets->watched, end - 1);
    }
}

/* A watch on a file gives events with no name, which all have one size. */
static void read_events(OwnSecrets *secrets) {
    struct inotify_event event;
    while (secrets->inotify >= 0 && read(secrets->inotify, &event, sizeof event) == sizeof event)
        note_closed(secrets, event.wd);
}

static gboolean on_events(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer secrets) {
    HOLD_LOCK(&tables_lock);
    read_events(secrets);
    return G_SOURCE_CONTINUE;
}

static bool start_listening(OwnSecrets *secrets) {
    if (secrets->inotify >= 0)
        return true;

    secrets->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (secrets->inotify < 0)
        return false;

    g_unix_fd_add(secrets->inotify, G_IO_IN, on_events, secrets);
    return true;
}

void own_secrets_watch(OwnSecrets *secrets, int fd) {
    struct stat st;
    AUTO_FD int pin = open(path_of_fd(fd).text, O_PATH | O_CLOEXEC);
    if (pin < 0 || fstat(pin, &st) < 0)
        return;

    HOLD_LOCK(&tables_lock);
    read_events(secrets);
    if (secrets->watched->len >= MAX_WATCHED || !start_listening(secrets))
        return;

    int watch = inotify_add_watch(secrets->inotify, path_of_fd(pin).text, IN_CLOSE_WRITE | IN_ONESHOT);
    if (watch < 0)
        return;

    Watched watched = {watch, fd_steal(&pin), st.st_dev, st.st_ino};
    g_array_append_val(secrets->watched, watched);
}

bool own_secrets_contain(OwnSecrets *secrets, const struct stat *st, const Version *version) {
    g_autofree char *key = key_of(st, version);
    HOLD_LOCK(&tables_lock);
    read_events(secrets);

    for (guint i = 0; i < secrets->watched->len; i++) {
        const Watched *watched = &g_array_index(secrets->watched, Watched, i);
        if (watched->device == st->st_dev && watched->inode == st->st_ino)
            return true;
    }
    return g_hash_table_contains(secrets->noted, key);
}
