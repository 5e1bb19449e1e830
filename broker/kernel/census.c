#include "broker/kernel/census.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>

#define CHASE_PATIENCE (2 * G_TIME_SPAN_SECOND)

typedef enum { PLACE_UNKNOWN, PLACE_INSIDE, PLACE_OUTSIDE } Place;

/* No process ever enters or leaves a run, since the broker adopts its orphans. So a place is found only once. */
typedef struct {
    Member member;
    Place place;
    ino_t inode;  /* of its folder in /proc. A new process with the same ID has another. */
    guint update; /* the last one that listed it */
} Entry;

struct Census {
    pid_t broker;
    pid_t first;
    int run_filters;
    guint update;
    GHashTable *entries; /* by process ID */
    GPtrArray *members;
};

Census *census_new(pid_t broker, pid_t first) {
    Census *census = g_new0(Census, 1);
    census->broker = broker;
    census->first = first;
    census->run_filters = process_run_filters(broker);
    census->entries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    census->members = g_ptr_array_new();
    return census;
}

void census_free(Census *census) {
    g_hash_table_unref(census->entries);
    g_ptr_array_unref(census->members);
    g_free(census);
}

/* The leader of the run's terminal session is the only child of the broker that runs the broker's own program. */
static bool is_broker_or_leader(const Census *census, pid_t pid) {
    if (pid == census->broker)
        return true;

    ProcessStatus status;
    if (process_status(pid, &status) < 0 || status.parent != census->broker)
        return false;

    g_autofree char *program = process_program(pid);
    g_autofree char *brokers = process_program(census->broker);
    return g_strcmp0(program, brokers) == 0;
}

/* NULL unless this update has listed the process, and its place is known. */
static const Entry *find_placed(const Census *census, pid_t pid) {
    const Entry *entry = g_hash_table_lookup(census->entries, GINT_TO_POINTER(pid));
    if (!entry || entry->update != census->update || entry->place == PLACE_UNKNOWN)
        return NULL;
    return entry;
}

static void join_parent(const Census *census, Member *member, const Member *parent) {
    member->depth = parent->depth + 1;
    member->branch = parent->pid == census->first ? member->pid : parent->branch;
    member->is_stray = parent->is_stray;
}

static Place find_place(const Census *census, Member *member) {
    ProcessStatus status;
    if (process_status(member->pid, &status) < 0)
        return PLACE_UNKNOWN;
    if (status.filters < census->run_filters || status.parent == 0)
        return PLACE_OUTSIDE;
    if (process_times(member->pid, &member->times) < 0)
        return PLACE_UNKNOWN;

    member->parent = status.parent;
    const Entry *parent = find_placed(census, status.parent);
    if (parent && parent->place == PLACE_INSIDE) {
        join_parent(census, member, &parent->member);
        return PLACE_INSIDE;
    }

    if (is_broker_or_leader(census, status.parent)) {
        member->branch = member->pid;
        member->is_stray = member->pid != census->first;
        return PLACE_INSIDE;
    }
    return parent ? PLACE_OUTSIDE : PLACE_UNKNOWN;
}

/* A folder also gets a new inode when the kernel has dropped it to free memory. */
static bool is_same_process(const Entry *entry, ino_t inode) {
    if (entry->inode == inode)
        return true;

    ProcessTimes times;
    if (entry->place != PLACE_INSIDE || process_times(entry->member.pid, &times) < 0)
        return false;
    return times.started == entry->member.times.started;
}

static Entry *note_listed(Census *census, pid_t pid, ino_t inode) {
    Entry *entry = g_hash_table_lookup(census->entries, GINT_TO_POINTER(pid));
    if (!entry || !is_same_process(entry, inode)) {
        entry = g_new0(Entry, 1);
        entry->member.pid = pid;
        g_hash_table_insert(census->entries, GINT_TO_POINTER(pid), entry);
    }

    entry->inode = inode;
    entry->update = census->update;
    return entry;
}

/* Returns the entries in the order of their IDs. */
static GPtrArray *list_processes(Census *census) {
    GPtrArray *listed = g_ptr_array_new();
    DIR *proc = opendir("/proc");
    if (!proc)
        return listed;

    for (const struct dirent *name = readdir(proc); name; name = readdir(proc)) {
        pid_t pid = (pid_t)strtol(name->d_name, NULL, 10);
        if (pid > 0)
            g_ptr_array_add(listed, note_listed(census, pid, name->d_ino));
    }
    closedir(proc);
    return listed;
}

/* Once IDs have wrapped around, a child is listed before its parent. Returns whether another pass could place more. */
static bool place_new(const Census *census, const GPtrArray *listed) {
    bool has_placed = false;
    bool has_left = false;
    for (guint i = 0; i < listed->len; i++) {
        Entry *entry = listed->pdata[i];
        if (entry->place != PLACE_UNKNOWN)
            continue;

        entry->place = find_place(census, &entry->member);
        if (entry->place == PLACE_UNKNOWN)
            has_left = true;
        else
            has_placed = true;
    }
    return has_placed && has_left;
}

static gboolean is_gone(gpointer pid G_GNUC_UNUSED, gpointer value, gpointer data) {
    const Entry *entry = value;
    const Census *census = data;
    return entry->update != census->update;
}

static int compare_depths(const void *one, const void *other) {
    const Member *first = *(const Member *const *)one;
    const Member *second = *(const Member *const *)other;
    return (int)first->depth - (int)second->depth;
}

const GPtrArray *census_update(Census *census) {
    census->update++;
    g_autoptr(GPtrArray) listed = list_processes(census);
    g_hash_table_foreach_remove(census->entries, is_gone, census);

    bool may_place_more = true;
    while (may_place_more)
        may_place_more = place_new(census, listed);

    g_ptr_array_set_size(census->members, 0);
    for (guint i = 0; i < listed->len; i++) {
        Entry *entry = listed->pdata[i];
        if (entry->place == PLACE_INSIDE)
            g_ptr_array_add(census->members, &entry->member);
    }

    g_ptr_array_sort(census->members, compare_depths);
    return census->members;
}

/* Finding the members may have taken long enough for an outsider to get the ID of one. */
bool member_signal(const Member *member, int signal) {
    ProcessTimes times;
    if (process_times(member->pid, &times) < 0 || times.started != member->times.started)
        return false;
    return kill(member->pid, signal) == 0;
}

static guint signal_each(const GPtrArray *members, int signal) {
    guint count = 0;
    for (guint i = 0; i < members->len; i++)
        if (member_signal(members->pdata[i], signal))
            count++;
    return count;
}

guint census_signal(Census *census, int signal) {
    return signal_each(census_update(census), signal);
}

GPtrArray *census_chase(Census *census, int signal, MemberTest *test, const void *data) {
    g_autoptr(GHashTable) signalled = g_hash_table_new(NULL, NULL);
    GPtrArray *chosen = g_ptr_array_new();
    gint64 deadline = g_get_monotonic_time() + CHASE_PATIENCE;

    guint known;
    do {
        known = g_hash_table_size(signalled);
        g_ptr_array_set_size(chosen, 0);

        const GPtrArray *members = census_update(census);
        for (guint i = 0; i < members->len; i++) {
            Member *member = members->pdata[i];
            if (test && !test(member, data))
                continue;

            g_ptr_array_add(chosen, member);
            if (g_hash_table_add(signalled, GINT_TO_POINTER(member->pid)))
                member_signal(member, signal);
        }
    } while (g_hash_table_size(signalled) > known && g_get_monotonic_time() < deadline);

    return chosen;
}

guint census_kill(Census *census) {
    g_autoptr(GPtrArray) members = census_chase(census, SIGSTOP, NULL, NULL);
    return signal_each(members, SIGKILL);
}
