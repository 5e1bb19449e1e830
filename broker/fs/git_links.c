#include "broker/fs/git_links.h"

#include "base/path.h"
#include "broker/client/daemon_link.h"
#include "broker/judge/access.h"
#include "protocol/wording/words.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

enum { MAX_PENDING = 64 };

#define LABEL "gitdir: "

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

static bool is_commondir(const char *path) {
    g_autofree char *worktree = g_path_get_dirname(path);
    g_autofree char *list = g_path_get_dirname(worktree);
    return g_str_has_suffix(path, "/commondir") && g_str_has_suffix(list, "/worktrees");
}

/* The program's name grants nothing. It only decides between checking the content and asking. */
bool pointers_expects(Call *call, const Target *target, int flags) {
    if ((flags & O_ACCMODE) != O_WRONLY || !(flags & O_TRUNC) || call->broker->pointers->count >= MAX_PENDING ||
        !(g_str_has_suffix(target->path, "/.git") || is_commondir(target->path)) ||
        !(target->missing || S_ISREG(target->st.st_mode)))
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

static bool is_guarded(const Policy *policy, const char *path) {
    Decision decision =
        policy_decide(policy, &(Query){.kind = KIND_WRITE, .target = path, .subtree = true, .now = g_get_real_time()});
    return decision.verdict == VERDICT_ASK && decision.rule && decision.rule->target[0] != '/';
}

/* It must name a guarded git directory, by a way that the run cannot redirect: up, then straight into a .git. */
static bool leads_to_git_dir(Broker *broker, const char *file, const char *text) {
    g_autofree char *directory = g_path_get_dirname(file);
    g_autofree char *target = g_canonicalize_filename(text, directory);
    g_autofree char *real = path_canonical(target, NULL);
    g_autofree char *config = g_strconcat(target, "/config", NULL);
    const char *own = broker->setup->git_dir, *down = text;
    while (g_str_has_prefix(down, "../"))
        down += strlen("../");
    if (strstr(down, "..") || strpbrk(text, "\n\r") || !g_str_equal(real, target))
        return false;

    g_autoptr(Policy) policy = daemon_link_policy(broker->link, &(guint){0});
    const char *git = strstr(target, "/.git/");
    g_autofree char *top = git ? g_strndup(target, git - target) : NULL;
    bool is_anchored =
        (own && path_below(target, own)) || g_str_has_prefix(down, ".git/") || (top && path_within(directory, top));
    return is_anchored && is_guarded(policy, target) && is_guarded(policy, config);
}

static void settle(Broker *broker, const Pending *pending) {
    char text[PATH_MAX] = "";
    ssize_t size = read(pending->pipe, text, sizeof text - 1);
    g_autofree char *line = g_strndup(text, size > 0 && text[size - 1] == '\n' ? size - 1 : MAX(size, 0));
    bool is_safe = is_commondir(pending->path)
                       ? g_str_equal(line, "../..")
                       : g_str_has_prefix(line, LABEL) && leads_to_git_dir(broker, pending->path, line + strlen(LABEL));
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
