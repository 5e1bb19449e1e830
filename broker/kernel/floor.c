#include "broker/kernel/floor.h"

#include "base/disk.h"
#include "base/path.h"
#include "broker/kernel/kernel.h"
#include "policy/config/device.h"
#include "policy/config/server.h"
#include "policy/scan/scan.h"

#include <linux/landlock.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

enum {
    /* The rights that the oldest supported ABI has, and those that came later and are missing from older headers */
    FS_OF_MINIMUM_ABI = (1 << 14) - 1,
    FS_TRUNCATE = 1 << 14,
    FS_IOCTL_DEV = 1 << 15,
    FS_RESOLVE_UNIX = 1 << 16,
    NET_TCP = 0x3,
    NET_UDP = 0xc,
    SCOPE_SIGNALS = 0x2,
    SCOPE_SOCKETS_AND_SIGNALS = 0x3,

    FS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    FS_EXECUTE = FS_READ | LANDLOCK_ACCESS_FS_EXECUTE,
    /* Only an open can reach the kernel, so no other right to change a directory is needed. */
    FS_WRITE = FS_EXECUTE | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG | FS_TRUNCATE,
    FS_DEVICE = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | FS_TRUNCATE | FS_IOCTL_DEV,
    FS_ON_DIRECTORIES = LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_MAKE_REG,
};

/* The kernel's struct landlock_ruleset_attr, of which older headers have only the first field. */
typedef struct {
    guint64 handled_fs;
    guint64 handled_net;
    guint64 scoped;
} RulesetAttributes;

typedef struct {
    char *path;
    guint64 rights;
    dev_t device;
    ino_t inode;
    int pin; /* kept for the whole run where the rule needs that; else -1 */
} Tree;

struct Floor {
    int ruleset;
    guint64 handled;
    unsigned lacks;
    GArray *trees;
};

typedef struct {
    const char *path;
    unsigned major;
    unsigned minor;
} Device;

static const Device harmless_devices[] = {
    {"/dev/null", 1, 3},   {"/dev/zero", 1, 5},    {"/dev/full", 1, 7},
    {"/dev/random", 1, 8}, {"/dev/urandom", 1, 9}, {"/dev/tty", 5, 0},
};

/* The ruleset handles every right that this kernel knows. What it does not know, the filter has to trap. */
static bool create_ruleset(Floor *floor, GError **error) {
    int abi = kernel_landlock_abi();
    RulesetAttributes attributes = {.handled_fs = FS_OF_MINIMUM_ABI};

    if (abi >= ABI_TRUNCATE)
        attributes.handled_fs |= FS_TRUNCATE;
    else
        floor->lacks |= LACKS_TRUNCATE;

    if (abi >= ABI_TCP)
        attributes.handled_net |= NET_TCP;
    if (abi >= ABI_IOCTL)
        attributes.handled_fs |= FS_IOCTL_DEV;

    if (abi >= ABI_SCOPES)
        attributes.scoped = SCOPE_SOCKETS_AND_SIGNALS;
    else
        floor->lacks |= LACKS_SCOPES;

    if (abi >= ABI_UNIX)
        attributes.handled_fs |= FS_RESOLVE_UNIX;

    if (abi >= ABI_UDP)
        attributes.handled_net |= NET_UDP;
    else
        floor->lacks |= LACKS_SEND_FENCE;

    floor->handled = attributes.handled_fs;
    floor->ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (floor->ruleset < 0)
        return fail_errno(error, "cannot create a Landlock ruleset");
    return true;
}

static bool add_rule(const Floor *floor, int pin, guint64 rights) {
    struct landlock_path_beneath_attr rule = {.allowed_access = rights & floor->handled, .parent_fd = pin};
    return syscall(SYS_landlock_add_rule, floor->ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

/* One of the *_MAGIC values, or 0. */
static long file_system_of(int pin) {
    struct statfs fs;
    return fstatfs(pin, &fs) < 0 ? 0 : fs.f_type;
}

/* A path that is missing, or no longer canonical, is left to the broker. So is a rule that the kernel refuses. */
static bool add_tree(Floor *floor, const char *path, guint64 rights) {
    AUTO_FD int pin = path_pin(AT_FDCWD, path, 0, RESOLVE_NO_SYMLINKS);
    struct stat st;
    if (pin < 0 || fstat(pin, &st) < 0)
        return false;
    if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
        return false;

    /* eCryptfs opens the encrypted file as well, which lies outside the tree, and Landlock would refuse that. */
    long file_system = file_system_of(pin);
    if (file_system == ECRYPTFS_SUPER_MAGIC)
        return false;

    guint64 fitting = S_ISDIR(st.st_mode) ? rights : rights & ~(guint64)FS_ON_DIRECTORIES;
    if (!add_rule(floor, pin, fitting))
        return false;

    /* 9p, which WSL2 has under /mnt, makes a new inode for a name that nobody holds, and the rule is on the old one. */
    int held = file_system == V9FS_MAGIC ? fd_steal(&pin) : -1;

    Tree tree = {g_strdup(path), rights, st.st_dev, st.st_ino, held};
    g_array_append_val(floor->trees, tree);
    return true;
}

static bool overlaps(const char *one, const char *other) {
    return path_within(one, other) || path_within(other, one);
}

/* `server` is NULL for a command that is none. */
static bool command_may(const FloorPlan *plan, const char *server, Action action, const char *path, Facts facts) {
    facts.now = g_get_real_time();

    Subject command = *plan->subject;
    command.role = ROLE_COMMAND;
    command.server = server;
    return judge(&command, &(Capability){action, path}, &facts, plan->policy).verdict == VERDICT_ALLOW;
}

/* The floor is every process's, so it holds only what any command may do, also one that is a server. */
static bool is_allowed(const FloorPlan *plan, Action action, const char *path, Facts facts) {
    for (guint i = 0; i < plan->servers->len; i++) {
        const Server *server = plan->servers->pdata[i];
        if (!command_may(plan, server->name, action, path, facts))
            return false;
    }
    return command_may(plan, NULL, action, path, facts);
}

/*
 * Landlock cannot subtract, so a tree goes in only if all of it may be read. Exec needs the floor, though, so a tree
 * that `is_essential` stays in even then, and the run is sealed: no open for reading reaches the kernel.
 */
static void add_readable(Floor *floor, const FloorPlan *plan, const char *tree, Kind kind, bool is_essential) {
    if (overlaps(tree, "/proc") || overlaps(tree, "/dev"))
        return;

    guint64 rights = kind == KIND_EXEC ? FS_EXECUTE : FS_READ;
    if (is_allowed(plan, ACTION_READ_TREE, tree, (Facts){0})) {
        add_tree(floor, tree, rights);
        return;
    }

    if (!is_essential || !command_may(plan, NULL, ACTION_READ, tree, (Facts){0}))
        return;
    if (add_tree(floor, tree, rights))
        floor->lacks |= LACKS_READ_FENCE | LACKS_LIST_FENCE;
}

static bool is_essential(const Subject *subject, const Rule *rule) {
    bool is_system = !rule->deliberate && !overlaps(rule->target, subject->home);
    return is_system || g_strcmp0(rule->target, subject->project) == 0;
}

static void add_launch_rules(Floor *floor, const FloorPlan *plan) {
    g_autoptr(GPtrArray) rules = policy_rules(plan->at_launch);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect != EFFECT_ALLOW || rule->audience != AUDIENCE_RUN || rule->is_absent)
            continue;

        if (rule->kind == KIND_READ || rule->kind == KIND_EXEC)
            add_readable(floor, plan, rule->target, rule->kind, is_essential(plan->subject, rule));
    }
}

static void add_device(const Floor *floor, const FloorPlan *plan, const Device *device) {
    g_autofree char *target = device_target_among(false, makedev(device->major, device->minor), "");
    Facts facts = {.type = S_IFCHR, .device_class = DEVICE_HARMLESS, .device = target};
    if (!is_allowed(plan, ACTION_WRITE, device->path, facts))
        return;

    AUTO_FD int pin = path_pin(AT_FDCWD, device->path, 0, RESOLVE_NO_SYMLINKS);
    if (pin >= 0)
        add_rule(floor, pin, FS_DEVICE);
}

Floor *floor_new(const FloorPlan *plan, GError **error) {
    g_autofree Floor *floor = g_new0(Floor, 1);
    if (!create_ruleset(floor, error))
        return NULL;
    floor->trees = g_array_new(FALSE, FALSE, sizeof(Tree));

    if (plan->has_secrets)
        floor->lacks |= LACKS_READ_FENCE;
    if (plan->has_commands)
        floor->lacks |= LACKS_SINGLE_DOMAIN;
    if (plan->seal)
        floor->lacks |= LACKS_READ_FENCE | LACKS_LIST_FENCE;

    add_launch_rules(floor, plan);

    for (char *const *tree = plan->programs; *tree; tree++)
        if (scan_is_clean(plan->policy, *tree))
            add_readable(floor, plan, *tree, KIND_EXEC, false);

    for (char *const *tree = plan->writable; *tree; tree++)
        if (is_allowed(plan, ACTION_WRITE_TREE, *tree, (Facts){0}))
            add_tree(floor, *tree, FS_WRITE);

    for (size_t i = 0; i < G_N_ELEMENTS(harmless_devices); i++)
        add_device(floor, plan, &harmless_devices[i]);
    return g_steal_pointer(&floor);
}

int floor_ruleset(const Floor *floor) {
    return floor->ruleset;
}

unsigned floor_lacks(const Floor *floor) {
    return floor->lacks;
}

const char **floor_open_trees(const Floor *floor) {
    const char **paths = g_new0(const char *, floor->trees->len + 1);
    if (floor->lacks & LACKS_LIST_FENCE)
        return paths;

    for (guint i = 0; i < floor->trees->len; i++)
        paths[i] = g_array_index(floor->trees, Tree, i).path;
    return paths;
}

typedef bool (*TreeTest)(const Tree *tree, const char *path);

static bool contains(const Tree *tree, const char *path) {
    return path_within(path, tree->path);
}

/* A rule sits on an inode, so it is lost when its file or directory is replaced. */
static bool still_contains(const Tree *tree, const char *path) {
    if (!contains(tree, path))
        return false;

    struct stat st;
    if (stat(tree->path, &st) < 0)
        return false;
    return st.st_dev == tree->device && st.st_ino == tree->inode;
}

static bool lies_in(const Tree *tree, const char *path) {
    return path_within(tree->path, path);
}

static bool any_tree(const Floor *floor, guint64 right, TreeTest test, const char *path) {
    for (guint i = 0; i < floor->trees->len; i++) {
        const Tree *tree = &g_array_index(floor->trees, Tree, i);
        if ((tree->rights & right) && test(tree, path))
            return true;
    }
    return false;
}

bool floor_reads(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_READ_FILE, contains, path);
}

bool floor_writes(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_WRITE_FILE, contains, path);
}

bool floor_executes(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_EXECUTE, still_contains, path);
}

bool floor_opens(const Floor *floor, const char *path) {
    if (floor->lacks & LACKS_READ_FENCE)
        return false;
    return any_tree(floor, LANDLOCK_ACCESS_FS_READ_FILE, still_contains, path);
}

bool floor_writes_below(const Floor *floor, const char *path) {
    return any_tree(floor, LANDLOCK_ACCESS_FS_WRITE_FILE, lies_in, path);
}

bool floor_device_is_harmless(dev_t device) {
    for (size_t i = 0; i < G_N_ELEMENTS(harmless_devices); i++)
        if (device == makedev(harmless_devices[i].major, harmless_devices[i].minor))
            return true;
    return false;
}

int floor_command_ruleset(void) {
    /* A ruleset has to handle something, and no run can make a block device anyway. */
    RulesetAttributes attributes = {.handled_fs = LANDLOCK_ACCESS_FS_MAKE_BLOCK};
    if (kernel_landlock_abi() >= ABI_SCOPES)
        attributes = (RulesetAttributes){.scoped = SCOPE_SIGNALS};

    return negative_errno(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0));
}

int floor_fence_thread(int directory) {
    RulesetAttributes attributes = {.handled_fs = LANDLOCK_ACCESS_FS_MAKE_SOCK};
    AUTO_FD int ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    if (ruleset < 0)
        return -errno;

    struct landlock_path_beneath_attr rule = {.allowed_access = LANDLOCK_ACCESS_FS_MAKE_SOCK, .parent_fd = directory};
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        return -errno;

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -errno;
    return negative_errno(syscall(SYS_landlock_restrict_self, ruleset, 0));
}
