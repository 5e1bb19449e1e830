#include "broker/call/walk.h"

#include "base/disk.h"
#include "broker/call/target.h"
#include "broker/kernel/process.h"
#include "shim/mark.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

typedef struct {
    Call *call;
    int base;      /* where it began; borrowed */
    int depth;     /* how many names it stands below that, where restrictions keep it there */
    int at;        /* where the walk stands */
    GString *rest; /* what is left of the path */
    int held_flags;
    int links;
} Walk;

static void walk_clear(Walk *walk) {
    fd_clear(&walk->at);
    g_string_free(walk->rest, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

bool walk_is_in_proc(int fd, const struct stat *st) {
    /* Files in /proc have no device and no blocks, which spares nearly all others the system call. */
    if (major(st->st_dev) != 0 || st->st_blocks != 0)
        return false;

    struct statfs fs;
    return fstatfs(fd, &fs) < 0 || fs.f_type == PROC_SUPER_MAGIC;
}

bool walk_may_follow(int directory, const struct stat *link) {
    if (link->st_uid == geteuid())
        return true;

    struct stat st;
    if (fstat(directory, &st) < 0)
        return false;

    bool is_shared = (st.st_mode & S_ISVTX) && (st.st_mode & S_IWOTH);
    return !is_shared || st.st_uid == link->st_uid;
}

/* Takes a descriptor, or passes a negative errno on. */
static int move_to(Walk *walk, int fd) {
    if (fd < 0)
        return fd;

    fd_clear(&walk->at);
    walk->at = fd;
    return 0;
}

static guint64 restricted(const Walk *walk, guint64 restrictions) {
    return walk->call->pass.lookup.restrictions & restrictions;
}

/* Puts a path, or a symlink's text, in front of what is left. */
static int prepend(Walk *walk, const char *text) {
    g_string_prepend(walk->rest, text);
    if (text[0] != '/')
        return 0;
    if (restricted(walk, RESOLVE_BENEATH))
        return -EXDEV;

    walk->depth = 0;
    if (restricted(walk, RESOLVE_IN_ROOT))
        return move_to(walk, negative_errno(fcntl(walk->base, F_DUPFD_CLOEXEC, 0)));
    return move_to(walk, negative_errno(open("/", O_PATH | O_CLOEXEC)));
}

static int follow_text(Walk *walk, int link) {
    char text[PATH_MAX];
    int r = path_read_link(link, "", text);
    if (r < 0)
        return r;
    return prepend(walk, text);
}

static int follow_to_own_fd(Walk *walk, const char *name) {
    int r = move_to(walk, call_take_fd(walk->call, (int)strtol(name, NULL, 10)));
    if (r < 0)
        return r == -EBADF ? -ENOENT : r;

    walk->held_flags = fcntl(walk->at, F_GETFL);
    return 0;
}

static bool leads_to_image(int link, char program[static IMAGE_LINK_SIZE]) {
    char text[PATH_MAX];
    return path_read_link(link, "", text) >= 0 && image_link_to_program(text, program);
}

/* The kernel would follow these as the broker: to the broker's own folder, and into any process of the user. */
static int follow_in_proc(Walk *walk, int link, const char *name) {
    const Call *call = walk->call;
    char directory[PATH_MAX];
    if (fd_read_path(call->listener, walk->at, directory) < 0)
        return -EACCES;

    ProcessStatus caller;
    if (process_status(call->tid, &caller) < 0)
        return -EACCES;

    if (g_str_equal(directory, "/proc") && g_str_equal(name, "self")) {
        g_autofree char *own = g_strdup_printf("%d", caller.tgid);
        return prepend(walk, own);
    }
    if (g_str_equal(directory, "/proc") && g_str_equal(name, "thread-self")) {
        g_autofree char *own = g_strdup_printf("%d/task/%d", caller.tgid, call->tid);
        return prepend(walk, own);
    }

    pid_t owner = process_of_path(directory);
    if (!owner)
        return follow_text(walk, link);
    if (restricted(walk, RESOLVE_NO_MAGICLINKS))
        return -ELOOP;
    if (restricted(walk, RESOLVE_BENEATH | RESOLVE_IN_ROOT | RESOLVE_NO_XDEV))
        return -EXDEV;

    if (owner == caller.tgid && g_str_has_suffix(directory, "/fd"))
        return follow_to_own_fd(walk, name);

    if (process_is_member(owner) <= 0 || actor_relation(call_actor(call), owner) != RELATION_OWN)
        return -EACCES;

    char program[IMAGE_LINK_SIZE];
    if (g_str_equal(name, "exe") && leads_to_image(link, program)) {
        walk->call->pass.lookup.is_brokers_alone = true;
        return prepend(walk, program);
    }
    return move_to(walk, negative_errno(openat(walk->at, name, O_PATH | O_CLOEXEC)));
}

static bool has_more_names(const Walk *walk) {
    return strspn(walk->rest->str, "/") < walk->rest->len;
}

static char *take_name(Walk *walk) {
    size_t slashes = strspn(walk->rest->str, "/");
    size_t length = strcspn(walk->rest->str + slashes, "/");
    char *name = g_strndup(walk->rest->str + slashes, length);
    g_string_erase(walk->rest, 0, (gssize)(slashes + length));
    return name;
}

static int step(Walk *walk, int flags) {
    g_autofree char *name = take_name(walk);
    walk->held_flags = O_PATH;

    bool goes_up = g_str_equal(name, "..");
    if (goes_up && walk->depth == 0 && restricted(walk, RESOLVE_BENEATH | RESOLVE_IN_ROOT))
        return restricted(walk, RESOLVE_BENEATH) ? -EXDEV : 0;

    AUTO_FD int next = path_pin(walk->at, name, O_NOFOLLOW, restricted(walk, RESOLVE_NO_XDEV));
    struct stat st;
    if (next < 0 || fstat(next, &st) < 0)
        return -errno;

    bool follows = walk->rest->len > 0 || (flags & LOOKUP_FOLLOW);
    if (!S_ISLNK(st.st_mode) || !follows) {
        if (!g_str_equal(name, "."))
            walk->depth += goes_up ? -1 : 1;
        return move_to(walk, fd_steal(&next));
    }

    walk->links++;
    if (walk->links > PATH_MAX_LINKS)
        return -ELOOP;
    if (walk_is_in_proc(next, &st))
        return follow_in_proc(walk, next, name);
    if (!walk_may_follow(walk->at, &st))
        return -EACCES;
    return follow_text(walk, next);
}

static bool is_directory(int fd) {
    struct stat st;
    return fstat(fd, &st) == 0 && S_ISDIR(st.st_mode);
}

int walk_path(Call *call, int base, const char *path, int flags, int *held_flags) {
    g_auto(Walk) walk = {.call = call, .base = base, .at = -1, .rest = g_string_new(""), .held_flags = O_PATH};
    if (path[0] != '/') {
        walk.at = fcntl(base, F_DUPFD_CLOEXEC, 0);
        if (walk.at < 0)
            return -errno;
    }

    int r = prepend(&walk, path);
    while (r == 0 && has_more_names(&walk))
        r = step(&walk, flags);
    if (r < 0)
        return r;

    /* What is left of the path now is trailing slashes. */
    bool needs_directory = walk.rest->len > 0 || (flags & LOOKUP_DIRECTORY);
    if (needs_directory && !is_directory(walk.at))
        return -ENOTDIR;

    *held_flags = walk.held_flags;
    return fd_steal(&walk.at);
}
