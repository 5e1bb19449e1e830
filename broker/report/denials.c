#include "broker/report/denials.h"

#include "broker/client/methods.h"
#include "broker/kernel/locks.h"
#include "broker/report/quotes.h"
#include "shim/mark.h"

enum {
    MAX_DISTINCT = 1024,
    MAX_BY_OTHER_COMMANDS = 1024,

    /* The daemon serves no other run while it writes a batch, so there is a pause between two. */
    BATCH = 64,
    BATCH_PAUSE_MS = 20,

    NEW_DELAY_MS = 200,
    FIRST_REPEAT_DELAY_MS = 10 * 1000,
    LONGEST_REPEAT_DELAY_MS = 60 * 60 * 1000,
};

#define RESULT_STAYS_FRESH (100 * G_TIME_SPAN_MILLISECOND)

/* The target under which all past MAX_DISTINCT are counted. */
#define OTHERS "(others)"

/* tables_lock guards all of it. A Denial is never freed, and only its numbers change. */
struct Denials {
    DaemonLink *link;
    GHashTable *by_key;
    GPtrArray *all;
    GHashTable *first_tries; /* a thread → the key of its last denial, if the shim is about to try that call again */
    guint distinct;          /* how many of `all` are no other command's repeat of an earlier one */
    guint next_new;          /* the first of `all` that the log has not heard of */
    guint next_repeat;       /* the first whose repeats this round has not sent */
    guint repeat_delay;      /* It grows, so that a loop cannot fill the log. */
    bool new_are_due;
    bool repeats_are_due;
    gint64 nobody_until; /* see denials_recent_result() */
};

Denials *denials_new(DaemonLink *link) {
    Denials *denials = g_new0(Denials, 1);
    denials->link = link;
    denials->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    denials->all = g_ptr_array_new();
    denials->first_tries = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    denials->repeat_delay = FIRST_REPEAT_DELAY_MS;
    return denials;
}

typedef struct {
    Report reports[BATCH];
    size_t count;
    bool is_last;
} Batch;

/* Takes the unsent counts from `*next` on, and moves that on. The caller holds the lock. */
static void take_batch(Denials *denials, guint *next, Batch *batch) {
    batch->count = 0;
    for (; *next < denials->all->len && batch->count < BATCH; ++*next) {
        Denial *denial = denials->all->pdata[*next];
        if (denial->unsent == 0)
            continue;

        batch->reports[batch->count++] = (Report){
            .type = REPORT_DENIAL,
            .kind = denial->kind,
            .target = denial->target,
            .grant = denial->grant,
            .program = denial->program,
            .party = denial->party,
            .command = denial->command,
            .by = denial->by,
            .count = denial->unsent,
        };
        denial->unsent = 0;
    }
    batch->is_last = *next == denials->all->len;
}

/* Sends one batch of a round from the main loop. Returns whether the round goes on. */
static bool send_batch(Denials *denials, guint *next, bool *is_due) {
    Batch batch;
    lock_acquire(&tables_lock);
    take_batch(denials, next, &batch);
    *is_due = !batch.is_last;
    lock_release(&tables_lock);

    if (batch.count > 0)
        daemon_report(denials->link, batch.reports, batch.count);
    return !batch.is_last;
}

static void send_new(gpointer data) {
    Denials *denials = data;
    if (send_batch(denials, &denials->next_new, &denials->new_are_due))
        g_timeout_add_once(BATCH_PAUSE_MS, send_new, denials);
}

static void send_repeats(gpointer data) {
    Denials *denials = data;
    if (send_batch(denials, &denials->next_repeat, &denials->repeats_are_due))
        g_timeout_add_once(BATCH_PAUSE_MS, send_repeats, denials);
}

static void schedule_new(Denials *denials) {
    if (denials->new_are_due)
        return;

    denials->new_are_due = true;
    g_timeout_add_once(NEW_DELAY_MS, send_new, denials);
}

static void schedule_repeats(Denials *denials) {
    if (denials->repeats_are_due)
        return;

    denials->repeats_are_due = true;
    denials->next_repeat = 0;
    g_timeout_add_once(denials->repeat_delay, send_repeats, denials);
    denials->repeat_delay = MIN(2 * denials->repeat_delay, LONGEST_REPEAT_DELAY_MS);
}

static char *key_of(Kind kind, const char *target, Decider by, const char *grant) {
    return g_strdup_printf("%d %d %s %s", kind, by, grant ? grant : "", target);
}

static char *cause_of(Decider by, const Rule *rule) {
    if (by == DECIDER_PROTECTED || by == DECIDER_TOO_BROAD)
        return g_strdup(decider_name(by));
    if (by == DECIDER_RULE && rule && !rule->grant)
        return g_strconcat("denied by ", rule->origin, NULL);
    return NULL;
}

/* One denied call. */
typedef struct {
    const Call *call;
    Denied denied;
    const Rule *rule;
    Party party;
    const char *command;
} Event;

static Denial *denial_new(const Event *event) {
    const Denied *denied = &event->denied;
    Denial *denial = g_new0(Denial, 1);
    denial->kind = denied->kind;
    denial->target = g_strdup(denied->target);
    denial->by = denied->by;
    denial->program = call_program(event->call);
    denial->party = event->party;
    denial->command = g_strdup(event->command);
    denial->grant = g_strdup(denied->grant);
    denial->origin = g_strdup(denied->origin);
    denial->was_refused = denied->was_refused;
    denial->cause = cause_of(denied->by, event->rule);

    /* A quiet rule may name far more than the call needed, and a grant has only to name that. */
    bool goes_by_rule = event->rule && denied->by != DECIDER_QUIET;
    denial->unit = g_strdup(goes_by_rule ? event->rule->target : denied->target);
    return denial;
}

/* Returns the denial under `key`, or NULL if there is none. The caller holds the lock. */
static Denial *count_repeat(Denials *denials, const char *key) {
    Denial *denial = g_hash_table_lookup(denials->by_key, key);
    if (denial)
        schedule_repeats(denials);
    return denial;
}

static Denial *add_new(Denials *denials, const char *key, Denial *denial) {
    g_hash_table_insert(denials->by_key, g_strdup(key), denial);
    g_ptr_array_add(denials->all, denial);
    schedule_new(denials);
    return denial;
}

static Denial *count_under_others(Denials *denials, const Event *event) {
    Denied others = {.kind = event->denied.kind, .target = OTHERS, .by = event->denied.by};
    g_autofree char *key = g_strdup_printf("%d %d", others.kind, others.by);
    Denial *denial = count_repeat(denials, key);
    if (denial)
        return denial;

    denial = denial_new(&(Event){.call = event->call, .denied = others});
    g_free(denial->cause);
    denial->cause = g_strdup("too many to list");
    return add_new(denials, key, denial);
}

static char *key_with_command(const char *key, const Event *event) {
    const char *command = event->command ? event->command : "";
    return g_strdup_printf("by %d %zu %s %s", event->party, strlen(command), command, key);
}

/* For what the run has been denied before, under `key`. Past a limit, further commands are counted without a name. */
static Denial *count_again(Denials *denials, const char *key, Event event) {
    const Denial *first = g_hash_table_lookup(denials->by_key, key);
    if (first->party == event.party && g_strcmp0(first->command, event.command) == 0)
        return count_repeat(denials, key);

    if (denials->all->len - denials->distinct >= MAX_BY_OTHER_COMMANDS)
        event.command = NULL;

    g_autofree char *own_key = key_with_command(key, &event);
    Denial *denial = count_repeat(denials, own_key);
    return denial ? denial : add_new(denials, own_key, denial_new(&event));
}

static void keep_fresh(Denials *denials, Denial *denial) {
    gint64 now = g_get_monotonic_time();
    gint64 *fresh_until = denial->by == DECIDER_NOBODY ? &denials->nobody_until : &denial->fresh_until;
    if (*fresh_until <= now)
        *fresh_until = now + RESULT_STAYS_FRESH;
}

/*
 * A sealed run traps the shim's marked open too. The shim takes the denial for the kernel's and tries again, though the
 * program made one call. The caller holds the lock.
 */
static bool is_second_try(Denials *denials, const Call *call, const char *key) {
    if (call->author)
        return false;

    gpointer thread = GINT_TO_POINTER(call->tid);
    bool follows_first = g_strcmp0(g_hash_table_lookup(denials->first_tries, thread), key) == 0;
    g_hash_table_remove(denials->first_tries, thread);

    /* A run can imitate the mark, and never try again. */
    if (g_hash_table_size(denials->first_tries) == MAX_DISTINCT)
        g_hash_table_remove_all(denials->first_tries);
    if (call->args[5] == ASKFIRST_MARK)
        g_hash_table_insert(denials->first_tries, thread, g_strdup(key));

    return follows_first && call->args[5] == ASKFIRST_MAY_PAUSE;
}

bool denials_add(Denials *denials, const Call *call, const Denied *denied, const Rule *rule) {
    /* Nearly every command meets the quiet rules, and the log would get an entry for each. */
    g_autofree char *command = denied->by == DECIDER_QUIET ? NULL : quote_command(call_actor(call));
    Event event = {call, *denied, rule, quote_party(call_actor(call)), command};
    g_autofree char *key = key_of(denied->kind, denied->target, denied->by, denied->grant);

    HOLD_LOCK(&tables_lock);
    if (is_second_try(denials, call, key))
        return false;

    Denial *first = g_hash_table_lookup(denials->by_key, key);
    bool is_new = !first && denials->distinct < MAX_DISTINCT;
    denials->distinct += is_new;

    Denial *denial;
    if (first)
        denial = count_again(denials, key, event);
    else if (is_new)
        denial = add_new(denials, key, denial_new(&event));
    else
        denial = count_under_others(denials, &event);

    denial->count++;
    denial->unsent++;
    keep_fresh(denials, first ? first : denial);
    return is_new;
}

GArray *denials_list(Denials *denials) {
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(Denial));
    HOLD_LOCK(&tables_lock);
    for (guint i = 0; i < denials->all->len; i++)
        g_array_append_vals(copies, denials->all->pdata[i], 1);
    return copies;
}

bool denials_recent_result(Denials *denials, Kind kind, const char *target, AskResult *result) {
    g_autofree char *key = key_of(kind, target, DECIDER_TIMEOUT, NULL);
    g_autofree char *unasked_key = key_of(kind, target, DECIDER_NOBODY, NULL);
    gint64 now = g_get_monotonic_time();
    HOLD_LOCK(&tables_lock);

    /* The daemon hears of each request once, so that the user can allow it afterwards. */
    bool is_news = denials->distinct < MAX_DISTINCT && !g_hash_table_contains(denials->by_key, unasked_key);
    if (denials->nobody_until > now && !is_news) {
        *result = ASK_NOBODY;
        return true;
    }

    const Denial *denial = g_hash_table_lookup(denials->by_key, key);
    if (!denial || denial->fresh_until <= now)
        return false;

    *result = ASK_TIMEOUT;
    return true;
}

GPtrArray *denials_finish(Denials *denials) {
    guint next = 0;
    Batch batch = {.is_last = false};
    while (!batch.is_last) {
        lock_acquire(&tables_lock);
        take_batch(denials, &next, &batch);
        lock_release(&tables_lock);

        /* With no main loop left to make a pause, waiting for the reply gives other runs their turn. */
        if (!batch.is_last)
            daemon_report_and_wait(denials->link, batch.reports, batch.count);
        else if (batch.count > 0)
            daemon_report(denials->link, batch.reports, batch.count);
    }

    HOLD_LOCK(&tables_lock);
    return g_ptr_array_copy(denials->all, NULL, NULL);
}
