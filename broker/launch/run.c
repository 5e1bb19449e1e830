#include "broker/launch/run.h"

#include "base/path.h"
#include "base/places.h"
#include "base/tree.h"
#include "broker/client/daemon_link.h"
#include "broker/fs/git_links.h"
#include "broker/judge/protected_inodes.h"
#include "broker/judge/scratch.h"
#include "broker/kernel/floor.h"
#include "broker/kernel/kernel.h"
#include "broker/launch/environment.h"
#include "broker/launch/inherited.h"
#include "broker/launch/job.h"
#include "broker/launch/launch.h"
#include "broker/net/names.h"
#include "broker/net/nameserver.h"
#include "broker/net/owned.h"
#include "broker/report/denials.h"
#include "broker/report/summary.h"
#include "broker/report/uses.h"
#include "broker/trap/workers.h"
#include "policy/config/identity.h"
#include "policy/config/profile.h"
#include "policy/config/target.h"
#include "policy/rules/secrets.h"
#include "protocol/wording/words.h"
#include "undo/recorder.h"

#include <malloc.h>
#include <string.h>
#include <sys/wait.h>

/* The absolute path of the command as it was spelled, or NULL with errno set. */
static char *find_program(const char *command) {
    g_autofree char *cwd = g_get_current_dir();
    g_autofree char *found = strchr(command, '/') ? g_strdup(command) : g_find_program_in_path(command);
    errno = ENOENT;
    if (!found || access(found, X_OK) < 0)
        return NULL;
    return g_build_filename(found[0] == '/' ? "/" : cwd, found, NULL);
}

static int say_cannot_execute(const char *command, int cause) {
    words_say("%s: %s", command, cause == ENOENT && !strchr(command, '/') ? "command not found" : g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

static bool allow_flags(Setup *setup, const RunOptions *options, const char *cwd, GError **error) {
    for (char **name = options->kept_variables; name && *name; name++)
        g_hash_table_insert(setup->variables, g_strdup(*name), g_strdup("--env"));
    for (Kind kind = 0; kind < G_N_ELEMENTS(options->allowed); kind++) {
        g_autofree char *flag = g_strconcat("--", kind_name(kind), NULL);
        for (char **text = options->allowed[kind]; text && *text; text++) {
            g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
            g_autofree char *target = target_parse(kind, *text, cwd, trail, error);
            if (!target)
                return false;
            if (profiles_could_redirect(setup->policy, trail))
                return fail(error,
                            "%s %s passes through a symlink that a run could have made; if you mean %s, name that",
                            flag, *text, target);
            if (target[0] == '/' && access(target, F_OK) < 0)
                return fail_errno(error, "%s %s", flag, *text);
            setup_allow(setup, kind, target, flag, ALLOW_DELIBERATE);
        }
    }
    return true;
}

static bool gather_rules(Broker *broker, const char *program, GError **error) {
    const RunOptions *options = broker->options;
    g_autofree char *spelled_cwd = g_get_current_dir();
    g_autofree char *cwd = path_canonical(spelled_cwd, NULL);
    g_autofree char *project = options->project ? project_parse(options->project, error) : project_here();
    if (options->project && !project)
        return false;
    g_autofree char *agent =
        options->agent ? g_strdup(options->agent) : agent_name_default(options->argv, program, project);
    if (!agent_name_check(agent, error) || !(broker->setup = setup_new(agent, project, options->profiles, error)) ||
        !allow_flags(broker->setup, options, cwd, error))
        return false;

    g_autofree char *command = path_canonical(program, NULL);
    g_autofree char *helpers = places_helper(NULL);
    if (!path_is_directory(command))
        setup_allow(broker->setup, KIND_EXEC, command, "the command", ALLOW_PLAIN);
    setup_allow(broker->setup, KIND_EXEC, helpers, "askfirst's helpers", ALLOW_UNGUARDED);
    for (guint i = 0; i < broker->setup->notes->len; i++)
        words_say("%s", (const char *)broker->setup->notes->pdata[i]);
    if (!project)
        words_say("%s is not a project, so this run asks for every file; start it in a project's folder, or give "
                  "--project",
                  cwd);
    return true;
}

/* The daemon may date from an earlier session, so a dialog gets these from the run. A bare name means unset. */
static void describe_display(GVariantBuilder *fields) {
    static const char *const names[] = {"DISPLAY",     "WAYLAND_DISPLAY",     "XAUTHORITY",        "XDG_RUNTIME_DIR",
                                        "GDK_BACKEND", "XDG_CURRENT_DESKTOP", "AT_SPI_BUS_ADDRESS"};
    if (!g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
        return;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *variable = g_strjoin("=", names[i], g_getenv(names[i]), NULL);
        g_strv_builder_add(builder, variable);
    }
    g_auto(GStrv) variables = g_strv_builder_end(builder);
    g_variant_builder_add(fields, "{sv}", "display", g_variant_new("^aay", variables));
}

static GVariant *describe_run(const Broker *broker, const char *temporary, gint64 label) {
    g_auto(GStrv) secrets = secrets_values(environ);
    g_autofree char *bus = places_session_bus();
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "id", broker->id);
    field_text(&fields, "agent", broker->setup->agent);
    field_bytes(&fields, "project", broker->setup->project);
    g_variant_builder_add(&fields, "{sv}", "argv", g_variant_new("^aay", broker->options->argv));
    g_variant_builder_add(&fields, "{sv}", "secrets", g_variant_new("^aay", secrets));
    field_bytes(&fields, "temporary", temporary);
    field_number(&fields, "label", label);
    field_number(&fields, "started", g_get_real_time());
    if (broker->relay) {
        field_text(&fields, "prompt", "terminal");
    } else {
        field_text(&fields, "bus", bus);
        describe_display(&fields);
    }
    field_text(&fields, "withheld", broker->withheld[0] ? broker->withheld : NULL);
    field_number(&fields, "timeout", broker->options->timeout);
    return g_variant_builder_end(&fields);
}

static char *make_temporary(Setup *setup, GError **error) {
    char name[] = "/tmp/askfirst-run-XXXXXX";
    if (!g_mkdtemp(name)) {
        (void)fail_errno(error, "cannot make the run's temporary folder in /tmp");
        return NULL;
    }
    char *path = path_canonical(name, NULL);
    setup_allow(setup, KIND_WRITE, path, "the run's temporary folder", ALLOW_UNGUARDED);
    return path;
}

static bool confine(Broker *broker, char *temporary, gint64 label, GError **error) {
    if (!(broker->link = daemon_link_new(broker->setup, describe_run(broker, temporary, label), job_stop, error)))
        return false;
    setup_scan(broker->setup); /* while the daemon answers */
    if (!daemon_link_ready(broker->link, error))
        return false;
    guint generation;
    g_autoptr(Policy) policy = daemon_link_policy(broker->link, &generation);
    g_mkdir_with_parents(broker->setup->cache, 0700);
    g_auto(GStrv) programs = daemon_link_lasting_programs(broker->link);
    if (!(broker->floor =
              floor_new(broker, policy, programs, (char *[]){temporary, broker->setup->cache, NULL}, error)))
        return false;
    g_autofree const char **trees = floor_open_trees(broker->floor);
    daemon_link_set_floor(broker->link, trees);

    broker->pins = pins_new(policy);
    broker->recorder = recorder_new(broker->id, broker->setup->agent, broker->setup->project, NULL);
    broker->pointers = pointers_new();
    broker->names = names_new();
    broker->nameserver = nameserver_new(broker);
    broker->owned = owned_new();
    broker->scratch = scratch_new(broker->link);
    broker->denials = denials_new(broker->link);
    broker->uses = uses_new();
    broker->own_fds = open("/proc/self/fd", O_PATH | O_CLOEXEC);
    broker->root = open("/", O_PATH | O_CLOEXEC);
    return (broker->root >= 0 && broker->own_fds >= 0) || fail_errno(error, "cannot open /proc/self/fd");
}

/* Returns a wait status, or -1. */
static int supervise(Broker *broker, const Inheritance *inheritance, const char *program, char *temporary,
                     GError **error) {
    g_auto(GStrv) environment = environment_for_run(broker, temporary);
    const char *command = broker->options->argv[0];
    Child child;
    if (!inherited_prepare(broker, error) || !confine(broker, temporary, inheritance->label, error) ||
        !launch(broker, inheritance, strchr(command, '/') ? command : program, environment, &child, error) ||
        !workers_start(broker, error))
        return -1;
    inherited_release(broker);
    if (broker->relay) {
        relay_start(broker->relay, child.pid);
        broker->options->start_prompter(broker->relay, broker->link);
    }

    int status = job_wait(broker, child.pid);
    pointers_settle(broker);
    const char *first_unsaved;
    guint unsaved = recorder_finish(broker->recorder, &first_unsaved);
    denials_flush(broker->denials);
    summary_print(broker, unsaved, first_unsaved);
    int cause = launch_exec_error(&child);
    return cause ? W_EXITCODE(say_cannot_execute(command, cause), 0) : status;
}

static bool kernel_suffices(GError **error) {
    for (const Requirement *requirement = kernel_requirements; requirement->name; requirement++)
        if (!requirement->probe(error))
            return false;
    return true;
}

int broker_run(const RunOptions *options) {
    static Broker broker;
    Inheritance inheritance;
    launch_prepare(&inheritance);
    mallopt(M_ARENA_MAX, 2); /* Each worker would get an arena of its own. */

    g_autofree char *program = find_program(options->argv[0]);
    if (!program)
        return say_cannot_execute(options->argv[0], errno);

    g_autoptr(GError) error = NULL;
    g_autofree char *temporary = NULL;
    broker.options = options;
    broker.id = id_new();
    broker.abi = kernel_landlock_abi();
    broker.opens_regular = kernel_opens_regular();
    if (kernel_suffices(&error) && gather_rules(&broker, program, &error) &&
        (temporary = make_temporary(broker.setup, &error))) {
        int status = supervise(&broker, &inheritance, program, temporary, &error);
        tree_remove(AT_FDCWD, temporary);
        if (status >= 0)
            job_exit_as(status);
    }
    words_say("%s", error->message);
    return EXIT_OWN_FAILURE;
}
