/* askfirst-manage: finds and runs every command but `run`. */
#include "base/places.h"
#include "config.h"
#include "policy/config/identity.h"
#include "policy/config/profile.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/output.h"
#include "ui/cli/own_broker.h"
#include "ui/cli/usage.h"

#include <stdio.h>

typedef int CommandFunc(int argc, char **argv);

typedef struct {
    const char *name;
    CommandFunc *outside; /* Each is NULL where the command does not work. */
    CommandFunc *inside;
    const char *summary;
} Command;

static const Command commands[] = {
    {"run", NULL /* see front.c */, NULL, "Run a command confined to its project"},
    {"wrap", command_wrap, NULL, "Make typing an agent's name start it confined"},
    {"unwrap", command_unwrap, NULL, "Take that back"},
    {"pending", command_pending, NULL, "List the requests that wait for an answer"},
    {"allow", command_allow, NULL, "Allow a waiting request"},
    {"deny", command_deny, NULL, "Deny a waiting request"},
    {"watch", command_watch, NULL, "Answer requests in this terminal as they come"},
    {"grant", command_grant, NULL, "Allow or deny something before it is asked for"},
    {"grants", command_grants, NULL, "List the grants"},
    {"revoke", command_revoke, NULL, "Take grants back"},
    {"export", command_export, NULL, "Print an agent's grants as a project's .askfirst"},
    {"access", command_access, NULL, "List all that an agent may do, or who can reach something"},
    {"why", command_why, command_why_inside, "Show a verdict, and the rule or grant that gives it"},
    {"secrets", command_secrets, NULL, "List the secrets that can be lent to a run"},
    {"trust", command_trust, NULL, "Accept what a project's .askfirst allows"},
    {"log", command_log, NULL, "List what was asked and decided"},
    {"changes", command_changes, NULL, "List what a run changed"},
    {"undo", command_undo, NULL, "Take back what a run changed"},
    {"checkpoints", command_checkpoints, NULL, "List the moments that a run can be rewound to"},
    {"checkpoint", command_checkpoint, command_checkpoint_inside, "Mark this moment in a live run"},
    {"rewind", command_rewind, NULL, "Take a run back to a checkpoint"},
    {"store", command_store, NULL, "Show or empty what undo keeps"},
    {"runs", command_runs, NULL, "List the live and past runs"},
    {"ps", command_ps, NULL, "List the live runs"},
    {"stop", command_stop, NULL, "End a live run"},
    {"settings", command_settings, NULL, "Open the permissions window"},
    {"doctor", command_doctor, command_doctor, "Check what this kernel and desktop provide"},
    {"status", NULL, command_status, "Inside a run: show what it may do, and what it was denied"},
    {"request", NULL, command_request, "Inside a run: ask the user for something ahead of time"},
};

static void print_help(void) {
    puts("Usage:\n"
         "  askfirst COMMAND [OPTION…] [ARGUMENT…]\n"
         "\n"
         "Runs a program with access to its project, and asks you before it gets any more.\n"
         "\n"
         "Commands:");

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        printf("  %-12s %s\n", commands[i].name, commands[i].summary);

    puts("\n"
         "Options:\n"
         "  --help       Show this help; after a command, that command's\n"
         "  --version    Print the version\n"
         "\n"
         "To begin, start your agent in a project:\n"
         "  askfirst run -- claude\n"
         "\n"
         "To have it confined whenever you type its name:\n"
         "  askfirst wrap claude");
}

static const Command *find_command(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if ((commands[i].outside || commands[i].inside) && g_str_equal(commands[i].name, name))
            return &commands[i];
    return NULL;
}

static bool asks_for_help(const char *word) {
    static const char *const spellings[] = {"--help", "-h", "help", NULL};
    return g_strv_contains(spellings, word);
}

/* This is only a courtesy: what keeps a run from answering for the user is that it cannot reach the daemon. */
static int run_in_its_place(const Command *command, int argc, char **argv) {
    bool is_inside = own_broker_exists();
    CommandFunc *fitting = is_inside ? command->inside : command->outside;
    if (fitting)
        return fitting(argc, argv);

    CommandFunc *other = is_inside ? command->outside : command->inside;
    if (argc == 2 && argv[1][0] == '-' && asks_for_help(argv[1]))
        return other(argc, argv);

    if (is_inside)
        words_say("%s is for the user, and belongs in another terminal, outside this run; here there are askfirst "
                  "status, why, request and checkpoint",
                  command->name);
    else
        words_say("%s works only inside a run; here there are askfirst why, grant and log", command->name);
    return EXIT_FAILURE;
}

/* People type an agent's name where the command belongs. */
static int refuse_unknown(const char *name) {
    if (name[0] == '-') {
        words_say("unknown option '%s'; see askfirst --help", name);
        return EXIT_USAGE;
    }

    g_autofree char *program = g_find_program_in_path(name);
    g_autofree char *word = words_shell(name);
    if (!program && !profiles_exists(name))
        words_say("unknown command '%s'; see askfirst --help", name);
    else if (program_is_interpreter(name))
        words_say("unknown command '%s'; to start it confined: askfirst run -- %s", name, word);
    else
        words_say("unknown command '%s'; to start it confined: askfirst run -- %s, or from now on: askfirst wrap %s",
                  name, word, word);
    return EXIT_USAGE;
}

/* It starts over, since only askfirst itself knows `run`. */
static int print_help_of(char *name) {
    g_autofree char *program = places_program();
    execv(program, (char *[]){program, name, "--help", NULL});

    words_say("cannot start %s: %s; install askfirst again", program, g_strerror(errno));
    return EXIT_FAILURE;
}

static bool is_command(const char *name) {
    return g_str_equal(name, "run") || find_command(name);
}

static int run_command(int argc, char **argv) {
    const char *name = argv[0];
    if (asks_for_help(name) && argc > 1 && is_command(argv[1]))
        return print_help_of(argv[1]);
    if (asks_for_help(name)) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (g_str_equal(name, "--version")) {
        puts("askfirst " VERSION);
        return EXIT_SUCCESS;
    }

    const Command *command = find_command(name);
    if (!command)
        return refuse_unknown(name);

    usage_prepare(name);
    return run_in_its_place(command, argc, argv);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        words_say("a command is missing; see askfirst --help");
        return EXIT_USAGE;
    }

    int status = run_command(argc - 1, argv + 1);
    if (status != EXIT_SUCCESS)
        return status;

    g_autoptr(GError) error = NULL;
    if (!output_flush(&error))
        return report_failure(error);
    return EXIT_SUCCESS;
}
