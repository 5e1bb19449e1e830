#include "broker/fs/git_links.h"

#include "base/path.h"
#include "broker/client/daemon_link.h"
#include "broker/judge/access.h"
#include "policy/rules/git.h"
#include "policy/scan/gitlink.h"
#include "protocol/wording/words.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

enum { MAX_PENDING = 64 };

typedef struct {
    int pipe, file;
    char *path;
} Pending;

struct Pointers {
    GMutex lock;
    GArray *pending;
    atomic_uint count;
};

static void pending_clear(gpointer data) {
    Pending *pending = data;
    fd_clear(&pending->pipe);
    fd_clear(&pending->file);
    g_free(pending->path);
}

Pointers *pointers_new(void) {
    Pointers *pointers = g_new0(Pointers, 1);
    pointers->pending = g_array_new(FALSE, FALSE, sizeof(Pending));
    g_array_set_clear_func(pointers->pending, pending_clear);
    return pointers;
}

/* The program's name grants nothing. It only decides between checking the content and asking. */
bool pointers_expects(Call *call, const Target *target, int flags) {
    if ((flags & O_ACCMODE) != O_WRONLY || !(flags & O_TRUNC) || call->broker->pointers->count >= MAX_PENDING ||
        !git_is_link_file(target->path) || !(target->missing || S_ISREG(target->st.st_mode)))
        return false;
    g_autofree char *program = call_program(call);
    return program && g_str_has_suffix(program, "/git") && access_harmless(call, target) == 0;
}

int pointers_stand_in(Call *call, const Target *target, int file) {
    Pointers *pointers = call->broker->pointers;
    Pending pending = {-1, file, g_strdup(target->path)};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        int r = -errno;
        pending_clear(&pending);
        return r;
    }
    pending.pipe = ends[0];
    SCOPED_LOCK(&pointers->lock);
    pointers->count = g_array_append_val(pointers->pending, pending)->len;
    return ends[1];
}

static void settle(Broker *broker, const Pending *pending) {
    char text[PATH_MAX] = "";
    ssize_t size = read(pending->pipe, text, sizeof text - 1);
    g_autofree char *line = g_strndup(text, size > 0 && text[size - 1] == '\n' ? size - 1 : MAX(size, 0));
    g_autoptr(Policy) policy = daemon_link_policy(broker->link, &(guint){0});
    bool is_safe = gitlink_is_safe(policy, broker->setup->git_dir, pending->path, line);
    if (is_safe && strlen(text) == (size_t)size && write(pending->file, text, size) == size)
        return;
    const Setup *setup = broker->setup;
    g_autofree char *command = words_grant_command(setup->agent, setup->project, KIND_WRITE, pending->path);
    words_say("%s was left empty, since it would point at a folder that is not guarded; to allow that: %s",
              pending->path, command);
}

void pointers_settle(Broker *broker) {
    Pointers *pointers = broker->pointers;
    if (pointers->count == 0)
        return;
    SCOPED_LOCK(&pointers->lock);
    for (guint i = pointers->pending->len; i-- > 0;) {
        const Pending *pending = &g_array_index(pointers->pending, Pending, i);
        struct pollfd state = {.fd = pending->pipe};
        if (poll(&state, 1, 0) > 0) {
            fcntl(pending->pipe, F_SETFL, O_NONBLOCK);
            settle(broker, pending);
            g_array_remove_index(pointers->pending, i);
        }
    }
    pointers->count = pointers->pending->len;
}
