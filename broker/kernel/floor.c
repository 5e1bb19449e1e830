#include "broker/kernel/floor.h"

#include "base/path.h"
#include "base/places.h"
#include "broker/kernel/kernel.h"
#include "broker/trap/filter.h"
#include "policy/scan/scan.h"

#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

enum {
    FS_TRUNCATE = 1 << 14,
    FS_IOCTL_DEV = 1 << 15,
    FS_RESOLVE_UNIX = 1 << 16,
    FS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    FS_EXECUTE = FS_READ | LANDLOCK_ACCESS_FS_EXECUTE,
    /* Only an open can reach the kernel, so no other right to change a directory is needed. */
    FS_WRITE = FS_EXECUTE | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG | FS_TRUNCATE,
    FS_DEVICE = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE | FS_IOCTL_DEV,
    FS_ON_DIRECTORIES = LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_MAKE_REG,
};

typedef struct {
    char *path;
    guint64 rights;
    dev_t device;
    ino_t inode;
} Tree;

struct Floor {
    int ruleset;
    guint64 handled;
    unsigned lacks;
    GArray *trees;
};

static const struct {
    const char *path;
    unsigned major, minor;
} devices[] = {{"/dev/null", 1, 3},   {"/dev/zero", 1, 5},    {"/dev/full", 1, 7},
               {"/dev/random", 1, 8}, {"/dev/urandom", 1, 9}, {"/dev/tty", 5, 0}};

static bool create_ruleset(Floor *floor, int abi, GError **error) {
    floor->handled = (FS_TRUNCATE - 1) | (abi >= ABI_TRUNCATE ? FS_TRUNCATE : 0) |
                     (abi >= ABI_IOCTL ? FS_IOCTL_DEV : 0) | (abi >= ABI_UNIX ? FS_RESOLVE_UNIX : 0);
    guint64 network = abi >= ABI_UDP ? 0xf : abi >= ABI_TCP ? 0x3 : 0, scopes = abi >= ABI_SCOPES ? 0x3 : 0;
    guint64 attributes[] = {floor->handled, network, scopes};
    floor->lacks = (abi < ABI_TRUNCATE ? LACKS_TRUNCATE : 0) | (abi < ABI_SCOPES ? LACKS_SCOPES : 0) |
                   (abi < ABI_UDP ? LACKS_SEND_FENCE : 0);
    floor->ruleset = (int)syscall(SYS_landlock_create_ruleset, attributes, sizeof attributes, 0);
    return floor->ruleset >= 0 || fail_errno(error, "cannot create a Landlock ruleset");
}

/* A path that is missing, or no longer canonical, is left to the broker. So is a rule that the kernel refuses. */
static bool add_rule(Floor *floor, const char *path, guint64 rights) {
    AUTO_FD int fd = path_pin(AT_FDCWD, path, 0, RESOLVE_NO_SYMLINKS);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || !(rights == FS_DEVICE || S_ISDIR(st.st_mode) || S_ISREG(st.st_mode)))
        return false;
    struct landlock_path_beneath_attr rule = {
        .allowed_access = rights & floor->handled & ~(guint64)(S_ISDIR(st.st_mode) ? 0 : FS_ON_DIRECTORIES),
        .parent_fd = fd,
    };
    if (syscall(SYS_landlock_add_rule, floor->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        return false;
    if (rights != FS_DEVICE)
        g_array_append_val(floor->trees, ((Tree){g_strdup(path), rights, st.st_dev, st.st_ino}));
    return true;
}

static bool overlaps(const char *one, const char *other) {
    return path_within(one, other) || path_within(other, one);
}

static bool allows(const Policy *policy, Kind kind, const char *tree, bool wholly) {
    return policy_decide(policy, &(Query){.kind = kind, .target = tree, .subtree = wholly, .now = g_get_real_time()})
               .verdict == VERDICT_ALLOW;
}

/* Exec needs the floor, so a tree that a run `depends` on stays in it even if the run must then be sealed. */
static void add_readable(Floor *floor, const Policy *policy, const char *tree, Kind kind, bool depends) {
    if (overlaps(tree, "/proc") || overlaps(tree, "/dev") || !allows(policy, KIND_READ, tree, false))
        return;
    bool whole = allows(policy, KIND_READ, tree, true);
    if ((whole || depends) && add_rule(floor, tree, kind == KIND_EXEC ? FS_EXECUTE : FS_READ) && !whole)
        floor->lacks |= LACKS_READ_FENCE | LACKS_LIST_FENCE;
}

Floor *floor_new(const Broker *broker, const Policy *policy, char *const *programs, char *const *writable,
                 GError **error) {
    g_autofree Floor *floor = g_new0(Floor, 1);
    if (!create_ruleset(floor, broker->abi, error))
        return NULL;
    floor->trees = g_array_new(FALSE, FALSE, sizeof(Tree));
    if (broker->options->seal || broker->setup->has_secrets)
        floor->lacks |= LACKS_READ_FENCE | (broker->options->seal ? LACKS_LIST_FENCE : 0);

    g_autoptr(GPtrArray) rules = policy_rules(broker->setup->policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect != EFFECT_ALLOW || rule->is_absent || (rule->kind != KIND_READ && rule->kind != KIND_EXEC))
            continue;
        bool is_system = !rule->deliberate && !overlaps(rule->target, places_home());
        add_readable(floor, policy, rule->target, rule->kind,
                     is_system || g_strcmp0(rule->target, broker->setup->project) == 0);
    }
    for (; *programs; programs++)
        if (scan_is_clean(policy, *programs))
            add_readable(floor, policy, *programs, KIND_EXEC, false);
    for (; *writable; writable++)
        if (allows(policy, KIND_WRITE, *writable, true))
            add_rule(floor, *writable, FS_WRITE);
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        add_rule(floor, devices[i].path, FS_DEVICE);
    return g_steal_pointer(&floor);
}

int floor_fence_thread(int directory) {
    struct landlock_ruleset_attr attributes = {.handled_access_fs = LANDLOCK_ACCESS_FS_MAKE_SOCK};
    struct landlock_path_beneath_attr rule = {.allowed_access = LANDLOCK_ACCESS_FS_MAKE_SOCK, .parent_fd = directory};
    AUTO_FD int ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (ruleset < 0 || syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -errno;
    return negative_errno(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

int floor_ruleset(const Floor *floor) {
    return floor->ruleset;
}

unsigned floor_lacks(const Floor *floor) {
    return floor->lacks;
}

const char **floor_open_trees(const Floor *floor) {
    const char **paths = g_new0(const char *, floor->trees->len + 1);
    for (guint i = 0; !(floor->lacks & LACKS_LIST_FENCE) && i < floor->trees->len; i++)
        paths[i] = g_array_index(floor->trees, Tree, i).path;
    return paths;
}

/* A rule is lost when its file is replaced. */
static bool still_holds(const Tree *tree, const char *path) {
    struct stat st;
    return path_within(path, tree->path) && stat(tree->path, &st) == 0 && st.st_dev == tree->device &&
           st.st_ino == tree->inode;
}

static bool holds(const Tree *tree, const char *path) {
    return path_within(path, tree->path);
}

static bool lies_in(const Tree *tree, const char *path) {
    return path_within(tree->path, path);
}

static bool any_tree(const Floor *floor, guint64 right, bool (*test)(const Tree *, const char *), const char *path) {
    for (guint i = 0; i < floor->trees->len; i++) {
        const Tree *tree = &g_array_index(floor->trees, Tree, i);
        if ((tree->rights & right) && test(tree, path))
            return true;
    }
    return false;
}

bool floor_reads(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_READ_FILE, holds, path);
}

bool floor_writes(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_WRITE_FILE, holds, path);
}

bool floor_executes(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_EXECUTE, still_holds, path);
}

bool floor_opens(const Floor *floor, const char *path) {
    return !(floor->lacks & LACKS_READ_FENCE) && any_tree(floor, LANDLOCK_ACCESS_FS_READ_FILE, still_holds, path);
}

bool floor_is_anchored(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_WRITE_FILE, lies_in, path);
}

bool floor_has_device(dev_t device) {
    for (size_t i = 0; i < G_N_ELEMENTS(devices); i++)
        if (device == makedev(devices[i].major, devices[i].minor))
            return true;
    return false;
}
