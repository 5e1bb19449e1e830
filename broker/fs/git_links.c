#include "broker/fs/git_links.h"

#include "broker/kernel/locks.h"
#include "policy/scan/gitlink.h"
#include "protocol/wording/words.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>

enum { MAX_PENDING = 64 };

typedef struct {
    int pipe;
    int file;
    char *path;
} Pending;

struct GitLinks {
    const char *agent;
    const Subject *subject;
    atomic_uint unwritten; /* the files that are pending or being settled */

    /* tables_lock guards these. */
    GPtrArray *pending;
    bool is_settling;
    GCond has_settled;
};

static void pending_free(Pending *pending) {
    fd_clear(&pending->pipe);
    fd_clear(&pending->file);
    g_free(pending->path);
    g_free(pending);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pending, pending_free)

GitLinks *git_links_new(const char *agent, const Subject *subject) {
    GitLinks *links = g_new0(GitLinks, 1);
    links->agent = agent;
    links->subject = subject;
    links->pending = g_ptr_array_new();
    return links;
}

int git_links_hold_back(GitLinks *links, const char *path, int file) {
    g_autoptr(Pending) pending = g_new0(Pending, 1);
    *pending = (Pending){.pipe = -1, .file = file, .path = g_strdup(path)};
    if (links->unwritten >= MAX_PENDING)
        return -EMFILE;

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    pending->pipe = ends[0];

    HOLD_LOCK(&tables_lock);
    g_ptr_array_add(links->pending, g_steal_pointer(&pending));
    links->unwritten++;
    return ends[1];
}

bool git_links_are_pending(const GitLinks *links) {
    return links->unwritten > 0;
}

static bool may_write(const GitLinks *links, const Policy *policy, const char *path, const char *text, size_t size) {
    bool ends_line = size > 0 && text[size - 1] == '\n';
    g_autofree char *line = g_strndup(text, ends_line ? size - 1 : size);
    bool is_safe = strlen(text) == size && gitlink_is_safe(policy, links->subject->git_dir, path, line);

    Inquiry inquiry = {
        .capability = {ACTION_WRITE, path},
        .facts = {.type = S_IFREG, .owner = OWNER_OTHER, .content = is_safe ? CONTENT_HARMLESS : CONTENT_OTHER},
    };
    return inquiry_judge(&inquiry, links->subject, policy).verdict == VERDICT_ALLOW;
}

static void settle(const GitLinks *links, const Policy *policy, const Pending *pending) {
    char text[PATH_MAX] = "";
    fcntl(pending->pipe, F_SETFL, O_NONBLOCK);
    ssize_t size = read(pending->pipe, text, sizeof text - 1);

    if (size < 0 || !may_write(links, policy, pending->path, text, size)) {
        g_autofree char *command =
            words_grant_command(links->agent, links->subject->project, KIND_WRITE, pending->path);
        words_say("%s was not written, since git would obey settings that you have not seen; to allow that: %s",
                  pending->path, command);
        return;
    }

    errno = ENOSPC;
    if (write(pending->file, text, size) != size || ftruncate(pending->file, size) < 0)
        words_say("cannot write %s: %s", pending->path, g_strerror(errno));
}

/* Waits for another thread that is settling, since its files are not written yet. Then takes the closed pipes. */
static GPtrArray *begin_settling(GitLinks *links) {
    GPtrArray *closed = g_ptr_array_new_with_free_func((GDestroyNotify)pending_free);
    HOLD_LOCK(&tables_lock);
    while (links->is_settling)
        lock_wait(&tables_lock, &links->has_settled);
    links->is_settling = true;

    for (guint end = links->pending->len; end > 0; end--) {
        const Pending *pending = links->pending->pdata[end - 1];
        struct pollfd hangup = {.fd = pending->pipe};
        if (poll(&hangup, 1, 0) > 0)
            g_ptr_array_add(closed, g_ptr_array_steal_index(links->pending, end - 1));
    }
    return closed;
}

void git_links_settle(GitLinks *links, const Policy *policy) {
    if (!git_links_are_pending(links))
        return;

    g_autoptr(GPtrArray) closed = begin_settling(links);
    for (guint i = 0; i < closed->len; i++)
        settle(links, policy, closed->pdata[i]);

    HOLD_LOCK(&tables_lock);
    links->unwritten -= closed->len;
    links->is_settling = false;
    g_cond_broadcast(&links->has_settled);
}
