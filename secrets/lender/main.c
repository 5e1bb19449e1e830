/*
 * askfirst-lender puts real secrets into a run's HTTPS requests, in place of their stand-ins. It parses what the run
 * and the network send, so it confines itself: it can open no file and make no connection, and it learns a secret only
 * for a request that the broker has allowed. channel.h says how the two talk. It ends when the broker does.
 */
#include "base/confine.h"
#include "secrets/lender/authority.h"
#include "secrets/lender/channel.h"
#include "secrets/lender/connection.h"
#include "secrets/lender/tls.h"

#include <jansson.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static const int allowed_calls[] = {
    SYS_clone, SYS_getrusage, SYS_gettimeofday, SYS_recvmsg, SYS_sched_getaffinity, SYS_shutdown,
};

static void answer_trust(const Packet *job) {
    g_autofree const char **hosts = NULL;
    g_variant_get(job->tuple, "(^a&s)", &hosts);

    g_autofree char *authorities = authorities_cover(hosts);
    if (authorities)
        channel_send(job->fd, "", g_variant_new("(s)", authorities), -1);
}

static void serve(const Packet *job) {
    const char *address;
    guint16 port;
    gboolean is_proxy;
    g_variant_get(job->tuple, "(&sqb)", &address, &port, &is_proxy);
    connection_serve(job->fd, address, port, is_proxy);
}

static void job_free(Packet *job) {
    packet_clear(job);
    g_free(job);
}

static gpointer do_job(gpointer data) {
    Packet *job = data;
    if (packet_is(job, "Trust", "(as)"))
        answer_trust(job);
    else if (packet_is(job, "Serve", "(sqb)"))
        serve(job);

    job_free(job);
    return NULL;
}

/* A job that cannot be started loses its channel, which the broker sees. */
static void start_job(Packet *job) {
    GThread *thread = g_thread_try_new(NULL, do_job, job, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        job_free(job);
}

/* Each of these libraries seeds itself from a device at its first use. */
static void seed_libraries(void) {
    json_object_seed(0);
    g_random_int();
}

int main(void) {
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return EXIT_FAILURE;

    GMappedFile *roots = g_mapped_file_new_from_fd(STDIN_FILENO, FALSE, NULL);
    if (!roots)
        return EXIT_FAILURE;
    tls_set_roots(roots);

    /* The broker blocks every signal. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_IGN);

    mallopt(M_ARENA_MAX, 2);
    seed_libraries();
    if (!confine_to_calls(allowed_calls, G_N_ELEMENTS(allowed_calls)))
        return EXIT_FAILURE;

    for (;;) {
        Packet job = PACKET_INIT;
        if (!channel_receive(LENDER_JOBS_FD, &job))
            _exit(EXIT_SUCCESS);
        start_job(g_memdup2(&job, sizeof job));
    }
}
