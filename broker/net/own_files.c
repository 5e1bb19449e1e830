#include "broker/net/own_files.h"

#include "broker/judge/scratch_names.h"
#include "broker/kernel/locks.h"
#include "broker/net/endpoint.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A file that there is no room to note counts as somebody else's, and so asks. */
enum { MAX_IDENTITIES = 65536, MAX_PINS = 256 };

/*
 * A new file may get a removed one's inode number, so a file is known by its birth time too. Where the file system
 * keeps none, the file is pinned, which keeps its number from being used again. tables_lock guards both tables.
 */
struct OwnFiles {
    GHashTable *identities;
    GArray *pins;
};

typedef struct {
    int fd;
    dev_t device;
    ino_t inode;
} PinnedFile;

OwnFiles *own_files_new(void) {
    OwnFiles *own = g_new0(OwnFiles, 1);
    own->identities = g_hash_table_new(g_str_hash, g_str_equal);
    own->pins = g_array_new(FALSE, FALSE, sizeof(PinnedFile));
    return own;
}

static bool was_removed(const PinnedFile *file) {
    struct stat st;
    return fstat(file->fd, &st) < 0 || st.st_nlink == 0;
}

/* The caller holds the lock. */
static void forget_removed_files(OwnFiles *own) {
    for (int i = (int)own->pins->len - 1; i >= 0; i--) {
        const PinnedFile *file = &g_array_index(own->pins, PinnedFile, i);
        if (!was_removed(file))
            continue;

        close(file->fd);
        g_array_remove_index_fast(own->pins, i);
    }
}

static void add_pin(OwnFiles *own, int directory, const char *name) {
    AUTO_FD int fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return;

    HOLD_LOCK(&tables_lock);
    forget_removed_files(own);
    if (own->pins->len == MAX_PINS)
        return;

    PinnedFile file = {fd_steal(&fd), st.st_dev, st.st_ino};
    g_array_append_val(own->pins, file);
}

void own_files_add(OwnFiles *own, int directory, const char *name) {
    g_autofree char *identity = file_identity(directory, name);
    if (!identity) {
        add_pin(own, directory, name);
        return;
    }

    HOLD_LOCK(&tables_lock);
    if (g_hash_table_size(own->identities) < MAX_IDENTITIES)
        g_hash_table_add(own->identities, g_steal_pointer(&identity));
}

static bool has_pin(OwnFiles *own, int pin) {
    struct stat st;
    if (fstat(pin, &st) < 0)
        return false;

    HOLD_LOCK(&tables_lock);
    for (guint i = 0; i < own->pins->len; i++) {
        const PinnedFile *file = &g_array_index(own->pins, PinnedFile, i);
        if (file->device == st.st_dev && file->inode == st.st_ino)
            return true;
    }
    return false;
}

static bool has_file(OwnFiles *own, int pin) {
    g_autofree char *identity = file_identity(pin, "");
    if (!identity)
        return has_pin(own, pin);

    HOLD_LOCK(&tables_lock);
    return g_hash_table_contains(own->identities, identity);
}

Owner own_files_owner(OwnFiles *own, int pin) {
    if (has_file(own, pin))
        return OWNER_RUN;

    /* A server never sees a datagram socket's connect, and only a file with no server refuses it. */
    Endpoint file = endpoint_of_pin(pin);
    AUTO_FD int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (connect(probe, &file.any, file.length) < 0 && errno == ECONNREFUSED)
        return OWNER_NOBODY;
    return OWNER_OTHER;
}
