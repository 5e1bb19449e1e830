/* doctor: what this kernel, installation and desktop provide, and how to mend what is missing. */
#include "base/places.h"
#include "broker/kernel/kernel.h"
#include "broker/launch/preview.h"
#include "broker/limits/cgroup.h"
#include "broker/limits/scope.h"
#include "policy/config/identity.h"
#include "policy/config/setup_load.h"
#include "policy/scan/scan.h"
#include "protocol/wording/words.h"
#include "ui/cli/commands.h"
#include "ui/cli/listing.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

#include <linux/filter.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define NOTIFICATIONS "org.freedesktop.Notifications"
#define ANSWER_BY_HAND "or give runs a --timeout and answer with askfirst pending and askfirst allow"

enum { DESKTOP_TIMEOUT_MS = 5000 };

typedef enum { STATUS_OK, STATUS_WARNING, STATUS_FAILED } Status;

typedef struct {
    Listing *listing;
    GError *failure; /* of the first check that has failed */
} Diagnosis;

static const Column columns[] = {
    {.key = "check", .heading = "CHECK"},
    {.key = "status", .heading = "STATUS"},
    {.key = "detail", .heading = "DETAIL"},
    {0},
};

static void add_row(Diagnosis *diagnosis, const char *check, Status status, const char *detail) {
    static const char *const names[] = {[STATUS_OK] = "ok", [STATUS_WARNING] = "warning", [STATUS_FAILED] = "failed"};

    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "check", check);
    field_text(&fields, "status", names[status]);
    field_text(&fields, "detail", detail);
    listing_add(diagnosis->listing, g_variant_builder_end(&fields));
}

static void add_failure(Diagnosis *diagnosis, const char *check, const GError *error) {
    add_row(diagnosis, check, STATUS_FAILED, error->message);
    if (!diagnosis->failure)
        diagnosis->failure = g_error_copy(error);
}

/* Returns whether the requirement is met. */
static bool check_required(Diagnosis *diagnosis, const Requirement *requirement) {
    g_autoptr(GError) error = NULL;
    if (!requirement->probe(&error)) {
        add_failure(diagnosis, requirement->name, error);
        return false;
    }

    add_row(diagnosis, requirement->name, STATUS_OK, NULL);
    return true;
}

/* A filter cannot be taken off again, so this is for a child process. */
static bool second_listener_is_refused(void) {
    struct sock_filter allow_all = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog program = {1, &allow_all};

    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, LISTENER_FLAGS, &program) >= 0)
        return false;
    return errno == EBUSY;
}

/* This is not among the kernel's requirements, since a launch finds it out by itself. */
static bool probe_sole_listener(GError **error) {
    pid_t child = fork();
    if (child < 0)
        return fail_errno(error, "cannot start a process");
    if (child == 0)
        _exit(second_listener_is_refused() ? EXIT_FAILURE : EXIT_SUCCESS);

    int status = 0;
    waitpid(child, &status, 0);
    if (status == W_EXITCODE(EXIT_FAILURE, 0))
        return fail(error, KERNEL_HAS_LISTENER);
    return true;
}

/* The run's boundary is the same on every kernel. What Landlock cannot check, the broker does, at a price. */
static void check_landlock_abi(Diagnosis *diagnosis) {
    static const struct {
        int abi;
        const char *check;
        const char *detail;
    } gaps[] = {
        {ABI_TRUNCATE, "truncation", "before Linux 6.2, askfirst checks every open with O_TRUNC, which is slower"},
        {ABI_SCOPES, "signals",
         "before Linux 6.12, askfirst checks each signal, and refuses pidfd_send_signal and F_SETOWN_EX"},
        {ABI_SCOPES, "commands",
         "before Linux 6.12, a command can have the terminal that it shares with the agent signal the agent (O_ASYNC); "
         "the agent's login, key, memory and descriptors stay out of its reach"},
        {ABI_UDP, "datagrams", "before Linux 7.2, askfirst performs every sendmsg, which is slower"},
    };

    int abi = kernel_landlock_abi();
    if (abi < ABI_MINIMUM)
        return;

    const char *remark = g_getenv("ASKFIRST_LANDLOCK_ABI") ? " (ASKFIRST_LANDLOCK_ABI is set)" : "";
    g_autofree char *detail = g_strdup_printf("%d%s", abi, remark);
    add_row(diagnosis, "Landlock ABI", STATUS_OK, detail);

    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (abi < gaps[i].abi)
            add_row(diagnosis, gaps[i].check, STATUS_OK, gaps[i].detail);
}

static bool probe_profiles(GError **error) {
    g_autoptr(Setup) setup = setup_load("doctor", NULL, NULL, error);
    return setup != NULL;
}

static bool probe_daemon(GError **error) {
    g_autoptr(GVariant) grants = manager_list("ListGrants", g_variant_new("(s)", ""), error);
    return grants != NULL;
}

static bool probe_database(GError **error) {
    GDBusConnection *connection = manager_connection(error);
    if (!connection)
        return false;

    g_autoptr(GVariant) reply = client_call_slow(connection, "CheckDatabase", NULL, error);
    return reply != NULL;
}

/* Runs start as long as their grants can be read, so damage elsewhere would go unnoticed while the log loses entries.
 */
static void check_database(Diagnosis *diagnosis) {
    g_autoptr(GError) error = NULL;
    if (probe_database(&error))
        add_row(diagnosis, "database", STATUS_OK, NULL);
    else if (client_error_is_old_daemon(error))
        add_row(diagnosis, "database", STATUS_WARNING, "askfirstd is of an older release; end it and try again");
    else
        add_failure(diagnosis, "database", error);
}

static GVariant *notifications_call(GDBusConnection *bus, const char *method, const char *reply_type, GError **error) {
    GVariant *reply =
        g_dbus_connection_call_sync(bus, NOTIFICATIONS, "/org/freedesktop/Notifications", NOTIFICATIONS, method, NULL,
                                    G_VARIANT_TYPE(reply_type), G_DBUS_CALL_FLAGS_NONE, DESKTOP_TIMEOUT_MS, NULL, NULL);
    if (!reply)
        (void)fail(error, "no notification server, such as dunst or mako, answers");
    return reply;
}

/* Gives the server's name and version in `server`. */
static bool probe_notification_server(GDBusConnection *bus, char **server, GError **error) {
    g_autoptr(GVariant) information = notifications_call(bus, "GetServerInformation", "(ssss)", error);
    if (!information)
        return false;

    const char *name;
    const char *version;
    g_variant_get(information, "(&s&s&s&s)", &name, NULL, &version, NULL);

    g_autoptr(GVariant) reply = notifications_call(bus, "GetCapabilities", "(as)", error);
    if (!reply)
        return false;

    g_autofree const char **capabilities = NULL;
    g_variant_get(reply, "(^a&s)", &capabilities);
    if (!g_strv_contains(capabilities, "actions"))
        return fail(error, "%s shows no buttons", name);

    *server = g_strconcat(name, " ", version, NULL);
    return true;
}

static bool probe_notifications(char **server, GError **error) {
    g_autofree char *notifier = places_helper("askfirst-notify");
    if (access(notifier, X_OK) < 0)
        return fail(error, "%s is missing (install askfirst again)", notifier);

    g_autofree char *address = places_session_bus();
    if (!address)
        return fail(error, "no session bus, so a run that has a terminal asks there");

    GDBusConnectionFlags flags =
        G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION;
    g_autoptr(GDBusConnection) bus = g_dbus_connection_new_for_address_sync(address, flags, NULL, NULL, NULL);
    if (!bus)
        return fail(error, "no session bus answers at DBUS_SESSION_BUS_ADDRESS, %s", address);

    return probe_notification_server(bus, server, error);
}

static bool has_dialog(void) {
    if (!g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
        return false;

    g_autofree char *program = places_helper("askfirst-gtk");
    return access(program, X_OK) == 0;
}

/* Runs work without prompts on the desktop, so this is never a failure. */
static void check_notifications(Diagnosis *diagnosis) {
    g_autoptr(GError) error = NULL;
    g_autofree char *server = NULL;
    if (probe_notifications(&server, &error)) {
        add_row(diagnosis, "desktop prompts", STATUS_OK, server);
        return;
    }

    if (has_dialog()) {
        g_autofree char *detail = g_strconcat("the dialog, in place of notifications: ", error->message, NULL);
        add_row(diagnosis, "desktop prompts", STATUS_OK, detail);
        return;
    }

    g_autofree char *detail =
        g_strconcat(error->message, "; for a run that cannot ask, use askfirst watch, " ANSWER_BY_HAND, NULL);
    add_row(diagnosis, "desktop prompts", STATUS_WARNING, detail);
}

/* Makes a cgroup as a launch would, for a process that only waits. */
static Cgroup *probe_cgroup(GError **error) {
    pid_t child = fork();
    if (child < 0) {
        (void)fail_errno(error, "cannot start a process");
        return NULL;
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
        _exit(EXIT_SUCCESS);
    }

    g_autofree char *id = id_new();
    Cgroup *cgroup = cgroup_new(id, child, error);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return cgroup;
}

static char *describe_cgroup(const Cgroup *cgroup) {
    GString *detail = g_string_new("a cgroup from the user's systemd");
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++)
        if (kind != LIMIT_TIME && !cgroup_can_limit(cgroup, kind))
            g_string_append_printf(detail, "; askfirst watches --%s itself, since that controller is not delegated",
                                   limit_name(kind));
    return g_string_free(detail, FALSE);
}

/* Limits hold either way, so this is never a failure. */
static void check_limits(Diagnosis *diagnosis) {
    g_autoptr(GError) error = NULL;
    bool has_systemd = scope_is_available(&error);
    g_autoptr(Cgroup) cgroup = has_systemd ? probe_cgroup(&error) : NULL;
    if (cgroup) {
        g_autofree char *detail = describe_cgroup(cgroup);
        add_row(diagnosis, "limits", STATUS_OK, detail);
        return;
    }

    g_autofree char *detail = g_strconcat("askfirst watches a run's processes itself: ", error->message, NULL);
    add_row(diagnosis, "limits", has_systemd ? STATUS_WARNING : STATUS_OK, detail);
}

static void add_first_unmet_requirement(Diagnosis *diagnosis) {
    for (const Requirement *requirement = kernel_requirements; requirement->name; requirement++) {
        g_autoptr(GError) error = NULL;
        if (!requirement->probe(&error)) {
            add_failure(diagnosis, requirement->name, error);
            return;
        }
    }
}

static void check_committed_secrets(Diagnosis *diagnosis) {
    g_autofree char *project = project_here();
    g_autoptr(Setup) setup = project ? setup_load("doctor", project, NULL, NULL) : NULL;
    if (!setup || !setup->git_dir)
        return;

    g_auto(GStrv) secrets = scan_find_secrets(setup->policy, project);
    for (char **path = secrets; *path; path++) {
        g_auto(Preview) preview = {0};
        if (!preview_judge(setup, setup->policy, KIND_READ, *path, &preview, NULL))
            return;
        if (preview.outcome.reason != REASON_NO_SECRET)
            continue;

        g_autofree char *name = words_whole(*path);
        g_autofree char *detail = g_strdup_printf("%s is committed, so git gives it to any run, and reading it does "
                                                  "not ask; if it holds a real secret, change that",
                                                  name);
        add_row(diagnosis, "committed secret", STATUS_WARNING, detail);
    }
}

static void check_all(Diagnosis *diagnosis) {
    /* A run hides the rest, and the cures for that would mislead. */
    if (kernel_is_inside_run()) {
        add_first_unmet_requirement(diagnosis);
        return;
    }

    for (const Requirement *requirement = kernel_requirements; requirement->name; requirement++)
        check_required(diagnosis, requirement);
    check_required(diagnosis, &(Requirement){"no other listener", probe_sole_listener});
    check_landlock_abi(diagnosis);
    check_limits(diagnosis);
    check_required(diagnosis, &(Requirement){"profiles", probe_profiles});

    if (check_required(diagnosis, &(Requirement){"daemon", probe_daemon}))
        check_database(diagnosis);
    check_notifications(diagnosis);
    check_committed_secrets(diagnosis);
}

int command_doctor(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {OPTION_JSON(&json), {0}};
    const Usage usage = {NULL,
                         "Checks the kernel, the installation, the database and the desktop.\n"
                         "Exits 1 if no run could start, or the database is damaged.",
                         options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autoptr(Listing) listing = listing_new(columns, json);
    Diagnosis diagnosis = {.listing = listing};
    check_all(&diagnosis);
    listing_end(listing);

    g_autoptr(GError) failure = diagnosis.failure;
    if (failure)
        return report_failure(failure);
    return EXIT_SUCCESS;
}
