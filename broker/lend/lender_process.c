#include "broker/lend/lender_process.h"

#include "base/places.h"
#include "broker/guards/tool.h"
#include "broker/report/notices.h"
#include "secrets/lender/channel.h"

#include <glib-unix.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

static bool make_channel(int *ours, int *theirs) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;

    *ours = ends[0];
    *theirs = ends[1];
    return true;
}

/* A session of its own keeps Ctrl-C from it. */
static void start_session(gpointer data G_GNUC_UNUSED) {
    setsid();
}

static int spawn(const char *roots, GError **error) {
    static const char *const environment[] = {NULL};
    AUTO_FD int ours = -1;
    AUTO_FD int theirs = -1;
    AUTO_FD int input = tool_input(roots, strlen(roots));
    if (input < 0 || !make_channel(&ours, &theirs)) {
        (void)fail_errno(error, "cannot make its descriptors");
        return -1;
    }

    /* The main loop reaps every child of the broker. */
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    g_autofree char *program = places_helper("askfirst-lender");
    if (!g_spawn_async_with_pipes_and_fds("/", (const char *const[]){program, NULL}, environment, flags, start_session,
                                          NULL, input, -1, -1, &theirs, &(int){LENDER_JOBS_FD}, 1, NULL, NULL, NULL,
                                          NULL, error))
        return -1;
    return fd_steal(&ours);
}

static void say_gone(void) {
    notice_once("askfirst-lender is not running, so the hosts that have a secret bound cannot be reached; start the "
                "run again");
}

/* A program whose request was under way sees only that its connection ends. */
static gboolean on_hang_up(int jobs G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
    say_gone();
    return G_SOURCE_REMOVE;
}

int lender_process_start(const char *roots) {
    g_autoptr(GError) error = NULL;
    int jobs = spawn(roots, &error);
    if (jobs < 0)
        notice_once("askfirst-lender cannot be started (%s); check the installation", error->message);
    else
        g_unix_fd_add(jobs, G_IO_HUP, on_hang_up, NULL);
    return jobs;
}

bool lender_process_is_alive(int jobs) {
    struct pollfd hang_up = {.fd = jobs};
    if (jobs >= 0 && poll(&hang_up, 1, 0) == 0)
        return true;

    say_gone();
    return false;
}

int lender_process_give(int jobs, const char *name, GVariant *tuple) {
    g_autoptr(GVariant) owned = g_variant_ref_sink(tuple);
    AUTO_FD int ours = -1;
    AUTO_FD int theirs = -1;
    if (!make_channel(&ours, &theirs))
        return -1;

    if (!channel_send(jobs, name, owned, theirs)) {
        say_gone();
        return -1;
    }
    return fd_steal(&ours);
}

char *lender_process_authorities(int jobs, const char *const *hosts) {
    AUTO_FD int channel = lender_process_give(jobs, "Trust", g_variant_new("(^as)", hosts));
    if (channel < 0)
        return NULL;

    g_auto(Packet) reply = PACKET_INIT;
    if (!channel_receive(channel, &reply) || !packet_is(&reply, "", "(s)")) {
        say_gone();
        return NULL;
    }

    char *authorities;
    g_variant_get(reply.tuple, "(s)", &authorities);
    return authorities;
}
