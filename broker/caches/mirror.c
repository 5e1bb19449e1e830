#include "broker/caches/mirror.h"

#include "base/disk.h"
#include "base/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define OWN_PREFIX ".askfirst-"

/* Its time is the one that the user's stamp had before the last complete update. */
#define MARK_NAME OWN_PREFIX "mirrored"

enum {
    MAX_DEPTH = 64,
    COPY_CHUNK = 1 << 30,
    SETTLING_SECONDS = 5, /* A tool may still be at work on the change that its stamp shows. */
    MIRROR_RIGHTS = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
                    LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SYM,
};

typedef struct {
    const char *top;
    const Cache *cache;
    const Share *share;
    bool is_readable;
    guint links_removed;
    int error; /* the first one, as a negative errno */
} Mirror;

/* One name in both caches. */
typedef struct {
    int source_folder; /* -1 if the user's cache has none */
    const char *source_name;
    unsigned source_type; /* a DT_* value; DT_UNKNOWN if it is absent */
    int own_folder;
    const char *own_name;
    unsigned own_type;
    const char *source; /* its absolute path in the user's cache */
    const char *inner;  /* its path from the top of either cache */
    int depth;
} Entry;

/* A name that appears or goes meanwhile is the work of a tool, or of another update, and no failure. */
static void check(Mirror *mirror, long result) {
    if (result >= 0 || mirror->error)
        return;
    if (errno != EEXIST && errno != ENOENT && errno != ENOTEMPTY)
        mirror->error = negative_errno(result);
}

static char *temporary_name(void) {
    return g_strdup_printf(OWN_PREFIX "%08x", g_random_int());
}

static unsigned type_of(int folder, const char *name) {
    struct stat st;
    if (fstatat(folder, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return DT_UNKNOWN;
    return IFTODT(st.st_mode);
}

static int open_folder(int parent, const char *name) {
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static TreeStep add_name(G_GNUC_UNUSED const char *relative, const char *name, unsigned type, void *names) {
    g_hash_table_insert(names, g_strdup(name), GUINT_TO_POINTER(type));
    return TREE_SKIP;
}

/* From each name in a folder, which may be -1, to its type. */
static GHashTable *list(int folder) {
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (folder >= 0)
        tree_walk(folder, ".", false, add_name, names);
    return names;
}

/* Files */

static bool is_later(struct timespec one, struct timespec other) {
    if (one.tv_sec != other.tv_sec)
        return one.tv_sec > other.tv_sec;
    return one.tv_nsec > other.tv_nsec;
}

static int fill(int file, int source, const struct stat *like) {
    /* Where the file system can share the blocks, a copy takes no room. */
    bool is_done = source < 0 || ioctl(file, FICLONE, source) == 0;
    ssize_t sent = is_done ? 0 : 1;
    while (sent > 0)
        sent = sendfile(file, source, NULL, COPY_CHUNK);
    if (sent < 0)
        return -1;

    if (fchmod(file, (like->st_mode & S_IRWXU) | S_IRUSR | S_IWUSR) < 0)
        return -1;
    return futimens(file, (struct timespec[]){like->st_atim, like->st_mtim});
}

/* A tool never sees half of the file. With a `source` of -1 it is empty. */
static void put_file(Mirror *mirror, int folder, const char *name, int source, const struct stat *like) {
    g_autofree char *temporary = temporary_name();
    AUTO_FD int file = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    check(mirror, file);
    if (file < 0)
        return;

    int r = fill(file, source, like);
    if (r == 0)
        r = renameat(folder, temporary, folder, name);
    check(mirror, r);
    if (r < 0)
        unlinkat(folder, temporary, 0);
}

/* Of the user's file and the agent's, the one that was changed last holds. */
static bool copy_is_current(const Entry *entry) {
    struct stat source;
    struct stat own;
    if (entry->own_type != DT_REG || fstatat(entry->own_folder, entry->own_name, &own, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    if (fstatat(entry->source_folder, entry->source_name, &source, AT_SYMLINK_NOFOLLOW) < 0)
        return true;
    return !is_later(source.st_mtim, own.st_mtim);
}

static void update_copy(Mirror *mirror, const Entry *entry) {
    if (entry->own_type == DT_DIR || copy_is_current(entry))
        return;

    AUTO_FD int source =
        openat(entry->source_folder, entry->source_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat st;
    if (source < 0 || fstat(source, &st) < 0 || !S_ISREG(st.st_mode))
        return;

    put_file(mirror, entry->own_folder, entry->own_name, source, &st);
}

static void update_link(Mirror *mirror, const Entry *entry) {
    /* A tool may have left an empty folder when it looked for this one. */
    bool was_empty = entry->own_type == DT_DIR && unlinkat(entry->own_folder, entry->own_name, AT_REMOVEDIR) == 0;
    if (entry->own_type == DT_UNKNOWN || was_empty)
        check(mirror, symlinkat(entry->source, entry->own_folder, entry->own_name));
}

/* A tool that found such a link leading nowhere would try to write its download through it. */
static void remove_link(Mirror *mirror, const Entry *entry) {
    char text[PATH_MAX];
    if (path_read_link(entry->own_folder, entry->own_name, text) < 0 || !g_str_equal(text, entry->source))
        return;

    check(mirror, unlinkat(entry->own_folder, entry->own_name, 0));
    mirror->links_removed++;
}

/* Folders */

static void update_entry(Mirror *mirror, const Entry *entry);

static void update_child(Mirror *mirror, const Entry *parent, Entry child) {
    /* Another update may be at work in such a folder. */
    if (g_str_has_prefix(child.own_name, OWN_PREFIX))
        return;

    bool is_at_top = g_str_equal(parent->inner, ".");
    g_autofree char *inner =
        is_at_top ? g_strdup(child.own_name) : g_strconcat(parent->inner, "/", child.own_name, NULL);
    g_autofree char *source = g_strconcat(parent->source, "/", child.own_name, NULL);

    child.inner = inner;
    child.source = source;
    child.source_name = child.own_name;
    child.depth = parent->depth + 1;
    update_entry(mirror, &child);
}

static void update_folder(Mirror *mirror, const Entry *entry) {
    if (entry->depth >= MAX_DEPTH)
        return;
    if (entry->own_type == DT_UNKNOWN)
        check(mirror, mkdirat(entry->own_folder, entry->own_name, 0700));

    AUTO_FD int own = open_folder(entry->own_folder, entry->own_name);
    if (own < 0)
        return;
    AUTO_FD int source = entry->source_type == DT_DIR ? open_folder(entry->source_folder, entry->source_name) : -1;

    g_autoptr(GHashTable) own_names = list(entry->own_type == DT_UNKNOWN ? -1 : own);
    g_autoptr(GHashTable) source_names = list(source);
    Entry child = {.source_folder = source, .own_folder = own};
    GHashTableIter each;
    gpointer name;
    gpointer type;

    g_hash_table_iter_init(&each, source_names);
    while (!mirror->error && g_hash_table_iter_next(&each, &name, &type)) {
        child.own_name = name;
        child.source_type = GPOINTER_TO_UINT(type);
        child.own_type = GPOINTER_TO_UINT(g_hash_table_lookup(own_names, name));
        update_child(mirror, entry, child);
        g_hash_table_remove(own_names, name);
    }

    g_hash_table_iter_init(&each, own_names);
    while (!mirror->error && g_hash_table_iter_next(&each, &name, &type)) {
        child.own_name = name;
        child.source_type = DT_UNKNOWN;
        child.own_type = GPOINTER_TO_UINT(type);
        update_child(mirror, entry, child);
    }
}

static void update_unit(Mirror *mirror, const Entry *entry) {
    guint removed_before = mirror->links_removed;
    update_folder(mirror, entry);
    if (mirror->links_removed == removed_before)
        return;

    tree_remove(entry->own_folder, entry->own_name);
    Entry anew = *entry;
    anew.own_type = DT_UNKNOWN;
    if (entry->source_type == DT_DIR)
        update_folder(mirror, &anew);
}

static void update_once(Mirror *mirror, const Entry *entry) {
    if (entry->source_type != DT_DIR) {
        update_unit(mirror, entry);
        return;
    }
    if (entry->own_type != DT_UNKNOWN)
        return;

    g_autofree char *temporary = temporary_name();
    Entry unfinished = *entry;
    unfinished.own_name = temporary;
    update_folder(mirror, &unfinished);

    if (!mirror->error)
        check(mirror, renameat(entry->own_folder, temporary, entry->own_folder, entry->own_name));
    tree_remove(entry->own_folder, temporary);
}

static void update_entry(Mirror *mirror, const Entry *entry) {
    MirrorWay way = cache_way_of(mirror->cache, entry->inner);
    if (way == MIRROR_SKIP)
        return;

    bool is_gone = entry->source_type == DT_UNKNOWN;
    bool is_folder = entry->source_type == DT_DIR || (is_gone && entry->own_type == DT_DIR);
    if (is_folder && way == MIRROR_UNIT)
        update_unit(mirror, entry);
    else if (is_folder && way == MIRROR_ONCE)
        update_once(mirror, entry);
    else if (is_folder && way != MIRROR_WHOLE)
        update_folder(mirror, entry);
    else if (is_gone)
        remove_link(mirror, entry);
    else if (entry->source_type == DT_REG && way == MIRROR_COPY)
        update_copy(mirror, entry);
    else
        update_link(mirror, entry);
}

/* A whole share */

/* Opens the folder that holds `path`, and makes the way to it unless it is only `looking`. Or -1. */
static int open_parent(Mirror *mirror, int top, const char *path, bool looking) {
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int folder = open_folder(top, ".");
    for (char **name = names; folder >= 0 && name[1]; name++) {
        AUTO_FD int parent = folder;
        if (!looking)
            check(mirror, mkdirat(parent, *name, 0700));
        folder = open_folder(parent, *name);
    }
    return folder;
}

static bool read_stamp(const Mirror *mirror, struct stat *stamp) {
    if (!mirror->cache->stamp || !mirror->is_readable)
        return false;

    g_autofree char *path = g_build_filename(mirror->cache->users, mirror->cache->stamp, NULL);
    return stat(path, stamp) == 0;
}

static bool mark_equals(int own, const struct stat *stamp) {
    struct stat mark;
    if (fstatat(own, MARK_NAME, &mark, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    return !is_later(mark.st_mtim, stamp->st_mtim) && !is_later(stamp->st_mtim, mark.st_mtim);
}

/* The mark lies inside the share, so that it goes when the tool clears its cache. */
static void update_unless_marked(Mirror *mirror, const Entry *entry) {
    struct stat stamp;
    bool has_stamp = read_stamp(mirror, &stamp);
    bool has_settled = has_stamp && stamp.st_mtime + SETTLING_SECONDS < g_get_real_time() / G_USEC_PER_SEC;

    AUTO_FD int before = open_folder(entry->own_folder, entry->own_name);
    if (before >= 0 && has_stamp && mark_equals(before, &stamp))
        return;
    if (before >= 0)
        unlinkat(before, MARK_NAME, 0);

    update_entry(mirror, entry);

    AUTO_FD int after = open_folder(entry->own_folder, entry->own_name);
    if (after >= 0 && has_settled && !mirror->error)
        put_file(mirror, after, MARK_NAME, -1, &stamp);
}

static void update_share(Mirror *mirror, int top) {
    const Share *share = mirror->share;
    const char *own_name = mirror->cache->own + strlen(mirror->top) + 1;
    g_autofree char *own_path = g_build_filename(own_name, g_str_equal(share->name, ".") ? NULL : share->name, NULL);
    AUTO_FD int own_folder = open_parent(mirror, top, own_path, !mirror->is_readable);
    if (own_folder < 0)
        return;

    g_autofree char *source_parent = g_path_get_dirname(share->source);
    AUTO_FD int source_folder = mirror->is_readable ? path_pin(AT_FDCWD, source_parent, 0, RESOLVE_NO_SYMLINKS) : -1;
    g_autofree char *source_base = g_path_get_basename(share->source);
    g_autofree char *own_base = g_path_get_basename(own_path);

    Entry entry = {
        .source_folder = source_folder,
        .source_name = source_base,
        .source_type = source_folder >= 0 ? type_of(source_folder, source_base) : DT_UNKNOWN,
        .own_folder = own_folder,
        .own_name = own_base,
        .own_type = type_of(own_folder, own_base),
        .source = share->source,
        .inner = share->name,
    };
    update_unless_marked(mirror, &entry);
}

/* The fence follows the folders, so it also holds for one that a run moves out while it is being filled. */
static int fence_thread(int top) {
    struct landlock_ruleset_attr attributes = {.handled_access_fs = MIRROR_RIGHTS};
    AUTO_FD int ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (ruleset < 0)
        return -errno;

    struct landlock_path_beneath_attr rule = {.allowed_access = MIRROR_RIGHTS, .parent_fd = top};
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        return -errno;

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -errno;
    return negative_errno(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

static gpointer update_in_fence(gpointer data) {
    Mirror *mirror = data;
    AUTO_FD int top = path_pin(AT_FDCWD, mirror->top, O_DIRECTORY, RESOLVE_NO_SYMLINKS);
    mirror->error = top < 0 ? -errno : fence_thread(top);
    if (!mirror->error)
        update_share(mirror, top);
    return NULL;
}

int mirror_update(const char *top, const Cache *cache, const Share *share, bool is_readable) {
    Mirror mirror = {.top = top, .cache = cache, .share = share, .is_readable = is_readable};
    GThread *thread = g_thread_try_new("mirror", update_in_fence, &mirror, NULL);
    if (!thread)
        return -EAGAIN;

    g_thread_join(thread);
    return mirror.error;
}
