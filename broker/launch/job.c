#include "broker/launch/job.h"

#include "broker/kernel/census.h"
#include "broker/kernel/locks.h"
#include "broker/kernel/still.h"
#include "broker/report/notices.h"
#include "broker/tty/leader.h"

#include <glib-unix.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { SWEEP_INTERVAL_MS = 20, SETTLING_MS = 100, EXIT_BY_SIGNAL = 128 };

#define GRACE (2 * G_TIME_SPAN_SECOND)

struct Job {
    Relay *relay;
    const Listener *listener;
    pid_t command; /* 0 once it has ended */
    int status;
    bool is_watched;
    Census *census;   /* NULL until the run is being ended */
    gint64 kill_at;   /* when what got TERM gets KILL; 0 until the run is being ended */
    bool is_settling; /* The command has ended, and what it left has a moment to end by itself. */
    bool is_done;
    bool is_cut_short;
};

/* With `whole_job`, the rest of the broker's pipeline or script gets the signal too. */
static void take_default_action(int number, bool whole_job) {
    signal(number, SIG_DFL);
    if (whole_job)
        kill(0, number);
    else
        raise(number);

    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
}

/* Returns when the broker has been continued. */
static void stop_with_command(const Job *job, int number) {
    /* Without a terminal no shell would continue the broker, and whoever stopped the command continues only that. */
    if (number == SIGSTOP && !process_terminal(getpid()))
        return;
    if (number == SIGSTOP && still_explains_stop(job->command))
        return;

    if (job->relay)
        relay_release(job->relay);
    if (job->is_watched)
        still_hold();

    /* A stop would interrupt the handing over of a descriptor, and the call would get a wrong answer. */
    bool went_to_relay_alone = job->relay && number == SIGTSTP;
    shared_lock_acquire(&handover_lock);
    take_default_action(number, went_to_relay_alone);
    shared_lock_release(&handover_lock);

    if (job->is_watched)
        still_release();
    if (job->relay) {
        relay_resume(job->relay);
        killpg(job->command, SIGCONT);
    }
}

static gboolean sweep(gpointer data) {
    Job *job = data;
    bool is_overdue = g_get_monotonic_time() >= job->kill_at;
    guint left = is_overdue ? census_kill(job->census) : census_signal(job->census, 0);
    if (left == 0 && !job->command)
        job->is_done = true;
    return G_SOURCE_CONTINUE;
}

static void end_processes(Job *job) {
    if (job->kill_at)
        return;

    job->kill_at = g_get_monotonic_time() + GRACE;
    job->census = census_new(getpid(), 0);
    census_signal(job->census, SIGTERM);
    census_signal(job->census, SIGCONT);
    g_timeout_add(SWEEP_INTERVAL_MS, sweep, job);
}

void job_set_watched(Job *job) {
    job->is_watched = true;
}

void job_stop(Job *job) {
    job->is_cut_short = true;
    end_processes(job);
}

static gboolean stop_leftovers(gpointer data) {
    Job *job = data;
    g_autofree char *program = job->kill_at ? NULL : process_any_program();
    if (program)
        notice_once("%s was still running, and ends with the run, like all that a run starts; to keep a job, keep the "
                    "run open (with wait, or a shell), or start the job in a run of its own",
                    program);

    end_processes(job);
    return G_SOURCE_REMOVE;
}

/* A helper that is about to see the end of its pipe is no job that the user would miss. */
static void settle(Job *job) {
    if (job->is_settling || job->kill_at)
        return;

    /* Whoever kills a command expects the rest to go. */
    g_autofree char *leftover = WIFEXITED(job->status) ? process_any_program() : NULL;
    if (!leftover) {
        end_processes(job);
        return;
    }

    job->is_settling = true;
    g_timeout_add(SETTLING_MS, stop_leftovers, job);
}

typedef struct {
    int stopped_by; /* the signal that has stopped the command, or 0 */
    bool has_children;
} Reaped;

static Reaped reap_children(Job *job) {
    Reaped reaped = {0};
    HOLD_LOCK(&children_lock);
    for (;;) {
        int status;
        pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL);
        if (pid <= 0) {
            reaped.has_children = pid == 0;
            return reaped;
        }
        if (pid != job->command)
            continue;

        reaped.stopped_by = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
        if (!reaped.stopped_by) {
            job->status = status;
            job->command = 0;
        }
    }
}

/* The broker's own helpers are its children too, but are not waited for. */
static bool has_leftovers(const Job *job, Reaped reaped) {
    return reaped.has_children && !listener_is_deserted(job->listener);
}

static void on_child(Job *job) {
    Reaped reaped = reap_children(job);
    if (reaped.stopped_by && !job->kill_at)
        stop_with_command(job, reaped.stopped_by);
    else if (!job->command && has_leftovers(job, reaped))
        settle(job);
    else if (!job->command)
        job->is_done = true;
}

static void on_leaders_news(const Job *job, const struct signalfd_siginfo *info) {
    if (info->ssi_int == LEADER_IS_DONE)
        kill((pid_t)info->ssi_pid, LEADER_SIGNAL);
    else if (info->ssi_int == LEADER_WANTS_KEYS)
        relay_claim_keys(job->relay);
    else
        stop_with_command(job, info->ssi_int);
}

/* For a run on a terminal of its own. False if the signal is one like any other. */
static bool pass_through_relay(const Job *job, const struct signalfd_siginfo *info) {
    int number = (int)info->ssi_signo;
    if (number == LEADER_SIGNAL) {
        on_leaders_news(job, info);
        return true;
    }

    if (info->ssi_code == SI_KERNEL || number == SIGWINCH) {
        relay_signal(job->relay, number);
        return true;
    }

    /* A shell sends these to a whole job. */
    if (number == SIGINT || number == SIGHUP || number == SIGTSTP) {
        killpg(job->command, number);
        return true;
    }
    return false;
}

/* The terminal signals the whole group, command included; but it tells only a session's leader of a hang-up. */
static bool is_for_broker_alone(const struct signalfd_siginfo *info) {
    if (info->ssi_code <= SI_USER)
        return true;
    return info->ssi_signo == SIGHUP && getsid(0) == getpid();
}

static void pass_on(const Job *job, const struct signalfd_siginfo *info) {
    if (job->relay && pass_through_relay(job, info))
        return;
    if (is_for_broker_alone(info))
        kill(job->command, (int)info->ssi_signo);
}

static gboolean on_signal(int fd, GIOCondition condition G_GNUC_UNUSED, gpointer data) {
    Job *job = data;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return G_SOURCE_CONTINUE;

    if (info.ssi_signo == SIGCHLD)
        on_child(job);
    else if (job->command)
        pass_on(job, &info);
    else if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM || info.ssi_signo == SIGHUP)
        job->is_cut_short = true;
    return G_SOURCE_CONTINUE;
}

Job *job_new(Relay *relay, GError **error) {
    static const int heard[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                SIGALRM, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(heard); i++)
        sigaddset(&set, heard[i]);
    if (relay)
        sigaddset(&set, LEADER_SIGNAL);

    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0) {
        (void)fail_errno(error, "cannot listen for signals (signalfd)");
        return NULL;
    }

    Job *job = g_new0(Job, 1);
    job->relay = relay;
    g_unix_fd_add(fd, G_IO_IN, on_signal, job);
    return job;
}

int job_wait(Job *job, pid_t command, const Listener *listener) {
    job->listener = listener;
    job->command = command;
    while (!job->is_done)
        g_main_context_iteration(NULL, TRUE);
    return job->status;
}

bool job_is_cut_short(const Job *job) {
    if (job->is_cut_short || WIFSIGNALED(job->status))
        return true;
    return job->relay && relay_was_interrupted(job->relay);
}

void job_release_terminal(const Job *job) {
    if (job->relay)
        relay_release(job->relay);
}

void job_exit_as(const Job *job, int status) {
    if (!WIFSIGNALED(status))
        _exit(WEXITSTATUS(status));

    /* A script that started the run goes on after Ctrl-C unless it gets the signal itself. */
    int number = WTERMSIG(status);
    bool was_ctrl_c = number == SIGINT && job->relay && relay_was_interrupted(job->relay);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    take_default_action(number, was_ctrl_c);
    _exit(EXIT_BY_SIGNAL + number);
}
