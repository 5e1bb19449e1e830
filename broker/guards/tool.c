#include "broker/guards/tool.h"

#include "base/lock.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define TIME_LIMIT (5 * G_TIME_SPAN_SECOND)

enum { MAX_OUTPUT = 16 << 20, CHUNK = 16384, MAX_FDS = 2 };

/* A user namespace that does not map root shows its files as another user's. */
static bool is_roots(const struct stat *file) {
    struct stat top;
    if (file->st_uid == 0)
        return true;
    return file->st_uid != geteuid() && stat("/", &top) == 0 && file->st_uid == top.st_uid;
}

char *tool_find(const char *name) {
    const char *variable = g_getenv("PATH");
    g_autofree char *search_path = g_strconcat("/usr/bin:", variable, NULL);
    g_auto(GStrv) folders = g_strsplit(search_path, ":", -1);

    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        struct stat link;
        struct stat file;
        if (path[0] != '/' || lstat(path, &link) < 0 || stat(path, &file) < 0)
            continue;
        if (is_roots(&link) && is_roots(&file))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void start_session(gpointer data G_GNUC_UNUSED) {
    setsid();
}

/* False if the output had not ended within the limits. */
static bool read_to_end(int fd, GString *output) {
    gint64 deadline = g_get_monotonic_time() + TIME_LIMIT;

    while (output->len < MAX_OUTPUT) {
        gint64 left = deadline - g_get_monotonic_time();
        if (left <= 0)
            return false;
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)(left / G_TIME_SPAN_MILLISECOND) + 1) <= 0)
            continue;

        char chunk[CHUNK];
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size <= 0)
            return true;
        g_string_append_len(output, chunk, size);
    }
    return false;
}

char *tool_run(const char *const *argv, int input, const int *fds, size_t fd_count) {
    static const int numbers[MAX_FDS] = {3, 4};
    static const char *const environment[] = {NULL};
    g_assert(fd_count <= MAX_FDS);
    lock_assert_none_held();

    /* The main loop reaps every child of the broker. */
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
    GPid pid;
    AUTO_FD int from_tool = -1;
    if (!g_spawn_async_with_pipes_and_fds("/", argv, environment, flags, start_session, NULL, input, -1, -1, fds,
                                          numbers, fd_count, &pid, NULL, &from_tool, NULL, NULL))
        return NULL;

    /* Its session keeps Ctrl-C from it, and lets it be ended together with its own children. */
    GString *output = g_string_new("");
    if (!read_to_end(from_tool, output))
        killpg(pid, SIGKILL);
    return g_string_free(output, FALSE);
}

int tool_input(const void *bytes, size_t size) {
    AUTO_FD int fd = memfd_create("askfirst-input", MFD_CLOEXEC);
    if (fd < 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
        return -1;
    return fd_steal(&fd);
}
