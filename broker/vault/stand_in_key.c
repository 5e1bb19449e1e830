#include "broker/vault/stand_in_key.h"

#include "base/disk.h"
#include "base/places.h"
#include "base/tree.h"
#include "protocol/wording/words.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

/* The name holds the format's version. The file is the key's bytes and no more. */
#define KEY_FILE "stand-in-key.1"

enum { KEY_SIZE = 32 };

static GBytes *read_key(const char *path) {
    g_autoptr(GBytes) key = tree_read_file(AT_FDCWD, path, O_NOFOLLOW, KEY_SIZE);
    return key && g_bytes_get_size(key) == KEY_SIZE ? g_steal_pointer(&key) : NULL;
}

/* Of two runs that start at once, only one's link succeeds, and both then read that key. */
static void store_key(const char *path, const char *bytes) {
    g_autofree char *temporary = g_strdup_printf("%s.%d", path, gettid());
    if (!g_file_set_contents_full(temporary, bytes, KEY_SIZE, G_FILE_SET_CONTENTS_DURABLE, S_IRUSR | S_IWUSR, NULL))
        return;

    if (link(temporary, path) < 0 && errno != EEXIST)
        words_say("cannot write %s: %s", path, g_strerror(errno));
    unlink(temporary);
}

GBytes *stand_in_key_load(void) {
    g_autofree char *folder = places_state_dir();
    g_autofree char *path = g_build_filename(folder, KEY_FILE, NULL);
    GBytes *key = read_key(path);
    if (key)
        return key;

    char bytes[KEY_SIZE];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("cannot get random bytes: %s", g_strerror(errno));

    g_mkdir_with_parents(folder, S_IRWXU);
    store_key(path, bytes);
    key = read_key(path);
    if (key)
        return key;

    words_say("stand-ins will differ in the next run, since %s is damaged or cannot be written; remove it", path);
    return g_bytes_new(bytes, sizeof bytes);
}
