#include "broker/launch/job.h"

#include "broker/client/daemon_link.h"
#include "broker/kernel/process.h"
#include "broker/tty/leader.h"

#include <glib-unix.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { SWEEP_INTERVAL_MS = 20 };

#define GRACE (2 * G_TIME_SPAN_SECOND)

static struct {
    Broker *broker;
    pid_t command; /* 0 once it has ended */
    int status;
    gint64 deadline; /* for what got TERM; 0 before that */
    bool done;
} job;

/* With `whole_job`, the rest of the broker's pipeline or script gets the signal too. */
static void take_default_action(int number, bool whole_job) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    if (whole_job)
        kill(0, number);
    else
        raise(number);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
}

/* Without a terminal no shell would continue the broker, and whoever stopped the command will continue only that. */
static void stop_with_command(int number) {
    if (number == SIGSTOP && !process_terminal(getpid()))
        return;
    Relay *relay = job.broker->relay;
    if (relay)
        relay_release(relay);
    g_rw_lock_writer_lock(&job.broker->handover);
    take_default_action(number, relay && number == SIGTSTP); /* Ctrl-Z went to the run's terminal alone. */
    g_rw_lock_writer_unlock(&job.broker->handover);
    if (relay) {
        relay_resume(relay);
        killpg(job.command, SIGCONT);
    }
}

static gboolean sweep(gpointer unused G_GNUC_UNUSED) {
    int left = process_signal_members(0, g_get_monotonic_time() < job.deadline ? 0 : SIGKILL);
    job.done = job.done || (!left && !job.command);
    return G_SOURCE_CONTINUE;
}

void job_stop(void) {
    if (job.deadline)
        return;
    job.deadline = g_get_monotonic_time() + GRACE;
    process_signal_members(0, SIGTERM);
    process_signal_members(0, SIGCONT);
    g_timeout_add(SWEEP_INTERVAL_MS, sweep, NULL);
}

static void reap(void) {
    int status, stopped_by = 0;
    pid_t pid;
    g_mutex_lock(&job.broker->children);
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0) {
        if (pid != job.command)
            continue;
        stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        if (!stopped_by) {
            job.status = status;
            job.command = 0;
        }
    }
    g_mutex_unlock(&job.broker->children);

    if (stopped_by && !job.deadline)
        stop_with_command(stopped_by);
    else if (!job.command && pid < 0)
        job.done = true;
    else if (!job.command)
        job_stop();
}

static gboolean on_signal(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer unused G_GNUC_UNUSED) {
    Relay *relay = job.broker->relay;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return G_SOURCE_CONTINUE;
    /* The terminal signals the whole group, command included; but it tells only a session's leader of a hang-up. */
    bool for_broker_alone = info.ssi_code <= SI_USER || (info.ssi_signo == SIGHUP && getsid(0) == getpid());
    if (info.ssi_signo == SIGCHLD)
        reap();
    else if (!job.command)
        return G_SOURCE_CONTINUE;
    else if (relay && (int)info.ssi_signo == LEADER_SIGNAL)
        info.ssi_int ? stop_with_command(info.ssi_int) : relay_claim_keys(relay);
    else if (relay && (info.ssi_code == SI_KERNEL || info.ssi_signo == SIGWINCH))
        relay_signal(relay, (int)info.ssi_signo);
    else if (relay && (info.ssi_signo == SIGINT || info.ssi_signo == SIGHUP || info.ssi_signo == SIGTSTP))
        killpg(job.command, (int)info.ssi_signo); /* A shell sends these to a whole job. */
    else if (for_broker_alone)
        kill(job.command, (int)info.ssi_signo);
    return G_SOURCE_CONTINUE;
}

int job_wait(Broker *broker, pid_t command) {
    static const int heard[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                SIGALRM, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH};
    job.broker = broker;
    job.command = command;
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(heard); i++)
        sigaddset(&set, heard[i]);
    if (broker->relay)
        sigaddset(&set, LEADER_SIGNAL);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0) {
        kill(command, SIGKILL);
        return W_EXITCODE(EXIT_OWN_FAILURE, 0);
    }
    g_unix_fd_add(fd, G_IO_IN, on_signal, NULL);
    while (!job.done)
        g_main_context_iteration(NULL, TRUE);
    if (broker->relay)
        relay_release(broker->relay);
    return job.status;
}

/* Workers may still be blocked in the kernel, so nothing is torn down. */
void job_exit_as(int status) {
    daemon_link_drain(job.broker->link);
    if (WIFSIGNALED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        /* A script that started the run goes on after Ctrl-C unless it gets the signal itself. */
        Relay *relay = job.broker->relay;
        take_default_action(WTERMSIG(status), WTERMSIG(status) == SIGINT && relay && relay_was_interrupted(relay));
    }
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
