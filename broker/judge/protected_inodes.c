#include "broker/judge/protected_inodes.h"

#include "base/path.h"

#include <fcntl.h>

enum { MAX_CHILDREN = 32 };

typedef struct {
    dev_t device;
    ino_t inode;
    Kind kind;
    bool is_ancestor;
} Pin;

struct Pins {
    GArray *all;
};

/* The descriptor is never closed: a freed inode's number would pass to an innocent file. */
static bool pin(Pins *pins, const char *path, Kind kind, bool is_ancestor) {
    AUTO_FD int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return false;
    g_array_append_val(pins->all, ((Pin){st.st_dev, st.st_ino, kind, is_ancestor}));
    fd_steal(&fd);
    return S_ISDIR(st.st_mode);
}

static void pin_with_children(Pins *pins, const Rule *rule) {
    if (!pin(pins, rule->target, rule->kind, false) || rule->kind != KIND_READ)
        return;
    g_autoptr(GDir) directory = g_dir_open(rule->target, 0, NULL);
    const char *name;
    for (int i = 0; directory && i < MAX_CHILDREN && (name = g_dir_read_name(directory)); i++) {
        g_autofree char *child = g_build_filename(rule->target, name, NULL);
        pin(pins, child, rule->kind, false);
    }
}

Pins *pins_new(const Policy *policy) {
    Pins *pins = g_new0(Pins, 1);
    pins->all = g_array_new(FALSE, FALSE, sizeof(Pin));
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect != EFFECT_PROTECT || rule->target[0] != '/' || !g_hash_table_add(seen, g_strdup(rule->target)))
            continue;
        pin_with_children(pins, rule);
        g_autofree char *ancestor = g_strdup(rule->target);
        while (path_go_up(ancestor) && ancestor[1] && g_hash_table_add(seen, g_strconcat(ancestor, "/", NULL)))
            pin(pins, ancestor, KIND_WRITE, true);
    }
    return pins;
}

static bool bars(const Pins *pins, Kind kind, const struct stat *st, bool moved) {
    for (guint i = 0; i < pins->all->len; i++) {
        const Pin *entry = &g_array_index(pins->all, Pin, i);
        if (entry->inode == st->st_ino && entry->device == st->st_dev && (moved || !entry->is_ancestor) &&
            (entry->kind == KIND_READ || entry->kind == kind))
            return true;
    }
    return false;
}

bool pins_bar(const Pins *pins, Kind kind, const Target *target, bool moved) {
    return !target->missing && bars(pins, kind, &target->st, moved);
}

bool pins_bar_ancestor(const Pins *pins, Kind kind, const char *path) {
    g_autofree char *ancestor = g_strdup(path);
    struct stat st;
    while (path_go_up(ancestor) && ancestor[1])
        if (lstat(ancestor, &st) == 0 && bars(pins, kind, &st, false))
            return true;
    return false;
}
