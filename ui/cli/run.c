/* run: reads the options, and becomes the broker. */
#include "broker/launch/run.h"

#include "ui/cli/commands.h"
#include "ui/cli/usage.h"
#include "ui/cli/wrapped.h"
#include "ui/terminal/prompter.h"

#include <fcntl.h>

enum { MAX_TIMEOUT_SECONDS = 7 * 24 * 3600 };

static bool parse_timeout(const char *text, gint64 *timeout, GError **error) {
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    bool is_number = end != text && *end == '\0';
    bool is_in_range = seconds >= 0 && seconds <= MAX_TIMEOUT_SECONDS;
    if (!is_number || !is_in_range)
        return fail(error, "--timeout %s: give a number of seconds, up to %d", text, MAX_TIMEOUT_SECONDS);

    /* A time-out of 0 would mean that none was given. */
    *timeout = MAX((gint64)(seconds * G_USEC_PER_SEC), 1);
    return true;
}

static bool parse_prompt(const char *text, PromptPlace *place, GError **error) {
    static const char *const names[] = {
        [PROMPT_AUTO] = "auto", [PROMPT_TERMINAL] = "terminal", [PROMPT_DESKTOP] = "desktop"};

    for (PromptPlace each = 0; each < G_N_ELEMENTS(names); each++) {
        if (g_str_equal(text, names[each])) {
            *place = each;
            return true;
        }
    }
    return fail(error, "--prompt %s: use terminal, desktop or auto", text);
}

static bool parse_fds(char **texts, GArray *fds, GError **error) {
    for (char **text = texts; text && *text; text++) {
        gint64 number;
        bool is_number = g_ascii_string_to_signed(*text, 10, 0, G_MAXINT, &number, NULL);
        if (!is_number || fcntl((int)number, F_GETFD) < 0)
            return fail(error, "--keep-fd %s: no such descriptor is open", *text);

        int fd = (int)number;
        g_array_append_val(fds, fd);
    }
    return true;
}

/* Takes the texts, of which those that were not given are NULL. */
static bool parse_limits(char *texts[static LIMIT_KINDS], Limits *limits, GError **error) {
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++) {
        g_autofree char *text = g_steal_pointer(&texts[kind]);
        if (text && !limit_parse(kind, text, &limits->of[kind], error)) {
            g_prefix_error(error, "--%s %s: ", limit_name(kind), text);
            return false;
        }
    }
    return true;
}

static bool parse(int argc, char **argv, RunOptions *options, GError **error) {
    g_auto(GStrv) fds = NULL;
    g_autofree char *timeout = NULL;
    g_autofree char *prompt = NULL;
    char *limits[LIMIT_KINDS] = {0};
    const GOptionEntry entries[] = {
        OPTION_VALUE("agent", &options->agent, "NAME", "Whose grants apply (default: the command's name)"),
        OPTION_VALUE("project", &options->project, "DIR", "The project (default: the nearest folder with a .git)"),
        OPTION_LIST("profile", &options->profiles, "NAME", "Also apply this profile, such as read-only"),
        OPTION_LIST("read", &options->allowed[KIND_READ], "PATH", "Also allow reading this"),
        OPTION_LIST("write", &options->allowed[KIND_WRITE], "PATH", "Also allow changing this"),
        OPTION_LIST("net", &options->allowed[KIND_NET], "HOST[:PORT]", "Also allow connecting to this"),
        OPTION_LIST("listen", &options->allowed[KIND_LISTEN], "PORT", "Also allow listening to the network here"),
        OPTION_LIST("socket", &options->allowed[KIND_SOCKET], "PATH", "Also allow connecting to this unix socket"),
        OPTION_LIST("device", &options->allowed[KIND_DEVICE], "PATH", "Also allow this device and its group"),
        OPTION_LIST("mask", &options->allowed[KIND_MASK], "PATH", "Also allow reading this with stand-ins for secrets"),
        OPTION_LIST("secret", &options->allowed[KIND_SECRET], "NAME@HOST", "Lend this secret to this host"),
        OPTION_LIST("env", &options->kept_variables, "NAME", "Pass this variable on, even if it looks like a secret"),
        OPTION_LIST("keep-fd", &fds, "N", "Pass this descriptor on"),
        OPTION_FLAG("seal", &options->seal, "Check every read, so that secrets made later are guarded too"),
        OPTION_FLAG("no-ask", &options->no_ask, "Deny and log in place of asking"),
        OPTION_FLAG("strict", &options->strict, "As --no-ask, and exit 123 if it succeeds though something was denied"),
        OPTION_VALUE("prompt", &prompt, "WHERE", "terminal, desktop, or auto: the desktop if there is one"),
        OPTION_VALUE("timeout", &timeout, "SECONDS", "How long a request waits before it is denied"),
        OPTION_VALUE("memory", &limits[LIMIT_MEMORY], "SIZE", "End the greediest command above this, such as 4G"),
        OPTION_VALUE("cpus", &limits[LIMIT_CPUS], "N", "Use no more than this many cores, such as 2 or 0.5"),
        OPTION_VALUE("processes", &limits[LIMIT_PROCESSES], "N", "Have no more than this many processes and threads"),
        OPTION_VALUE("time", &limits[LIMIT_TIME], "DURATION", "End the run after this long, such as 2h, and exit 124"),
        OPTION_LIST(G_OPTION_REMAINING, &options->argv, NULL, NULL),
        {0},
    };

    g_autoptr(GOptionContext) context = g_option_context_new("[--] COMMAND [ARGUMENT…]");
    g_option_context_set_summary(context, "Runs a command with access to its project, and asks before it gets more.");
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (!options->argv)
        return fail(error, "COMMAND is missing");

    if (options->strict)
        options->no_ask = TRUE;

    if (prompt && !parse_prompt(prompt, &options->prompt, error))
        return false;
    if (timeout && !parse_timeout(timeout, &options->timeout, error))
        return false;
    if (!parse_limits(limits, &options->limits, error))
        return false;
    return parse_fds(fds, options->kept_fds, error);
}

/* Options would be ignored inside a run, so only a command line without any may go on there. */
static bool has_options(int argc, char **argv) {
    return argc > 1 && argv[1][0] == '-' && !g_str_equal(argv[1], "--");
}

int command_run(int argc, char **argv) {
    static RunOptions options;
    options.kept_fds = g_array_new(FALSE, FALSE, sizeof(int));
    options.start_prompter = prompter_start;

    bool is_plain = !has_options(argc, argv);
    g_autoptr(GError) error = NULL;
    if (!parse(argc, argv, &options, &error)) {
        /* The usual status for wrong usage could be taken for the command's own. */
        report_usage(error);
        return EXIT_OWN_FAILURE;
    }

    if (!wrapped_resolve(options.argv, &error)) {
        report_failure(error);
        return EXIT_NOT_FOUND;
    }
    if (is_plain && wrapped_is_in_run(options.argv))
        return wrapped_exec(options.argv);
    return broker_run(&options);
}
