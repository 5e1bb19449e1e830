/* wrap and unwrap: make an agent's own name start it confined. */
#include "base/places.h"
#include "policy/config/identity.h"
#include "policy/config/wrappers.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/usage.h"
#include "ui/cli/wrap/shells.h"

#include <stdio.h>
#include <string.h>

static const Column columns[] = {
    {.key = "agent", .heading = "AGENT"},
    {.key = "wrapper", .heading = "WRAPPER"},
    {.key = "program", .heading = "PROGRAM", .absent = "not found"},
    {0},
};

static int by_name(gconstpointer one, gconstpointer other) {
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static GPtrArray *wrapped_names(void) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = wrappers_path(WRAPPERS_SCRIPTS, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (!entries)
        return names;

    for (const char *name = g_dir_read_name(entries); name; name = g_dir_read_name(entries)) {
        if (wrappers_has(name))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, by_name);
    return names;
}

/* What the wrapper would start in this environment, or NULL. */
static char *real_program(const char *name) {
    char *on_path = wrappers_search_path(name);
    return on_path ? on_path : wrappers_remembered_program(name);
}

static void list_names(const GPtrArray *names, bool json) {
    g_autoptr(Listing) listing = listing_new(columns, json);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *wrapper = wrappers_path(WRAPPERS_SCRIPTS, name);
        g_autofree char *program = real_program(name);

        GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
        field_bytes(&fields, "agent", name);
        field_bytes(&fields, "wrapper", wrapper);
        field_bytes(&fields, "program", program);
        listing_add(listing, g_variant_builder_end(&fields));
    }
    listing_end(listing);
}

static int list_wrapped(bool json) {
    g_autoptr(GPtrArray) names = wrapped_names();
    if (names->len == 0 && !json && isatty(STDOUT_FILENO))
        puts("Nothing is wrapped. To wrap an agent: askfirst wrap claude");
    else
        list_names(names, json);
    return EXIT_SUCCESS;
}

/* The name becomes a file and a shell function. */
static bool check_name(const char *name, GError **error) {
    if (!agent_name_check(name, error))
        return false;
    if (!g_ascii_isalnum(name[0]))
        return fail(error, "cannot wrap '%s': a name has to start with a letter or a digit", name);
    if (g_str_equal(name, "askfirst"))
        return fail(error, "askfirst cannot wrap itself; name an agent, such as claude");
    if (program_is_interpreter(name))
        return fail(error, "cannot wrap %s, since other programs need it to start; use askfirst run -- %s", name, name);
    return true;
}

/* The absolute path of the program that an operand names. Its symlinks stay, since an update points them elsewhere. */
static char *find_agent(const char *operand, GError **error) {
    g_autofree char *name = g_path_get_basename(operand);
    if (!check_name(name, error))
        return NULL;

    bool is_path = strchr(operand, '/') != NULL;
    g_autofree char *found = is_path ? g_find_program_in_path(operand) : real_program(name);
    if (!found || wrappers_is_one(found)) {
        (void)fail(error, "there is no program %s to wrap; install it first, or give its path", operand);
        return NULL;
    }
    return g_canonicalize_filename(found, NULL);
}

static bool write_wrapper(const char *name, const char *program, GError **error) {
    g_autofree char *note = wrappers_path(WRAPPERS_FOUND, name);
    g_autofree char *folder = g_path_get_dirname(program);
    if (!g_file_set_contents(note, folder, -1, error))
        return false;

    g_autofree char *askfirst = places_program();
    g_autofree char *quoted = g_shell_quote(askfirst);
    g_autofree char *script = g_strdup_printf("#!/bin/sh\n"
                                              "# Starts %s with " WRAPPERS_SIGN ". To remove this: askfirst unwrap %s\n"
                                              "exec %s run -- %s \"$@\"\n",
                                              name, name, quoted, name);

    g_autofree char *wrapper = wrappers_path(WRAPPERS_SCRIPTS, name);
    return g_file_set_contents_full(wrapper, script, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0755, error);
}

static void tell_of_wrapper(const char *name, bool is_set_up) {
    g_autofree char *wrapper = wrappers_path(WRAPPERS_SCRIPTS, name);
    if (!isatty(STDOUT_FILENO)) {
        puts(wrapper);
        return;
    }

    g_autofree char *program = real_program(name);
    g_autofree char *shown_program = words_whole(program ? program : name);
    g_autofree char *shown_wrapper = words_visible(wrapper);
    if (is_set_up)
        printf("In a new terminal, typing %s starts %s confined.\n", name, shown_program);
    printf("In an editor, set the path of %s to:\n  %s\n", name, shown_wrapper);
}

/* `programs` holds absolute paths. */
static int wrap_programs(const GPtrArray *programs, bool json) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Traces) traces = traces_open(&error);
    if (!traces || !traces_make_own_folder(traces, &error))
        return report_failure(error);

    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < programs->len; i++) {
        char *name = g_path_get_basename(programs->pdata[i]);
        g_ptr_array_add(names, name);
        if (!write_wrapper(name, programs->pdata[i], &error))
            return report_failure(error);
    }

    bool is_set_up = shells_set_up(traces);
    if (json)
        list_names(names, true);
    for (guint i = 0; i < names->len && !json; i++)
        tell_of_wrapper(names->pdata[i], is_set_up);

    if (is_set_up && !json && isatty(STDOUT_FILENO))
        puts("Shells that are open now are not changed. For this one, run: exec $SHELL");
    return is_set_up ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_wrap(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_JSON(&json),
        {0},
    };
    const Usage usage = {
        .operands = "[AGENT…]",
        .summary = "Makes typing an agent's name start it confined, in bash, zsh and fish, and prints a path for "
                   "editors.\nAGENT is a program on PATH, or its path. With no AGENT, lists what is wrapped.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    if (!operands[0])
        return list_wrapped(json);

    /* Nothing changes unless every agent is found. */
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func(g_free);
    for (char **operand = operands; *operand; operand++) {
        char *program = find_agent(*operand, &error);
        if (!program)
            return report_failure(error);
        g_ptr_array_add(programs, program);
    }
    return wrap_programs(programs, json);
}

static bool remove_wrapper(const char *operand) {
    g_autofree char *name = g_path_get_basename(operand);
    if (!wrappers_has(name)) {
        words_say("%s is not wrapped; askfirst wrap lists what is", name);
        return false;
    }

    g_autofree char *wrapper = wrappers_path(WRAPPERS_SCRIPTS, name);
    if (unlink(wrapper) < 0) {
        words_say("cannot remove %s: %s", wrapper, g_strerror(errno));
        return false;
    }

    g_autofree char *note = wrappers_path(WRAPPERS_FOUND, name);
    unlink(note);
    if (isatty(STDOUT_FILENO))
        printf("Typing %s starts it unconfined again. An editor that has the wrapper's path needs the real one.\n",
               name);
    return true;
}

/* With no AGENT it lists, as wrap does. */
int command_unwrap(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        OPTION_FLAG("json", &json, "With no AGENT: print one JSON object a line"),
        {0},
    };
    const Usage usage = {
        .operands = "[AGENT…]",
        .summary = "Takes back askfirst wrap. After the last agent, your shells' start-up files are as they were.\n"
                   "With no AGENT, lists what is wrapped.",
        .options = options,
    };

    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);
    if (!operands[0])
        return list_wrapped(json);

    g_autoptr(Traces) traces = traces_open(&error);
    if (!traces)
        return report_failure(error);

    int status = EXIT_SUCCESS;
    for (char **operand = operands; *operand; operand++) {
        if (!remove_wrapper(*operand))
            status = EXIT_FAILURE;
    }

    g_autoptr(GPtrArray) left = wrapped_names();
    if (left->len == 0 && !traces_remove_all(traces))
        return EXIT_FAILURE;
    return status;
}
