/* openat2. Its flags lie in the caller's memory, where they can change, so the kernel is never left to carry it out. */
#include "broker/call/resolve.h"
#include "broker/call/tracee.h"
#include "broker/fs/files.h"
#include "broker/report/notices.h"

#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum {
    MAX_HOW_SIZE = 4096,
    KNOWN_RESOLVE_FLAGS = RESOLVE_NO_XDEV | RESOLVE_NO_MAGICLINKS | RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH |
                          RESOLVE_IN_ROOT | RESOLVE_CACHED,
};

static int read_how(const Call *call, struct open_how *how) {
    size_t size = call->args[3];
    if (size < sizeof *how)
        return -EINVAL;
    if (size > MAX_HOW_SIZE)
        return -E2BIG;

    char bytes[MAX_HOW_SIZE];
    int r = call_read(call, call->args[2], bytes, size);
    if (r < 0)
        return r;

    /* A newer kernel may know more than the broker can honour, so the answers are those of an older one. */
    for (size_t i = sizeof *how; i < size; i++)
        if (bytes[i] != 0)
            return -E2BIG;

    memcpy(how, bytes, sizeof *how);
    if (how->flags > G_MAXINT || (how->resolve & ~(guint64)KNOWN_RESOLVE_FLAGS))
        return -EINVAL;

    /* The kernel checks which flags go together before it looks at the path. */
    r = negative_errno(syscall(SYS_openat2, -1, "", how, sizeof *how));
    return r == -EINVAL || r == -EAGAIN ? r : 0;
}

/*
 * With O_PATH. The kernel does not let the broker hand such a descriptor over, so the caller makes it with openat, as
 * it may for any path. The broker only finds the object under the call's restrictions, and sees that it is the same.
 */

typedef struct {
    Call *call;
    int flags;
    const Target *target;
} Pinning;

static long pin_by_given_path(Tracee *tracee, const Pinning *pinning) {
    const guint64 *args = pinning->call->args;
    return tracee_call(tracee, SYS_openat, (guint64[6]){args[0], args[1], pinning->flags});
}

/* A path that was resolved in a root of its own means something else to openat. */
static long pin_by_canonical_path(Tracee *tracee, const Pinning *pinning) {
    const char *path = pinning->target->path;
    size_t size = strlen(path) + 1;
    long memory = tracee_call(tracee, SYS_mmap,
                              (guint64[6]){0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0});
    if (memory < 0)
        return memory;

    long fd = tracee_write(tracee, memory, path, size);
    if (fd == 0)
        fd = tracee_call(tracee, SYS_openat, (guint64[6]){AT_FDCWD, memory, pinning->flags});

    tracee_call(tracee, SYS_munmap, (guint64[6]){memory, size});
    return fd;
}

static bool is_target(const Pinning *pinning, int callers_fd) {
    AUTO_FD int fd = call_take_fd(pinning->call, callers_fd);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return false;
    return st.st_dev == pinning->target->st.st_dev && st.st_ino == pinning->target->st.st_ino;
}

static long pin_in_caller(Tracee *tracee, void *data) {
    const Pinning *pinning = data;
    guint64 restrictions = pinning->call->pass.lookup.restrictions;
    long fd =
        restrictions & RESOLVE_IN_ROOT ? pin_by_canonical_path(tracee, pinning) : pin_by_given_path(tracee, pinning);
    if (fd < 0 || !restrictions || is_target(pinning, (int)fd))
        return fd;

    /* The path has changed meanwhile. The kernel gives this errno for such a race too. */
    tracee_call(tracee, SYS_close, (guint64[6]){fd});
    return -EAGAIN;
}

static Result open_pin(Call *call, int flags) {
    g_auto(Target) target = TARGET_INIT;
    if (call->pass.lookup.restrictions) {
        int r = resolve_object_at(call, (int)call->args[0], call->args[1], open_lookup_flags(flags), &target);
        if (r < 0)
            return result_of(r);
    }

    if (tracee_answer(call, pin_in_caller, &(Pinning){call, flags, &target}))
        return result_answered();

    notice_once("openat2 with O_PATH cannot work under a debugger inside a run; if the program fails for that, debug "
                "it outside askfirst");
    return result_of(-ENOSYS);
}

Result handle_openat2(const Files *files, Call *call) {
    struct open_how how;
    int r = read_how(call, &how);
    if (r < 0)
        return result_of(r);

    /* RESOLVE_CACHED only lets the call fail where it would have to wait for the disk. */
    int dirfd = (int)call->args[0];
    call->pass.lookup.restrictions = how.resolve & ~(guint64)RESOLVE_CACHED;
    call->pass.lookup.dirfd = dirfd;
    call->pass.lookup.is_brokers_alone = true;

    if (how.flags & O_PATH)
        return open_pin(call, (int)how.flags);
    return open_at(files, call, dirfd, call->args[1], (int)how.flags, (mode_t)how.mode);
}
