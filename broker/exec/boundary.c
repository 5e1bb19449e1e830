#include "broker/exec/boundary.h"

#include "broker/call/resolve.h"
#include "broker/kernel/locks.h"
#include "broker/kernel/process.h"
#include "broker/launcher/entry.h"

#include <string.h>
#include <sys/mman.h>

/* A process of the agent's whose exec the broker has restarted. */
typedef struct {
    int images; /* how many it has yet to execute */

    /* For one that becomes a command */
    char *path;
    int fd;            /* in place of a path that leads there; else -1 */
    char *steady_file; /* the program, unless a command could have had a say in which it is; else NULL */
} Passage;

struct Boundary {
    const Setup *setup;
    const Access *access;
    CommandEnvironment *environment;
    Installation *installation;
    int ruleset;
    int launcher;
    const char *_Atomic awaited; /* see boundary_await_agent(); or NULL */
    GHashTable *passages;        /* by process; tables_lock guards it */
};

static void passage_free(Passage *passage) {
    g_free(passage->path);
    g_free(passage->steady_file);
    fd_clear(&passage->fd);
    g_free(passage);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Passage, passage_free)

static bool open_parts(int *ruleset, int *launcher, GError **error) {
    *ruleset = floor_command_ruleset();
    if (*ruleset < 0)
        return fail(error, "cannot create a Landlock ruleset for commands: %s", g_strerror(-*ruleset));

    *launcher = program_command_launcher();
    if (*launcher < 0)
        return fail(error, "cannot load askfirst-command (%s); install askfirst again", g_strerror(-*launcher));
    return true;
}

Boundary *boundary_new(const Setup *setup, const Access *access, CommandEnvironment *variables, GError **error) {
    AUTO_FD int ruleset = -1;
    AUTO_FD int launcher = -1;
    if (!open_parts(&ruleset, &launcher, error))
        return NULL;

    Boundary *boundary = g_new0(Boundary, 1);
    boundary->setup = setup;
    boundary->access = access;
    boundary->environment = variables;
    boundary->installation = installation_new(setup);
    boundary->ruleset = fd_steal(&ruleset);
    boundary->launcher = fd_steal(&launcher);
    boundary->passages = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)passage_free);
    return boundary;
}

void boundary_await_agent(Boundary *boundary, const char *name) {
    boundary->awaited = g_intern_string(name);
}

static bool still_awaits_agent(Boundary *boundary, const AgentExec *exec) {
    const char *awaited = boundary->awaited;
    if (!awaited)
        return false;

    g_autofree char *name = g_path_get_basename(exec->path ? exec->path : "");
    if (!g_str_equal(name, awaited))
        return true;

    commands_set_first_process(exec->pid);
    boundary->awaited = NULL;
    return false;
}

/* A server is a command even where the agent's own program serves. */
static bool may_start_server(const Boundary *boundary, const Start *start) {
    const GPtrArray *servers = boundary->setup->servers;
    if (servers->len == 0)
        return false;

    g_auto(GStrv) argv = call_read_strings(start->call, start->argv);
    return !argv || servers_find(servers, start->file->path, argv);
}

bool boundary_stays_inside(Boundary *boundary, const AgentExec *exec) {
    if (still_awaits_agent(boundary, exec))
        return true;

    bool is_first = exec->pid == commands_first_process();
    if (!exec->path)
        return is_first;
    if (!is_first)
        return installation_has(boundary->installation, &exec->start) && !may_start_server(boundary, &exec->start);

    installation_follow(boundary->installation, &exec->start);
    return true;
}

static void note_passage(Boundary *boundary, pid_t pid, Passage passage) {
    HOLD_LOCK(&tables_lock);
    g_hash_table_insert(boundary->passages, GINT_TO_POINTER(pid), g_memdup2(&passage, sizeof passage));
}

int boundary_prepare_command(Boundary *boundary, const AgentExec *exec) {
    const Target *file = exec->start.file;
    Passage passage = {.images = 1, .fd = -1};
    if (!exec->path) {
        passage.fd = exec->fd < 0 ? exec->fd : negative_errno(fcntl(exec->fd, F_DUPFD_CLOEXEC, 0));
        if (passage.fd < 0)
            return passage.fd;
    }

    passage.path = g_strdup(exec->path ? exec->path : file->path);
    if (boundary->setup->servers->len > 0 && exec->path && !start_could_be_redirected(&exec->start))
        passage.steady_file = g_strdup(file->path);

    note_passage(boundary, exec->pid, passage);
    return boundary->launcher;
}

void boundary_expect_images(Boundary *boundary, pid_t pid, int count) {
    note_passage(boundary, pid, (Passage){.images = count, .fd = -1});
}

bool boundary_take_image(Boundary *boundary, pid_t pid) {
    HOLD_LOCK(&tables_lock);
    Passage *passage = g_hash_table_lookup(boundary->passages, GINT_TO_POINTER(pid));
    if (!passage || passage->images == 0)
        return false;

    passage->images--;
    if (passage->images == 0 && !passage->path)
        g_hash_table_remove(boundary->passages, GINT_TO_POINTER(pid));
    return true;
}

/* Becoming a command */

static Passage *take_passage(Boundary *boundary, pid_t pid) {
    HOLD_LOCK(&tables_lock);
    gpointer passage = NULL;
    g_hash_table_steal_extended(boundary->passages, GINT_TO_POINTER(pid), NULL, &passage);
    return passage;
}

static bool is_agents_alone(const Boundary *boundary, const Call *call, const char *path) {
    Actor command = {.role = ROLE_COMMAND};
    Subject subject = actor_subject(&command, boundary->access->sources.subject);
    Inquiry inquiry = {.capability = {ACTION_READ, path}};
    return path[0] == '/' && inquiry_judge(&inquiry, &subject, call->pass.policy).reason == REASON_PRIVATE;
}

/* A login that the agent has since replaced or removed counts under the name that it had. */
static char *read_fd_link(const char *link) {
    struct stat st = {0};
    (void)stat(link, &st);

    char *path = g_file_read_link(link, NULL);
    if (path)
        resolve_drop_deleted_mark(path, &st);
    return path;
}

/* The standard three are there on purpose. Any other that leads to a private file, the agent forgot to close. */
static int list_private_fds(const Boundary *boundary, const Call *call, Entry *entry) {
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", call->tid);
    g_autoptr(GDir) fds = g_dir_open(folder, 0, NULL);
    if (!fds)
        return -EACCES;

    for (const char *name = g_dir_read_name(fds); name; name = g_dir_read_name(fds)) {
        int number = (int)g_ascii_strtoll(name, NULL, 10);
        if (number <= STDERR_FILENO)
            continue;

        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_autofree char *path = read_fd_link(link);
        if (!path || !is_agents_alone(boundary, call, path))
            continue;
        if (entry->closed_count == ENTRY_MAX_CLOSED)
            return -EMFILE;
        entry->closed[entry->closed_count++] = number;
    }
    return 0;
}

static int fill_entry(const Boundary *boundary, const Call *call, const Passage *passage, Entry *entry) {
    int r = list_private_fds(boundary, call, entry);
    if (r < 0)
        return r;

    entry->ruleset = call_add_fd(call, boundary->ruleset);
    if (entry->ruleset < 0)
        return entry->ruleset;

    entry->program = -1;
    if (passage->fd < 0)
        return 0;
    entry->program = call_add_fd(call, passage->fd);
    return MIN(entry->program, 0);
}

static int write_entry(const Entry *entry, const char *path, char *const *variables) {
    g_autoptr(GString) text = g_string_new_len((const char *)entry, sizeof *entry);
    g_string_append_len(text, path, (gssize)strlen(path) + 1);
    for (char *const *variable = variables; *variable; variable++)
        g_string_append_len(text, *variable, (gssize)strlen(*variable) + 1);

    AUTO_FD int file = memfd_create("askfirst-command", MFD_CLOEXEC);
    if (file < 0)
        return -errno;
    if (write(file, text->str, text->len) != (ssize_t)text->len)
        return -ENOMEM;
    return fd_steal(&file);
}

/*
 * The caller is askfirst-command, which has one thread and memory of its own. So its arguments and variables are those
 * of the agent's exec, and nothing changes them now.
 */
Result boundary_enter(Boundary *boundary, Call *call) {
    if (call_actor(call)->role != ROLE_AGENT)
        return result_of(-ENOSYS);

    g_autoptr(Passage) passage = take_passage(boundary, call->tid);
    if (!passage || !passage->path || passage->images > 0)
        return result_of(-ENOSYS);

    g_auto(GStrv) argv = process_strings(call->tid, "cmdline");
    g_auto(GStrv) agents_variables = process_strings(call->tid, "environ");
    const Server *server = servers_find(boundary->setup->servers, passage->steady_file, argv);
    g_auto(GStrv) variables =
        command_environment_make(boundary->environment, agents_variables, server, call->pass.policy);

    Entry entry = {.variable_count = (int)g_strv_length(variables)};
    int r = fill_entry(boundary, call, passage, &entry);
    if (r < 0)
        return result_of(r);

    r = commands_begin(call->tid, g_steal_pointer(&argv), server ? server->name : NULL);
    if (r < 0)
        return result_of(r);
    return call_return_fd(call, write_entry(&entry, passage->path, variables), O_RDONLY | O_CLOEXEC);
}
