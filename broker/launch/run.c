#include "broker/launch/run.h"
#include "broker/tty/mark.h"

#include "base/disk.h"
#include "base/places.h"
#include "base/tree.h"
#include "broker/client/methods.h"
#include "broker/fs/checkpoints.h"
#include "broker/fs/draft_review.h"
#include "broker/fs/git_links.h"
#include "broker/fs/masks.h"
#include "broker/kernel/kernel.h"
#include "broker/launch/command.h"
#include "broker/launch/environment.h"
#include "broker/launch/job.h"
#include "broker/launch/launch.h"
#include "broker/launch/rules.h"
#include "broker/launch/secrets.h"
#include "broker/launch/services.h"
#include "broker/limits/watcher.h"
#include "broker/report/limit_notices.h"
#include "broker/report/outline.h"
#include "broker/report/summary.h"
#include "broker/report/withheld.h"
#include "broker/trap/workers.h"
#include "policy/config/identity.h"
#include "policy/config/protected.h"
#include "policy/config/secret_values.h"
#include "policy/config/wrappers.h"
#include "protocol/wording/words.h"

#include <malloc.h>
#include <string.h>
#include <sys/wait.h>

/* Only this file sees it. Its members are in the order in which the steps below set them. */
typedef struct {
    const RunOptions *options;
    Inheritance inheritance;
    char *program; /* the absolute path of the command, as it was spelled */

    /* prepare() */
    char *id;
    gint64 label;
    Setup *setup;
    guint notes_said;
    Subject subject;
    char *temporary;
    Vault *vault;
    Environment environment;
    Invocation command;
    Streams streams;
    Job *job;

    /* join_daemon() */
    DaemonLink *link;
    GrantCache *grants;

    /* confine() */
    Floor *floor;
    Services services;
    bool has_reader; /* see outline.h */

    /* start() */
    Child child;
    Watcher *watcher;
    Mark *mark; /* NULL with a relay, where the prompt marks the terminal */
} Run;

/* A wrapper would only start another run, so the program that it hides is taken if there is one. */
static char *search_path(const char *name) {
    char *real = wrappers_search_path(name);
    return real ? real : g_find_program_in_path(name);
}

/* NULL with errno set if there is none. */
static char *find_program(const char *command) {
    g_autofree char *found = strchr(command, '/') ? g_strdup(command) : search_path(command);
    if (!found) {
        errno = ENOENT;
        return NULL;
    }
    if (access(found, X_OK) < 0)
        return NULL;

    if (found[0] == '/')
        return g_steal_pointer(&found);
    g_autofree char *cwd = g_get_current_dir();
    return g_build_filename(cwd, found, NULL);
}

/* Returns the exit status that a shell would give. */
static int say_cannot_execute(const char *command, int cause) {
    bool was_searched_for = cause == ENOENT && !strchr(command, '/');
    words_say("%s: %s", command, was_searched_for ? "command not found" : g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

static bool check_kernel(GError **error) {
    for (const Requirement *requirement = kernel_requirements; requirement->name; requirement++)
        if (!requirement->probe(error))
            return false;
    return true;
}

static bool make_temporary(Run *run, GError **error) {
    char on_disk[] = "/tmp/askfirst-run-XXXXXX";
    const char *name = g_mkdtemp(on_disk);

    /* A run may be what the user needs to clear a full disk. */
    char in_memory[] = "/dev/shm/askfirst-run-XXXXXX";
    if (!name && (errno == ENOSPC || errno == EDQUOT)) {
        words_say("/tmp is full, so this run's temporary folder is in /dev/shm, which is memory");
        name = g_mkdtemp(in_memory);
    }
    if (!name)
        return fail_errno(error, "cannot make the run's temporary folder in /tmp");

    run->temporary = path_canonical(name, NULL);
    setup_allow(run->setup, KIND_WRITE, run->temporary, "the run's temporary folder", ALLOW_UNGUARDED);
    return true;
}

/* All that needs no daemon. */
static bool prepare(Run *run, GError **error) {
    run->id = id_new();
    run->label = launch_choose_label();
    run->setup = rules_for_run(run->options, run->program, error);
    if (!run->setup)
        return false;
    rules_say_notes(run->setup, &run->notes_said);
    run->subject = rules_subject(run->setup);

    if (!make_temporary(run, error))
        return false;
    run->vault = vault_new(run->setup->agent, run->setup->project);
    run->environment = environment_for_run(run->setup, run->vault, run->id, run->temporary);
    run->command = command_for_run(run->setup, run->options->argv, run->program, &run->environment.variables);

    if (!streams_prepare(run->options, &run->streams, error))
        return false;
    run->job = job_new(run->streams.relay, error);
    return run->job != NULL;
}

/* The daemon may date from an earlier session, so a dialog gets these from the run. A bare name means unset. */
static GStrv display_variables(void) {
    static const char *const names[] = {"DISPLAY",     "WAYLAND_DISPLAY",     "XAUTHORITY",        "XDG_RUNTIME_DIR",
                                        "GDK_BACKEND", "XDG_CURRENT_DESKTOP", "AT_SPI_BUS_ADDRESS"};
    if (!g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
        return NULL;

    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *variable = g_strjoin("=", names[i], g_getenv(names[i]), NULL);
        g_strv_builder_add(variables, variable);
    }
    return g_strv_builder_end(variables);
}

static RunInfo *describe(const Run *run) {
    RunInfo *info = g_new0(RunInfo, 1);
    info->id = g_strdup(run->id);
    info->agent = g_strdup(run->setup->agent);
    info->project = g_strdup(run->setup->project);
    info->repository = g_strdup(run->setup->repository);
    info->argv = g_strdupv(run->options->argv);
    info->secrets = secrets_values(environ);
    info->started = g_get_real_time();
    info->timeout = run->options->timeout;
    info->has_commands = run->setup->has_commands;
    info->takes_packed_grants = true;
    info->temporary = g_strdup(run->temporary);
    info->label = run->label;
    if (run->environment.withheld[0])
        info->withheld = g_strdup(run->environment.withheld);

    info->asks_in_terminal = run->streams.relay != NULL;
    if (!info->asks_in_terminal) {
        info->bus = places_session_bus();
        info->display = display_variables();
    }
    return info;
}

static void stop_run(void *data) {
    Run *run = data;
    watcher_stop_pacing(run->watcher);
    job_stop(run->job);
}

/* `tuple` is NULL when the connection was lost, which does not end the run. */
static void on_stop(GVariant *tuple, void *run) {
    if (tuple)
        stop_run(run);
}

static bool join_daemon(Run *run, GError **error) {
    run->link = daemon_link_new(error);
    if (!run->link)
        return false;
    daemon_link_subscribe(run->link, "Stop", on_stop, run);

    /* The project is scanned while the daemon answers. */
    g_autoptr(RunInfo) info = describe(run);
    Registration registration = daemon_begin_register(run->link, info);
    run->grants = grant_cache_new(run->link);
    setup_scan(run->setup);
    rules_say_notes(run->setup, &run->notes_said);

    g_auto(GStrv) directories = daemon_finish_register(run->link, registration, error);
    if (!directories)
        return false;

    /* The daemon may keep its files elsewhere than this environment would have it. */
    for (char **directory = directories; *directory; directory++)
        protected_add(run->setup->policy, KIND_READ, *directory, PROTECTED_OWN_FILES);
    return grant_cache_load(run->grants, run->setup->policy, directories[0], error);
}

static bool make_floor(Run *run, GError **error) {
    /* If the caches' folder cannot be made, it is left out of the floor, and tools meet the same error themselves. */
    g_mkdir_with_parents(run->setup->cache, 0700);

    g_autoptr(Policy) policy = grant_cache_floor_policy(run->grants);
    g_auto(GStrv) programs = grant_cache_lasting_programs(run->grants);
    FloorPlan plan = {
        .subject = &run->subject,
        .at_launch = run->setup->policy,
        .policy = policy,
        .servers = run->setup->servers,
        .programs = programs,
        .writable = (char *[]){run->temporary, run->setup->cache, NULL},
        .seal = run->options->seal,
        .has_secrets = run->setup->has_secrets,
        .has_commands = run->setup->has_commands,
    };
    run->floor = floor_new(&plan, error);
    if (!run->floor)
        return false;

    g_autofree const char **trees = floor_open_trees(run->floor);
    daemon_set_floor(run->link, trees);
    return true;
}

/* The flag that switches the agent's own sandbox off, unless the command has it. */
static const char *missing_sandbox_flag(const Run *run) {
    const char *flag = run->setup->sandbox_flag;
    g_autofree char *command = g_strjoinv(" ", run->command.argv);
    return flag && !strstr(command, flag) ? flag : NULL;
}

static void prepare_secrets(Run *run, const Policy *policy) {
    SecretsPlan plan = {
        .setup = run->setup,
        .subject = &run->subject,
        .policy = policy,
        .vault = run->vault,
        .consent = &run->services.consent,
        .temporary = run->temporary,
        .variables = &run->environment.variables,
    };
    secrets_prepare(&plan, &run->services);
}

static bool prepare_commands(Run *run, GError **error) {
    if (!run->setup->has_commands)
        return true;
    if (!run->label)
        return fail(error, "the hard limit on file locks is set, and askfirst needs it to tell an agent from its "
                           "commands; start the run where `ulimit -Hx` says unlimited");

    CommandEnvironment *variables = command_environment_new(run->setup, run->environment.variables);
    Boundary *boundary = boundary_new(run->setup, &run->services.access, variables, error);
    if (!boundary)
        return false;
    run->services.programs.boundary = boundary;

    g_autofree char *agent = agent_profile(run->setup->agent);
    if (command_fetches_agent(run->options->argv, agent)) {
        words_say("until %s has started the program %s, all that it runs has the agent's login and key",
                  run->options->argv[0], agent);
        boundary_await_agent(boundary, agent);
    }
    return true;
}

static bool confine(Run *run, GError **error) {
    g_autoptr(Policy) policy = grant_cache_policy(run->grants, &(guint){0});
    if (!make_floor(run, error))
        return false;

    ServicesPlan plan = {
        .run_id = run->id,
        .agent = run->setup->agent,
        .sandbox_flag = missing_sandbox_flag(run),
        .subject = &run->subject,
        .no_ask = run->options->no_ask,
        .asks_at_lookup = run->setup->asks_at_lookup,
        .link = run->link,
        .grants = run->grants,
        .policy = run->setup->policy,
        .floor = run->floor,
        .terminals = run->streams.terminals,
        .caches = caches_new(run->setup, &run->subject),
    };
    if (!services_init(&run->services, &plan, error))
        return false;

    run->services.files.masks = masks_new(run->vault);
    prepare_secrets(run, policy);
    if (!prepare_commands(run, error))
        return false;

    run->has_reader = outline_has_reader();
    if (run->has_reader)
        outline_say_start(run->setup, run->environment.withheld);
    else
        withheld_say_if_new(run->setup, run->environment.withheld);
    return true;
}

/* The first process waits in its exec until the workers start, so nothing runs without its limits. */
static bool apply_limits(Run *run, GError **error) {
    WatcherPlan plan = {
        .run_id = run->id,
        .link = run->link,
        .limits = run->setup->limits,
        .first = run->child.pid,
        .stop_run = stop_run,
        .data = run,
    };
    run->watcher = watcher_start(&plan, error);
    if (!run->watcher) {
        kill(run->child.pid, SIGKILL);
        return false;
    }

    if (watcher_is_active(run->watcher))
        job_set_watched(run->job);
    return true;
}

static bool start(Run *run, GError **error) {
    Launch launch = {
        .program = run->command.program,
        .argv = run->command.argv,
        .environment = run->environment.variables,
        .inheritance = &run->inheritance,
        .streams = &run->streams,
        .floor = run->floor,
        .label = run->label,
    };
    if (!launch_begin(&launch, &run->child, error))
        return false;
    if (!services_protect(&run->services, run->setup->policy, error))
        return false;

    checkpoints_start(&run->services.files);
    if (!launch_finish(&launch, &run->child, error))
        return false;
    if (!apply_limits(run, error))
        return false;

    if (run->setup->has_commands)
        commands_enable(run->label, run->child.pid);

    run->services.listener.fd = run->child.listener;
    if (!workers_start(&run->services.listener, &run->services.dispatcher, error))
        return false;

    streams_release(&run->streams);
    if (run->streams.relay) {
        relay_start(run->streams.relay, run->child.pid);
        run->options->start_prompter(run->streams.relay, run->link);
    } else {
        run->mark = mark_start(run->link, run->setup->agent);
    }
    return true;
}

static bool has_loud_denial(const GPtrArray *denials) {
    for (guint i = 0; i < denials->len; i++) {
        const Denial *denial = denials->pdata[i];
        if (denial->by != DECIDER_QUIET)
            return true;
    }
    return false;
}

/* Completes the run's records, and says what the user should know of it. Returns the run's wait status. */
static int finish(Run *run, int status) {
    const Files *files = &run->services.files;
    if (git_links_are_pending(files->git_links)) {
        g_autoptr(Policy) policy = grant_cache_policy(run->grants, &(guint){0});
        git_links_settle(files->git_links, policy);
    }

    checkpoints_stop(files);
    const char *first_unsaved;
    guint unsaved = recorder_finish(files->recorder, &first_unsaved);
    summary_print_unsaved(run->id, unsaved, first_unsaved);

    g_autoptr(GPtrArray) denials = denials_finish(run->services.asker.denials);
    summary_print_denials(denials, run->setup, &run->subject, run->grants);
    if (denials->len > 0 || (status != 0 && isatty(STDERR_FILENO)))
        withheld_say(run->environment.withheld);
    if (run->has_reader)
        outline_say_end(recorder_run(files->recorder));

    if (status != 0 || !run->options->strict || !has_loud_denial(denials))
        return status;

    words_say("the command succeeded, but something was denied, so --strict exits %d", EXIT_WAS_DENIED);
    return W_EXITCODE(EXIT_WAS_DENIED, 0);
}

static bool is_cut_short(const void *job) {
    return job_is_cut_short(job);
}

G_NORETURN static void supervise(Run *run) {
    int status = job_wait(run->job, run->child.pid, &run->services.listener);
    watcher_stop(run->watcher);
    lending_finish(run->services.network.lending);
    draft_review_finish(run->services.files.review, is_cut_short, run->job);
    if (run->mark)
        mark_stop(run->mark);
    job_release_terminal(run->job);
    ipc_remove_all(run->services.ipc);
    status = finish(run, status);

    limit_notices_finish();
    if (watcher_ran_out_of_time(run->watcher))
        status = W_EXITCODE(EXIT_OUT_OF_TIME, 0);

    int cause = launch_exec_error(&run->child);
    if (cause)
        status = W_EXITCODE(say_cannot_execute(run->options->argv[0], cause), 0);

    /* The folder goes before the connection does: the daemon takes one that is left for the sign of a killed broker. */
    tree_remove(AT_FDCWD, run->temporary);
    daemon_link_drain(run->link);
    job_exit_as(run->job, status);
}

static bool set_up(Run *run, GError **error) {
    if (!check_kernel(error))
        return false;
    if (!prepare(run, error))
        return false;
    if (!join_daemon(run, error))
        return false;
    if (!confine(run, error))
        return false;
    if (start(run, error))
        return true;

    checkpoints_stop(&run->services.files);
    return false;
}

static int give_up(const Run *run, const GError *error) {
    if (run->temporary)
        tree_remove(AT_FDCWD, run->temporary);

    words_say("%s", error->message);
    return EXIT_OWN_FAILURE;
}

int broker_run(const RunOptions *options) {
    /* Workers use the run until the process has ended. */
    static Run run;
    run.options = options;

    g_autoptr(GError) error = NULL;
    if (!launch_prepare(&run.inheritance, &error))
        return give_up(&run, error);

    /* Each worker would get an arena of its own. */
    mallopt(M_ARENA_MAX, 2);

    run.program = find_program(options->argv[0]);
    if (!run.program)
        return say_cannot_execute(options->argv[0], errno);

    if (!set_up(&run, &error))
        return give_up(&run, error);
    supervise(&run);
}
