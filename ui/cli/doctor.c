/* doctor: what this kernel, installation and desktop provide, and how to mend what is missing. */
#include "base/places.h"
#include "broker/kernel/kernel.h"
#include "policy/config/setup.h"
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

typedef struct {
    Listing *listing;
    GError *failure; /* the first thing found that keeps runs from starting */
} Report;

static const Column columns[] = {
    {.key = "check", .heading = "CHECK"},
    {.key = "status", .heading = "STATUS"},
    {.key = "detail", .heading = "DETAIL"},
    {0},
};

static void report_add(Report *report, const char *check, const char *status, const char *detail) {
    GVariantBuilder fields = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&fields, "check", check);
    field_text(&fields, "status", status);
    field_text(&fields, "detail", detail);
    listing_add(report->listing, g_variant_builder_end(&fields));
}

static void check_required(Report *report, const Requirement *requirement) {
    g_autoptr(GError) error = NULL;
    bool met = requirement->probe(&error);
    report_add(report, requirement->name, met ? "ok" : "failed", met ? NULL : error->message);
    if (!report->failure)
        report->failure = g_steal_pointer(&error);
}

/* A launch finds this out by itself. Here it takes a child, since a filter stays. */
static bool probe_sole_listener(GError **error) {
    struct sock_fprog program = {1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        _exit(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, LISTENER_FLAGS, &program) < 0 && errno == EBUSY);
    }
    int status = 0;
    if (child > 0)
        waitpid(child, &status, 0);
    return status != W_EXITCODE(1, 0) || fail(error, KERNEL_HAS_LISTENER);
}

/* The boundary is the same on every kernel. What Landlock cannot check, the broker does, at a price. */
static void check_landlock_abi(Report *report) {
    static const struct {
        int abi;
        const char *check, *detail;
    } gaps[] = {
        {ABI_TRUNCATE, "truncation", "before Linux 6.2, askfirst checks every open with O_TRUNC, which is slower"},
        {ABI_SCOPES, "signals",
         "before Linux 6.12, askfirst checks each signal, and refuses pidfd_send_signal and F_SETOWN_EX"},
        {ABI_UDP, "datagrams", "before Linux 7.2, askfirst performs every sendmsg, which is slower"},
    };
    int abi = kernel_landlock_abi();
    if (abi < ABI_MINIMUM)
        return;
    g_autofree char *detail =
        g_strdup_printf("%d%s", abi, g_getenv("ASKFIRST_LANDLOCK_ABI") ? " (ASKFIRST_LANDLOCK_ABI is set)" : "");
    report_add(report, "Landlock ABI", "ok", detail);
    for (size_t i = 0; i < G_N_ELEMENTS(gaps); i++)
        if (abi < gaps[i].abi)
            report_add(report, gaps[i].check, "ok", gaps[i].detail);
}

static bool probe_profiles(GError **error) {
    g_autoptr(Setup) setup = setup_new("doctor", NULL, NULL, error);
    return setup != NULL;
}

static bool probe_daemon(GError **error) {
    g_autoptr(GVariant) grants = manager_list("ListGrants", g_variant_new("(s)", ""), error);
    return grants != NULL;
}

static GVariant *notifications_call(GDBusConnection *bus, const char *method, const char *reply_type) {
    return g_dbus_connection_call_sync(bus, NOTIFICATIONS, "/org/freedesktop/Notifications", NOTIFICATIONS, method,
                                       NULL, G_VARIANT_TYPE(reply_type), G_DBUS_CALL_FLAGS_NONE, DESKTOP_TIMEOUT_MS,
                                       NULL, NULL);
}

static bool probe_notifications(char **server, GError **error) {
    g_autofree char *notifier = places_helper("askfirst-notify");
    if (access(notifier, X_OK) < 0)
        return fail(error, "%s is missing; install askfirst again", notifier);

    g_autofree char *address = places_session_bus();
    if (!address)
        return fail(error,
                    "no session bus, so a run asks in its terminal; without one, use askfirst watch, " ANSWER_BY_HAND);
    g_autoptr(GDBusConnection) bus = g_dbus_connection_new_for_address_sync(
        address, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION, NULL,
        NULL, NULL);
    if (!bus)
        return fail(error, "no session bus answers at %s; mend DBUS_SESSION_BUS_ADDRESS, " ANSWER_BY_HAND, address);

    g_autoptr(GVariant) information = notifications_call(bus, "GetServerInformation", "(ssss)");
    g_autoptr(GVariant) reply = information ? notifications_call(bus, "GetCapabilities", "(as)") : NULL;
    if (!reply)
        return fail(error, "no notification server answers; start one, such as dunst or mako, " ANSWER_BY_HAND);

    const char *name, *version;
    g_autofree const char **capabilities = NULL;
    g_variant_get(information, "(&s&s&s&s)", &name, NULL, &version, NULL);
    g_variant_get(reply, "(^a&s)", &capabilities);
    if (!g_strv_contains(capabilities, "actions"))
        return fail(
            error, "%s shows no buttons, so prompts use the dialog if GTK is installed; else use askfirst watch", name);
    *server = g_strconcat(name, " ", version, NULL);
    return true;
}

/* Runs work without prompts on the desktop, so this is never a failure. */
static void check_notifications(Report *report) {
    g_autoptr(GError) error = NULL;
    g_autofree char *server = NULL;
    bool works = probe_notifications(&server, &error);
    report_add(report, "desktop prompts", works ? "ok" : "warning", works ? server : error->message);
}

static void check_all(Report *report) {
    for (const Requirement *requirement = kernel_requirements; requirement->name; requirement++) {
        check_required(report, requirement);
        /* A run hides the rest, and the cures for that would mislead. */
        if (report->failure && kernel_is_inside_run())
            return;
    }
    check_required(report, &(Requirement){"no other listener", probe_sole_listener});
    check_landlock_abi(report);
    check_required(report, &(Requirement){"profiles", probe_profiles});
    check_required(report, &(Requirement){"daemon", probe_daemon});
    check_notifications(report);
}

int command_doctor(int argc, char **argv) {
    gboolean json = FALSE;
    const GOptionEntry options[] = {OPTION_JSON(&json), {0}};
    const Usage usage = {NULL, "Checks the kernel, the installation and the desktop. Exits 1 if no run could start.",
                         options};
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) operands = usage_parse(&usage, argc, argv, &error);
    if (!operands)
        return report_usage(error);

    g_autoptr(Listing) listing = listing_new(columns, json);
    Report report = {.listing = listing};
    check_all(&report);
    listing_end(listing);

    error = report.failure;
    return error ? report_failure(error) : EXIT_SUCCESS;
}
