#include "broker/limits/culling.h"

#include "broker/call/commands.h"
#include "broker/report/limit_notices.h"

#include <signal.h>

/* The keys that name no single command. Every other is a command's number, or else the process ID of a branch. */
enum { KEY_AGENT = -1, KEY_STRAYS = -2 };

typedef struct {
    gint64 key;
    guint64 amount;
    guint64 started; /* Of two that use the same, the later one goes. */
    pid_t largest;   /* of its processes */
    guint64 largest_amount;
} Group;

static gint64 key_of(const Culling *culling, const Member *member) {
    if (commands_are_enabled()) {
        g_auto(Actor) actor = actor_of_thread(member->pid);
        return actor.role == ROLE_AGENT ? KEY_AGENT : (gint64)actor.number;
    }

    if (member->pid == culling->first)
        return KEY_AGENT;

    /* The processes of a fork bomb lose their parents, and ending a few of them would only make room for more. */
    if (member->is_stray && culling->kind == LIMIT_PROCESSES)
        return KEY_STRAYS;
    return member->branch;
}

static guint64 amount_of(const Culling *culling, const Member *member) {
    if (culling->kind == LIMIT_MEMORY)
        return member->exact_memory;
    return member->times.threads;
}

static Group *obtain_group(GHashTable *by_key, GPtrArray *groups, gint64 key) {
    Group *group = g_hash_table_lookup(by_key, &key);
    if (group)
        return group;

    group = g_new0(Group, 1);
    group->key = key;
    g_hash_table_insert(by_key, &group->key, group);
    g_ptr_array_add(groups, group);
    return group;
}

static int compare_greed(const void *one, const void *other) {
    const Group *first = *(const Group *const *)one;
    const Group *second = *(const Group *const *)other;
    if (first->amount != second->amount)
        return first->amount > second->amount ? -1 : 1;
    if (first->started != second->started)
        return first->started > second->started ? -1 : 1;
    return 0;
}

/* The greediest comes first. */
static GPtrArray *form_groups(const Culling *culling) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    GPtrArray *groups = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < culling->members->len; i++) {
        const Member *member = culling->members->pdata[i];
        if (member->is_ended)
            continue;

        guint64 amount = amount_of(culling, member);
        Group *group = obtain_group(by_key, groups, key_of(culling, member));
        group->amount += amount;
        group->started = MAX(group->started, member->times.started);
        if (amount >= group->largest_amount) {
            group->largest = member->pid;
            group->largest_amount = amount;
        }
    }

    g_ptr_array_sort(groups, compare_greed);
    return groups;
}

static guint64 add_up(const GPtrArray *groups, bool with_agent) {
    guint64 sum = 0;
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        if (with_agent || group->key != KEY_AGENT)
            sum += group->amount;
    }
    return sum;
}

typedef struct {
    const Culling *culling;
    GHashTable *keys; /* of the groups that are to end */
} Choice;

static bool is_chosen(const Member *member, const void *data) {
    const Choice *choice = data;
    gint64 key = key_of(choice->culling, member);
    return g_hash_table_contains(choice->keys, &key);
}

/* A command hears why before it is killed, since its standard error is reached through one of its processes. */
static void end_groups(const Culling *culling, const GPtrArray *chosen) {
    g_autoptr(GHashTable) keys = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < chosen->len; i++) {
        Group *group = chosen->pdata[i];
        g_hash_table_add(keys, &group->key);
    }
    Choice choice = {culling, keys};

    /* A fork bomb would fill each place that a kill frees. Nothing else is stopped, since a shell would report that. */
    if (culling->kind == LIMIT_PROCESSES)
        g_ptr_array_unref(census_chase(culling->census, SIGSTOP, is_chosen, &choice));

    for (guint i = 0; i < chosen->len; i++) {
        const Group *group = chosen->pdata[i];
        limit_notice_command_ended(culling->kind, culling->limit, group->largest, group->amount);
    }

    g_autoptr(GPtrArray) members = census_chase(culling->census, SIGKILL, is_chosen, &choice);
    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        member->is_ended = true;
    }
}

Culled cull_commands(const Culling *culling) {
    g_autoptr(GPtrArray) groups = form_groups(culling);
    guint64 seen = add_up(groups, true);
    guint64 used = MAX(seen, culling->charged);
    guint64 limit = culling->limit;
    if (used <= limit)
        return CULLED_NOTHING;

    /* What the kernel counts beyond the processes, such as a memfd, may be a command's and go with it. */
    guint64 of_commands = add_up(groups, false);
    if (of_commands == 0 || seen - of_commands > limit)
        return CULLED_TOO_LITTLE;

    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++) {
        Group *group = groups->pdata[i];
        if (group->key == KEY_AGENT)
            continue;

        g_ptr_array_add(chosen, group);
        seen -= group->amount;
        if (seen <= limit)
            break;
    }

    end_groups(culling, chosen);
    return CULLED_COMMANDS;
}
