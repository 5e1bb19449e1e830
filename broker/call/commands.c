#include "broker/call/commands.h"

#include "broker/kernel/locks.h"
#include "broker/kernel/process.h"

#include <sys/resource.h>
#include <sys/stat.h>

/* Nothing tells the broker that a command has ended, so it looks once the table has grown to this size. */
enum { FIRST_SWEEP = 256 };

static struct {
    /* These are set before the run starts. */
    guint64 label;
    BeginFunc on_begin;
    const void *on_begin_data;

    _Atomic pid_t first;

    /* tables_lock guards these. */
    GHashTable *by_number;
    guint32 last_number;
    guint next_sweep;
} commands;

Command *command_ref(Command *command) {
    return g_atomic_rc_box_acquire(command);
}

static void command_clear(gpointer data) {
    Command *command = data;
    g_strfreev(command->argv);
}

void command_unref(Command *command) {
    g_atomic_rc_box_release_full(command, command_clear);
}

void commands_enable(gint64 label, pid_t first) {
    commands.label = label;
    commands.first = first;
    commands.by_number = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)command_unref);
    commands.next_sweep = FIRST_SWEEP;
}

bool commands_are_enabled(void) {
    return commands.label != 0;
}

pid_t commands_first_process(void) {
    return commands.first;
}

void commands_set_first_process(pid_t pid) {
    commands.first = pid;
}

/* The lower half of a thread's label, or 0 if it has none of this run's. */
static guint32 number_of(pid_t tid) {
    struct rlimit limit;
    if (tid <= 0 || prlimit(tid, RLIMIT_LOCKS, NULL, &limit) < 0)
        return 0;
    if ((limit.rlim_max | LABEL_AGENT) != commands.label)
        return 0;
    return (guint32)limit.rlim_max;
}

Actor actor_of_thread(pid_t tid) {
    guint32 number = commands_are_enabled() ? number_of(tid) : LABEL_AGENT;
    if (number == LABEL_AGENT)
        return (Actor){.role = ROLE_AGENT};

    HOLD_LOCK(&tables_lock);
    Command *command = g_hash_table_lookup(commands.by_number, GUINT_TO_POINTER(number));
    return (Actor){ROLE_COMMAND, command ? command_ref(command) : NULL, number};
}

Actor actor_copy(const Actor *actor) {
    return (Actor){actor->role, actor->command ? command_ref(actor->command) : NULL, actor->number};
}

void actor_clear(Actor *actor) {
    g_clear_pointer(&actor->command, command_unref);
}

Relation actor_relation(const Actor *actor, pid_t pid) {
    if (actor->role == ROLE_AGENT)
        return RELATION_OWN;

    guint32 number = number_of(pid);
    if (number == LABEL_AGENT)
        return RELATION_AGENT;
    return number != 0 && number == actor->number ? RELATION_OWN : RELATION_OTHER_COMMAND;
}

Subject actor_subject(const Actor *actor, const Subject *run) {
    Subject subject = *run;
    subject.role = actor->role;
    subject.server = actor->command ? actor->command->server : NULL;
    return subject;
}

/* Forgetting commands that have ended */

typedef struct {
    GHashTable *live;    /* numbers */
    guint32 last_number; /* A command after this one may not have had its label yet. */
} Census;

static gboolean has_ended(gpointer number, gpointer value, gpointer data) {
    const Command *command = value;
    const Census *census = data;
    return command->number <= census->last_number && !g_hash_table_contains(census->live, number);
}

/* A command that is missed here goes on as an unknown one, which has no more rights. */
static void sweep(guint32 last_number) {
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) processes = process_list_all();
    for (guint i = 0; i < processes->len; i++)
        g_hash_table_add(live, GUINT_TO_POINTER(number_of(g_array_index(processes, pid_t, i))));

    HOLD_LOCK(&tables_lock);
    g_hash_table_foreach_remove(commands.by_number, has_ended, &(Census){live, last_number});
    commands.next_sweep = g_hash_table_size(commands.by_number) + FIRST_SWEEP;
}

/* Starting one */

static void note_standard_error(Command *command) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", command->pid, STDERR_FILENO);
    struct stat st;
    if (stat(path, &st) < 0)
        return;

    command->error_device = st.st_dev;
    command->error_inode = st.st_ino;
}

/* The label is set under the lock, so that a sweep never sees a command in the table before it has one. */
static int add_and_label(Command *command, bool *is_time_to_sweep) {
    HOLD_LOCK(&tables_lock);
    if (commands.last_number + 1 == LABEL_AGENT)
        return -EAGAIN;
    command->number = ++commands.last_number;

    rlim_t label = (commands.label & ~(guint64)LABEL_AGENT) | command->number;
    if (prlimit(command->pid, RLIMIT_LOCKS, &(struct rlimit){label, label}, NULL) < 0)
        return -errno;

    g_hash_table_insert(commands.by_number, GUINT_TO_POINTER(command->number), command_ref(command));
    *is_time_to_sweep = g_hash_table_size(commands.by_number) == commands.next_sweep;
    return 0;
}

void commands_on_begin(BeginFunc func, const void *data) {
    commands.on_begin = func;
    commands.on_begin_data = data;
}

int commands_begin(pid_t pid, GStrv argv, const char *server) {
    g_autoptr(Command) command = g_atomic_rc_box_new0(Command);
    command->pid = pid;
    command->argv = argv;
    command->server = server;
    note_standard_error(command);

    bool is_time_to_sweep = false;
    int r = add_and_label(command, &is_time_to_sweep);
    if (r < 0)
        return r;
    if (is_time_to_sweep)
        sweep(command->number);

    if (commands.on_begin)
        commands.on_begin(command, commands.on_begin_data);
    return 0;
}
