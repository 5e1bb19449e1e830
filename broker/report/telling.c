#include "broker/report/telling.h"

#include "broker/call/command_error.h"
#include "broker/kernel/locks.h"

enum {
    MAX_LINES = 20,

    /* A command that outlives this many others may hear a line again. */
    REMEMBERED_COMMANDS = 256,
};

typedef struct {
    guint32 number;
    GHashTable *topics;
} Told;

/* tables_lock guards this. */
static Told told[REMEMBERED_COMMANDS];

/* The number of the topic's line, from 1; or 0 if it gets none. */
static guint count_topic(const Command *command, const char *topic) {
    HOLD_LOCK(&tables_lock);
    Told *slot = &told[command->number % REMEMBERED_COMMANDS];
    if (slot->number != command->number) {
        g_clear_pointer(&slot->topics, g_hash_table_unref);
        *slot = (Told){command->number, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    }

    if (g_hash_table_size(slot->topics) > MAX_LINES || g_hash_table_contains(slot->topics, topic))
        return 0;

    g_hash_table_add(slot->topics, g_strdup(topic));
    return g_hash_table_size(slot->topics);
}

bool telling_is_news(const Call *call, const char *topic) {
    const Command *command = call_actor(call)->command;
    if (!command)
        return false;

    guint line = count_topic(command, topic);
    if (line > MAX_LINES)
        telling_say(call, "this command gets no more lines about permissions; askfirst status lists what was denied");
    return line > 0 && line <= MAX_LINES;
}

void telling_say_to(const Command *command, pid_t tid, const char *line) {
    g_autofree char *text = g_strconcat("askfirst: ", line, "\n", NULL);
    command_write_error(command, tid, text);
}

void telling_say(const Call *call, const char *line) {
    const Command *command = call_actor(call)->command;
    if (command)
        telling_say_to(command, call->tid, line);
}
