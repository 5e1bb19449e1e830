#include "broker/judge/protected_inodes.h"

#include "base/path.h"

#include <fcntl.h>

/* Each takes a descriptor. askfirst's own folders have a handful. */
enum { MAX_CHILDREN = 1024 };

typedef struct {
    dev_t device;
    ino_t inode;
    Protection protection; /* PROTECTION_NONE for an ancestor */
    int pin;
} Inode;

struct ProtectedInodes {
    GArray *all;
};

/* What the broker cannot reach, the run cannot either. */
static bool is_out_of_reach(int cause) {
    return cause == ENOENT || cause == ENOTDIR || cause == EACCES || cause == ELOOP || cause == ENAMETOOLONG;
}

/* `*st` is left as it is if nothing is there. */
static bool add_inode(ProtectedInodes *inodes, const char *path, Protection protection, struct stat *st,
                      GError **error) {
    AUTO_FD int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && is_out_of_reach(errno))
        return true;
    if (fd < 0 || fstat(fd, st) < 0)
        return fail_errno(error, "cannot protect %s from the run", path);

    /* The descriptor stays open, since the number of a freed inode would pass to an innocent file. */
    Inode inode = {st->st_dev, st->st_ino, protection, fd_steal(&fd)};
    g_array_append_val(inodes->all, inode);
    return true;
}

/* A hard link to the database or to a socket would not lie below the folder that holds it. */
static bool add_children(ProtectedInodes *inodes, const char *path, GError **error) {
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    if (!directory && is_out_of_reach(errno))
        return true;
    if (!directory)
        return fail_errno(error, "cannot protect %s from the run", path);

    for (int count = 0; count <= MAX_CHILDREN; count++) {
        const char *name = g_dir_read_name(directory);
        if (!name)
            return true;

        g_autofree char *child = g_build_filename(path, name, NULL);
        if (!add_inode(inodes, child, PROTECTION_EVERYTHING, &(struct stat){0}, error))
            return false;
    }
    return fail(error, "cannot protect %s from the run: it holds more than %d names; move some into a folder there",
                path, MAX_CHILDREN);
}

static bool add_ancestors(ProtectedInodes *inodes, const char *path, GHashTable *seen, GError **error) {
    g_autofree char *ancestor = g_strdup(path);
    while (path_go_up(ancestor) && !g_str_equal(ancestor, "/")) {
        bool is_new = g_hash_table_add(seen, g_strdup(ancestor));
        if (!is_new)
            return true;
        if (!add_inode(inodes, ancestor, PROTECTION_NONE, &(struct stat){0}, error))
            return false;
    }
    return true;
}

static bool add_rule(ProtectedInodes *inodes, const Rule *rule, GError **error) {
    Protection protection = rule->kind == KIND_READ ? PROTECTION_EVERYTHING : PROTECTION_WRITING;
    struct stat st = {0};
    if (!add_inode(inodes, rule->target, protection, &st, error))
        return false;

    if (protection == PROTECTION_EVERYTHING && S_ISDIR(st.st_mode))
        return add_children(inodes, rule->target, error);
    return true;
}

void protected_inodes_free(ProtectedInodes *inodes) {
    for (guint i = 0; i < inodes->all->len; i++)
        close(g_array_index(inodes->all, Inode, i).pin);

    g_array_unref(inodes->all);
    g_free(inodes);
}

ProtectedInodes *protected_inodes_new(const Policy *policy, GError **error) {
    ProtectedInodes *inodes = g_new0(ProtectedInodes, 1);
    inodes->all = g_array_new(FALSE, FALSE, sizeof(Inode));

    g_autoptr(GPtrArray) rules = policy_rules(policy);
    g_autoptr(GHashTable) seen_targets = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen_ancestors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect != EFFECT_PROTECT || rule->target[0] != '/')
            continue;
        if (!g_hash_table_add(seen_targets, rule->target))
            continue;

        if (!add_rule(inodes, rule, error) || !add_ancestors(inodes, rule->target, seen_ancestors, error)) {
            protected_inodes_free(inodes);
            return NULL;
        }
    }
    return inodes;
}

static bool is_same(const Inode *inode, const struct stat *st) {
    return inode->inode == st->st_ino && inode->device == st->st_dev;
}

Protection protected_inodes_find(const ProtectedInodes *inodes, const struct stat *st) {
    Protection strongest = PROTECTION_NONE;
    for (guint i = 0; i < inodes->all->len; i++) {
        const Inode *inode = &g_array_index(inodes->all, Inode, i);
        if (is_same(inode, st))
            strongest = MAX(strongest, inode->protection);
    }
    return strongest;
}

Protection protected_inodes_find_above(const ProtectedInodes *inodes, const char *path) {
    Protection strongest = PROTECTION_NONE;
    g_autofree char *ancestor = g_strdup(path);
    while (path_go_up(ancestor) && !g_str_equal(ancestor, "/")) {
        struct stat st;
        if (lstat(ancestor, &st) < 0)
            continue;

        Protection protection = protected_inodes_find(inodes, &st);
        strongest = MAX(strongest, protection);
    }
    return strongest;
}

bool protected_inodes_has_ancestor(const ProtectedInodes *inodes, const struct stat *st) {
    for (guint i = 0; i < inodes->all->len; i++) {
        const Inode *inode = &g_array_index(inodes->all, Inode, i);
        if (inode->protection == PROTECTION_NONE && is_same(inode, st))
            return true;
    }
    return false;
}
