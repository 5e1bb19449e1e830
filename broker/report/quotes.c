#include "broker/report/quotes.h"

#include "broker/kernel/locks.h"
#include "broker/report/unwrap.h"
#include "policy/config/secret_values.h"
#include "policy/rules/secrets.h"

#include <unistd.h>

enum { REMEMBERED_COMMANDS = 64 };

typedef struct {
    guint32 number;
    char *text;
} Remembered;

/* A command that is denied in a loop is scrubbed only once. tables_lock guards this. */
static Remembered remembered[REMEMBERED_COMMANDS];

/* The broker's environment is that of the launch. */
static GStrv known_secrets(void) {
    static GStrv values;
    if (g_once_init_enter(&values))
        g_once_init_leave(&values, secrets_values(environ));
    return values;
}

Party quote_party(const Actor *actor) {
    if (!commands_are_enabled())
        return PARTY_RUN;
    return actor->role == ROLE_AGENT ? PARTY_AGENT : PARTY_COMMAND;
}

char *quote_text(const char *text) {
    return secrets_scrub(text, (const char *const *)known_secrets());
}

/* A script is scrubbed as what it is, the argument of a shell, whose name is then left out. */
char *quote_arguments_without(char *const *argv, GStrv secrets) {
    g_autofree char *script = unwrap_script(argv);
    if (!script)
        return secrets_scrub_command(argv, secrets);

    g_autofree char *line = secrets_scrub_command((char *[]){"-c", script, NULL}, secrets);
    return g_strdup(line + strlen("-c "));
}

char *quote_arguments(char *const *argv) {
    return quote_arguments_without(argv, known_secrets());
}

static char *recall(const Command *command) {
    HOLD_LOCK(&tables_lock);
    const Remembered *slot = &remembered[command->number % REMEMBERED_COMMANDS];
    return slot->number == command->number ? g_strdup(slot->text) : NULL;
}

static void remember(const Command *command, const char *text) {
    HOLD_LOCK(&tables_lock);
    Remembered *slot = &remembered[command->number % REMEMBERED_COMMANDS];
    g_free(slot->text);
    *slot = (Remembered){command->number, g_strdup(text)};
}

char *quote_command(const Actor *actor) {
    const Command *command = actor->command;
    if (!command || !command->argv)
        return NULL;

    char *text = recall(command);
    if (text)
        return text;

    text = quote_arguments(command->argv);
    remember(command, text);
    return text;
}
