#include "broker/call/resolve.h"

#include "base/disk.h"
#include "base/path.h"
#include "broker/call/long_path.h"
#include "broker/kernel/kernel.h"

#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>

#define DELETED " (deleted)"

int resolve_flags(int at_flags) {
    if (at_flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;

    int flags = 0;
    if (!(at_flags & AT_SYMLINK_NOFOLLOW))
        flags |= LOOKUP_FOLLOW;
    if (at_flags & AT_EMPTY_PATH)
        flags |= LOOKUP_EMPTY;
    return flags;
}

/* False for one that has been deleted, or that the broker's root does not lead to. */
static bool read_working_directory(char path[static PATH_MAX]) {
    return syscall(SYS_getcwd, path, PATH_MAX) > 0 && path[0] == '/';
}

/* For a directory, getcwd() takes half the time of /proc. Each worker has a working directory of its own. */
static int read_directory_path(const Listener *listener, int fd, char path[static PATH_MAX]) {
    if (fchdir(fd) < 0)
        return fd_read_path(listener, fd, path);

    bool has_path = read_working_directory(path);
    if (fchdir(listener->root) < 0)
        return -errno;

    return has_path ? 0 : fd_read_path(listener, fd, path);
}

/* A name may also really end that way. */
void resolve_drop_deleted_mark(char *path, const struct stat *st) {
    if (!g_str_has_suffix(path, DELETED))
        return;

    struct stat named;
    if (lstat(path, &named) == 0 && named.st_dev == st->st_dev && named.st_ino == st->st_ino)
        return;
    path[strlen(path) - strlen(DELETED)] = '\0';
}

static int read_status(Target *target) {
    if (fstat(target->unjudged.fd, &target->st) < 0)
        return -errno;

    target->in_proc = walk_is_in_proc(target->unjudged.fd, &target->st);
    return 0;
}

/* Fills in a target whose object is pinned. Unless its path is known already, the kernel is asked for that. */
static int describe(const Call *call, Target *target) {
    int r = read_status(target);
    if (r < 0)
        return r;
    if (target->path)
        return 0;

    char path[PATH_MAX];
    if (S_ISDIR(target->st.st_mode))
        r = read_directory_path(call->listener, target->unjudged.fd, path);
    else
        r = fd_read_path(call->listener, target->unjudged.fd, path);
    if (r == -ENAMETOOLONG && S_ISDIR(target->st.st_mode))
        return long_path_of_directory(target->unjudged.fd, &target->path);
    if (r < 0)
        return r;

    resolve_drop_deleted_mark(path, &target->st);
    bool is_memfd = target->st.st_nlink == 0 && g_str_has_prefix(path, "/memfd:");
    target->has_no_path = path[0] != '/' || is_memfd;
    target->path = g_strdup(path);
    return 0;
}

static bool is_restricted(const Call *call, guint64 restriction) {
    return call->pass.lookup.restrictions & restriction;
}

static bool starts_at_root(const Call *call, const char *path) {
    return path[0] == '/' && !is_restricted(call, RESOLVE_IN_ROOT);
}

/* `restriction` is one of openat2's RESOLVE_* flags, and adds to those of the call. */
static int pin_object(const Call *call, int base, const char *path, int flags, guint64 restriction) {
    int open_flags = 0;
    if (!(flags & LOOKUP_FOLLOW))
        open_flags |= O_NOFOLLOW;
    if (flags & LOOKUP_DIRECTORY)
        open_flags |= O_DIRECTORY;
    return negative_errno(path_pin(base, path, open_flags, restriction | call->pass.lookup.restrictions));
}

static char *path_as_spelled(const Call *call, int base, const char *path) {
    if (starts_at_root(call, path))
        return g_canonicalize_filename(path, "/");

    char start[PATH_MAX];
    if (fd_read_path(call->listener, base, start) < 0 || start[0] != '/')
        return NULL;
    return g_canonicalize_filename(path_skip_slashes(path), start);
}

/*
 * The kernel follows symlinks for the broker as it would for the caller, until it meets /proc/self or a link into a
 * process. So its result stands only if it is found without those and lies outside /proc. The rest is walked by hand.
 */
static int resolve_through_links(Call *call, int base, const char *path, int flags, Target *target) {
    int pin = pin_object(call, base, path, flags, RESOLVE_NO_MAGICLINKS);
    if (pin == -EXDEV || pin == -EAGAIN)
        return pin;

    target->unjudged.fd = pin;
    if (target->unjudged.fd >= 0 && describe(call, target) == 0 && !target->in_proc)
        return 0;

    target_clear(target);
    int fd = walk_path(call, base, path, flags, &target->held_flags);
    if (fd < 0)
        return fd;

    target->unjudged.fd = fd;
    return describe(call, target);
}

static int resolve_from(Call *call, int base, const char *path, int flags, Target *target) {
    int fd = pin_object(call, base, path, flags, RESOLVE_NO_SYMLINKS);
    if (fd == -ELOOP && !is_restricted(call, RESOLVE_NO_SYMLINKS)) {
        int r = resolve_through_links(call, base, path, flags, target);
        if (r < 0)
            return r;

        target->spelled = path_as_spelled(call, base, path);
        return 0;
    }
    if (fd < 0)
        return fd;

    /* An absolute path with no symlink in it is its own canonical form. */
    target->unjudged.fd = fd;
    if (starts_at_root(call, path))
        target->path = path_join_plainly("/", path);
    return describe(call, target);
}

/* Sets `*base` to where a relative path starts. An absolute one needs none. */
static int take_base(Call *call, int dirfd, const char *path, int *base) {
    if (starts_at_root(call, path))
        return 0;

    int fd = call_take_fd(call, dirfd);
    if (fd < 0)
        return fd;

    *base = fd;
    return 0;
}

static void note_missing_name(Call *call, const char *path) {
    g_free(call->pass.missing_name);
    call->pass.missing_name = g_path_get_basename(path);
}

/* A file cannot be asked for its directory, so one whose path the kernel cannot tell is named through its entry. */
static int name_through_entry(Call *call, int dirfd, const char *path, Target *target) {
    g_auto(Target) entry = TARGET_INIT;
    int r = resolve_entry(call, dirfd, path, &entry);

    for (int links = 0; r == 0 && !entry.missing && links <= PATH_MAX_LINKS; links++) {
        if (entry.st.st_dev == target->st.st_dev && entry.st.st_ino == target->st.st_ino) {
            target->path = g_steal_pointer(&entry.path);
            target->spelled = g_steal_pointer(&entry.spelled);
            return 0;
        }
        r = resolve_entry_link(call, &entry);
    }
    return -ENAMETOOLONG;
}

static int find_object(Call *call, int dirfd, const char *path, int flags, Target *target) {
    if (!path[0] && !(flags & LOOKUP_EMPTY))
        return -ENOENT;

    AUTO_FD int base = -1;
    int r = take_base(call, dirfd, path, &base);
    if (r < 0)
        return r;

    if (!path[0]) {
        target->unjudged.fd = fd_steal(&base);
        return describe(call, target);
    }

    r = resolve_from(call, base, path, flags, target);
    if (r == -ENOENT)
        note_missing_name(call, path);
    return r;
}

int resolve_object(Call *call, int dirfd, const char *path, int flags, Target *target) {
    int r = find_object(call, dirfd, path, flags, target);
    bool is_pinned = target->unjudged.fd >= 0;
    if (r != -ENAMETOOLONG || !is_pinned)
        return r;

    if (name_through_entry(call, dirfd, path, target) == 0)
        return 0;

    target->path = long_path_recall(&target->st);
    return target->path ? 0 : -ENAMETOOLONG;
}

int resolve_open_file(Call *call, int fd, Target *target) {
    if (fd < 0)
        return -EBADF;

    int r = resolve_object(call, fd, "", LOOKUP_EMPTY, target);
    if (r < 0)
        return r;
    return fcntl(target->unjudged.fd, F_GETFL) & O_PATH ? -EBADF : 0;
}

/* `start` is where the path starts: the root, or else the worker's working directory. */
static Shortcut open_in_floor(Call *call, const Floor *floor, const char *start, const char *path, int open_flags,
                              Target *target) {
    g_autofree char *canonical = path_join_plainly(start, path);
    if (!canonical || !floor_reads(floor, canonical))
        return SHORTCUT_NOT_TAKEN;

    struct open_how how = {.flags = (unsigned)open_flags | O_NOCTTY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
    if (!(open_flags & O_DIRECTORY))
        how.flags |= OPENAT2_REGULAR;
    target->unjudged.fd = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);

    /* A lookup that ends at a missing name has met no symlink before it, so no other would get further. */
    if (target->unjudged.fd < 0 && errno == ENOENT) {
        note_missing_name(call, path);
        return SHORTCUT_FOUND_NOTHING;
    }
    if (target->unjudged.fd < 0 || read_status(target) < 0) {
        target_clear(target);
        return SHORTCUT_NOT_TAKEN;
    }

    target->path = g_steal_pointer(&canonical);
    target->is_open = true;
    return SHORTCUT_OPENED;
}

/* Entering the caller's working directory by its link takes half the time of pinning it. */
static bool enter_base(Call *call, int dirfd) {
    if (dirfd != AT_FDCWD) {
        AUTO_FD int base = call_take_fd(call, dirfd);
        return base >= 0 && fchdir(base) == 0;
    }

    char link[sizeof "/proc/" + sizeof(FdName) + sizeof "/cwd"];
    char *end = g_stpcpy(link, "/proc/");
    end = g_stpcpy(end, fd_name(call->tid).text);
    g_stpcpy(end, "/cwd");
    return chdir(link) == 0;
}

Shortcut resolve_by_opening(Call *call, const Floor *floor, int dirfd, const char *path, int open_flags,
                            Target *target) {
    if (call->pass.lookup.restrictions || !path[0])
        return SHORTCUT_NOT_TAKEN;
    if (path[0] == '/')
        return open_in_floor(call, floor, "/", path, open_flags, target);
    if (!enter_base(call, dirfd))
        return SHORTCUT_NOT_TAKEN;

    Shortcut shortcut = SHORTCUT_NOT_TAKEN;
    char start[PATH_MAX];
    if (read_working_directory(start))
        shortcut = open_in_floor(call, floor, start, path, open_flags, target);

    /* A worker that stayed would keep the file system from being unmounted. */
    (void)!fchdir(call->listener->root);
    return shortcut;
}

/* Where the last name of a path lies in it, trailing slashes aside. For "/" the name is empty. */
typedef struct {
    size_t start;
    size_t end;
} LastName;

static LastName find_last_name(const char *path) {
    size_t end = strlen(path);
    while (end > 0 && path[end - 1] == '/')
        end--;

    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    return (LastName){start, end};
}

/* Where the path is a bare name, this takes `*base` for the parent. */
static int resolve_parent(Call *call, int *base, const char *path, LastName last, Target *parent) {
    int flags = LOOKUP_FOLLOW | LOOKUP_DIRECTORY;
    if (last.end == 0)
        return resolve_from(call, *base, "/", flags, parent);

    if (last.start > 0) {
        g_autofree char *parent_path = g_strndup(path, last.start);
        return resolve_from(call, *base, parent_path, flags, parent);
    }

    parent->unjudged.fd = fd_steal(base);
    return describe(call, parent);
}

static int resolve_entry_from(Call *call, int *base, const char *path, Target *target) {
    LastName last = find_last_name(path);
    g_auto(Target) parent = TARGET_INIT;
    int r = resolve_parent(call, base, path, last, &parent);
    if (r < 0)
        return r;
    if (!S_ISDIR(parent.st.st_mode))
        return -ENOTDIR;

    g_autofree char *name = g_strndup(path + last.start, last.end - last.start);
    target->unjudged.directory = fd_steal(&parent.unjudged.fd);
    target->unjudged.name = g_strdup(path + last.start);
    target->path = g_strconcat(g_str_equal(parent.path, "/") ? "" : parent.path, "/", name, NULL);
    if (parent.spelled)
        target->spelled = g_build_filename(parent.spelled, name, NULL);
    long_path_remember(target->path);
    target->in_proc = parent.in_proc;
    target->is_dots = !name[0] || g_str_equal(name, ".") || g_str_equal(name, "..");
    target->ends_in_slash = path[last.end] == '/';

    int at_flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
    target->missing = negative_errno(fstatat(target->unjudged.directory, name, &target->st, at_flags));
    if (target->missing == -ENOENT && !call->pass.missing_name)
        note_missing_name(call, name);

    /* A directory that cannot be searched fails every call on its entries, before anything else is looked at. */
    return target->missing == -EACCES ? -EACCES : 0;
}

int resolve_entry(Call *call, int dirfd, const char *path, Target *target) {
    if (!path[0])
        return -ENOENT;

    AUTO_FD int base = -1;
    int r = take_base(call, dirfd, path, &base);
    if (r < 0)
        return r;

    if (call->pass.lookup.restrictions)
        target->given = g_strdup(path);
    return resolve_entry_from(call, &base, path, target);
}

/* Restrictions count from where the call started, so the link's text takes its place in the whole path. */
static int resolve_link_from_start(Call *call, const char *text, Target *target) {
    if (is_restricted(call, RESOLVE_NO_SYMLINKS))
        return -ELOOP;

    int kept = text[0] == '/' ? 0 : (int)find_last_name(target->given).start;
    g_autofree char *path = g_strdup_printf("%.*s%s", kept, target->given, text);
    target_clear(target);
    return resolve_entry(call, call->pass.lookup.dirfd, path, target);
}

static int resolve_link_from_directory(Call *call, const char *text, Target *target) {
    AUTO_FD int base = fd_steal(&target->unjudged.directory);
    target_clear(target);
    return resolve_entry_from(call, &base, text, target);
}

int resolve_entry_link(Call *call, Target *target) {
    char text[PATH_MAX];
    if (path_read_link(target->unjudged.directory, target->unjudged.name, text) < 0)
        return -ESTALE;
    if (target->in_proc)
        return -ENOENT;
    if (!walk_may_follow(target->unjudged.directory, &target->st))
        return -EACCES;

    g_autofree char *spelled = g_strdup(target->spelled ? target->spelled : target->path);
    int r =
        target->given ? resolve_link_from_start(call, text, target) : resolve_link_from_directory(call, text, target);
    g_free(target->spelled);
    target->spelled = g_steal_pointer(&spelled);
    return r;
}

int resolve_object_at(Call *call, int dirfd, guint64 address, int flags, Target *target) {
    char path[PATH_MAX];
    int r = call_read_string(call, address, path, sizeof path);
    if (r < 0)
        return r;
    return resolve_object(call, dirfd, path, flags, target);
}

int resolve_entry_at(Call *call, int dirfd, guint64 address, Target *target) {
    char path[PATH_MAX];
    int r = call_read_string(call, address, path, sizeof path);
    if (r < 0)
        return r;
    return resolve_entry(call, dirfd, path, target);
}

void resolve_canonical(const char *path, Target *target) {
    target->path = g_strdup(path);
    target->unjudged.fd = open(path, O_PATH | O_CLOEXEC);
    if (target->unjudged.fd >= 0) {
        target->missing = read_status(target);
        return;
    }

    target->missing = -errno;
    target->in_proc = path_within(path, "/proc");
}
