#include "broker/fs/outside_links.h"

#include "base/tree.h"
#include "broker/kernel/locks.h"

#include <dirent.h>
#include <fcntl.h>

typedef struct {
    dev_t device;
    ino_t inode;
    nlink_t names_elsewhere;
} LinkedFile;

/* A set of LinkedFile. tables_lock guards it. */
static GHashTable *known;

static guint linked_file_hash(gconstpointer data) {
    const LinkedFile *file = data;
    return file->inode;
}

static gboolean linked_file_equal(gconstpointer one, gconstpointer other) {
    const LinkedFile *one_file = one;
    const LinkedFile *other_file = other;
    return one_file->inode == other_file->inode && one_file->device == other_file->device;
}

static GHashTable *new_set(void) {
    return g_hash_table_new_full(linked_file_hash, linked_file_equal, g_free, NULL);
}

static LinkedFile *find(GHashTable *set, const struct stat *st) {
    return set ? g_hash_table_lookup(set, &(LinkedFile){.device = st->st_dev, .inode = st->st_ino}) : NULL;
}

static LinkedFile *add(GHashTable *set, const struct stat *st, nlink_t names_elsewhere) {
    LinkedFile *file = g_new(LinkedFile, 1);
    *file = (LinkedFile){st->st_dev, st->st_ino, names_elsewhere};
    g_hash_table_add(set, file);
    return file;
}

typedef struct {
    int project;
    GHashTable *found;
} Walk;

static TreeStep count_name(const char *relative, const char *name G_GNUC_UNUSED, unsigned type, void *data) {
    const Walk *walk = data;
    struct stat st;
    if (type != DT_REG || fstatat(walk->project, relative + 1, &st, AT_SYMLINK_NOFOLLOW) < 0 || st.st_nlink < 2)
        return TREE_ENTER;

    LinkedFile *file = find(walk->found, &st);
    if (!file)
        file = add(walk->found, &st, st.st_nlink);
    if (file->names_elsewhere > 0)
        file->names_elsewhere--;
    return TREE_ENTER;
}

/* What is known already stands, since the run may have added names since. */
static gboolean keep_if_new(gpointer file, gpointer value G_GNUC_UNUSED, gpointer unused G_GNUC_UNUSED) {
    return !g_hash_table_contains(known, file) && g_hash_table_add(known, file);
}

/* Where a folder is closed to the walk, names that are missing may be in it, so nothing follows from them. */
static void survey(const char *project, const struct stat *asked) {
    AUTO_FD int top = open(project, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autoptr(GHashTable) found = new_set();
    bool is_whole = tree_walk(top, ".", false, count_name, &(Walk){top, found});

    HOLD_LOCK(&tables_lock);
    if (!known)
        known = new_set();
    if (is_whole)
        g_hash_table_foreach_steal(found, keep_if_new, NULL);
    if (!find(known, asked))
        add(known, asked, 0);
}

static bool look_up(const struct stat *st, bool *has_outside_name) {
    HOLD_LOCK(&tables_lock);
    const LinkedFile *file = find(known, st);
    *has_outside_name = file && file->names_elsewhere > 0;
    return file != NULL;
}

bool outside_links_exist(const char *project, const struct stat *file) {
    if (file->st_nlink < 2)
        return false;

    bool has_outside_name;
    if (look_up(file, &has_outside_name))
        return has_outside_name;

    survey(project, file);
    look_up(file, &has_outside_name);
    return has_outside_name;
}

void outside_links_note_own(const struct stat *file) {
    HOLD_LOCK(&tables_lock);
    if (!known)
        known = new_set();
    add(known, file, 0);
}
