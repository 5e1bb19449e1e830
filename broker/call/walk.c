#include "broker/call/walk.h"

#include "base/path.h"
#include "broker/kernel/process.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

typedef struct {
    Call *call;
    int at;     /* where the walk stands */
    char *rest; /* what is left of the path */
    int held;
    int links;
} Walk;

bool walk_is_in_proc(int fd, const struct stat *st) {
    struct statfs fs;
    return major(st->st_dev) == 0 && st->st_blocks == 0 && (fstatfs(fd, &fs) < 0 || fs.f_type == PROC_SUPER_MAGIC);
}

bool walk_may_follow(int directory, const struct stat *link) {
    struct stat st;
    if (link->st_uid == geteuid())
        return true;
    return fstat(directory, &st) == 0 &&
           ((st.st_mode & (S_ISVTX | S_IWOTH)) != (S_ISVTX | S_IWOTH) || st.st_uid == link->st_uid);
}

static int move_to(Walk *state, int fd) {
    if (fd < 0)
        return fd;
    fd_clear(&state->at);
    state->at = fd;
    return 0;
}

static int prepend(Walk *state, const char *text) {
    char *rest = g_strconcat(text, state->rest, NULL);
    g_free(state->rest);
    state->rest = rest;
    return text[0] == '/' ? move_to(state, negative_errno(open("/", O_PATH | O_CLOEXEC))) : 0;
}

static int follow_text(Walk *state, int link) {
    char text[PATH_MAX];
    return path_read_link(link, "", text) ?: prepend(state, text);
}

static int follow_in_proc(Walk *state, int link, const char *name) {
    Call *call = state->call;
    char directory[PATH_MAX];
    ProcessStatus caller;
    if (resolve_name(call, state->at, directory) < 0 || process_status(call->tid, &caller) < 0)
        return -EACCES;

    if (g_str_equal(directory, "/proc") && (g_str_equal(name, "self") || g_str_equal(name, "thread-self"))) {
        g_autofree char *own = g_str_equal(name, "self") ? g_strdup_printf("%d", caller.tgid)
                                                         : g_strdup_printf("%d/task/%d", caller.tgid, call->tid);
        return prepend(state, own);
    }
    pid_t owner = process_of_path(directory);
    if (!owner)
        return follow_text(state, link);
    if (owner == caller.tgid && g_str_has_suffix(directory, "/fd")) {
        int r = move_to(state, call_take_fd(call, (int)strtol(name, NULL, 10)));
        state->held = fcntl(state->at, F_GETFL);
        return r == -EBADF ? -ENOENT : r;
    }
    if (process_is_member(owner) <= 0)
        return -EACCES;
    return move_to(state, negative_errno(openat(state->at, name, O_PATH | O_CLOEXEC)));
}

static int step(Walk *state, int flags) {
    const char *start = state->rest + strspn(state->rest, "/");
    g_autofree char *name = g_strndup(start, strcspn(start, "/"));
    memmove(state->rest, start + strlen(name), strlen(start + strlen(name)) + 1);
    state->held = O_PATH;

    AUTO_FD int next = openat(state->at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;
    if (next < 0 || fstat(next, &st) < 0)
        return -errno;
    if (!S_ISLNK(st.st_mode) || (!state->rest[0] && !(flags & RESOLVE_LAST_LINK)))
        return move_to(state, fd_steal(&next));
    if (++state->links > PATH_MAX_LINKS)
        return -ELOOP;
    if (walk_is_in_proc(next, &st))
        return follow_in_proc(state, next, name);
    return walk_may_follow(state->at, &st) ? follow_text(state, next) : -EACCES;
}

int walk(Call *call, int base, const char *path, int flags, int *held) {
    Walk state = {.call = call, .at = -1, .rest = g_strdup(""), .held = O_PATH};
    int r = path[0] == '/' ? 0 : move_to(&state, negative_errno(fcntl(base, F_DUPFD_CLOEXEC, 0)));
    for (r = r ?: prepend(&state, path); r == 0 && state.rest[strspn(state.rest, "/")];)
        r = step(&state, flags);

    struct stat st;
    if (r == 0 && (state.rest[0] || (flags & RESOLVE_DIRECTORY)) && (fstat(state.at, &st) < 0 || !S_ISDIR(st.st_mode)))
        r = -ENOTDIR;
    g_free(state.rest);
    if (r < 0)
        fd_clear(&state.at);
    *held = state.held;
    return r ?: state.at;
}
