/*
 * cancel WHEN FUNCTION PATH: cancels a thread that calls FUNCTION, on PATH if it takes one. Prints whether the thread
 * was cancelled in the call or returned from it, and how many descriptors were left open. `scenarios` lists each WHEN.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS = 1024, RACES = 300 };

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

/* What fortified programs call in place of open() and openat(). musl lacks them. */
int __open_2(const char *path, int flags) __attribute__((weak));
int __openat_2(int dirfd, const char *path, int flags) __attribute__((weak));

static const char *path;
static long (*function)(void);

static int sockets[2];
static int unconnected;
static char byte;
static struct iovec one_byte = {&byte, 1};
static struct mmsghdr message = {.msg_hdr = {.msg_iov = &one_byte, .msg_iovlen = 1}};
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static char template[] = "temporary-XXXXXX";

static int descriptors_before;
static atomic_int caller;
static atomic_int calls_made;
static sigjmp_buf escape;

/* The functions that clean up are cancellation points too, and only the call itself is to be one. */
static void end_cancellation(void) {
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
}

static long release_fd(int fd) {
    return fd < 0 ? -1 : syscall(SYS_close, fd);
}

static long release_file(FILE *file) {
    end_cancellation();
    return file ? fclose(file) : -1;
}

static long release_directory(DIR *directory) {
    end_cancellation();
    return directory ? closedir(directory) : -1;
}

#define FUNCTIONS(X)                                                                                                   \
    X(open, release_fd(open(path, O_RDONLY)))                                                                          \
    X(open_write, release_fd(open(path, O_WRONLY | O_CREAT, 0600)))                                                    \
    X(open_large, release_fd(open64(path, O_RDONLY)))                                                                  \
    X(open_fortified, release_fd(__open_2(path, O_RDONLY)))                                                            \
    X(openat, release_fd(openat(AT_FDCWD, path, O_RDONLY)))                                                            \
    X(openat_fortified, release_fd(__openat_2(AT_FDCWD, path, O_RDONLY)))                                              \
    X(creat, release_fd(creat(path, 0600)))                                                                            \
    X(fopen, release_file(fopen(path, "re")))                                                                          \
    X(fopen_write, release_file(fopen(path, "w")))                                                                     \
    X(fopen_uncancellable, release_file(fopen(path, "rc")))                                                            \
    X(opendir, release_directory(opendir(".")))                                                                        \
    X(mkstemp, release_fd(mkstemp(template)))                                                                          \
    X(chmod, chmod(path, 0600))                                                                                        \
    X(flock, flock(unconnected, LOCK_SH | LOCK_NB))                                                                    \
    X(connect, connect(unconnected, (struct sockaddr *)&address, sizeof address))                                      \
    X(sendto, sendto(sockets[0], &byte, 1, 0, NULL, 0))                                                                \
    X(sendmsg, sendmsg(sockets[0], &message.msg_hdr, 0))                                                               \
    X(sendmmsg, sendmmsg(sockets[0], &message, 1, 0))                                                                  \
    X(recvfrom, recvfrom(sockets[0], &byte, 1, 0, NULL, NULL))                                                         \
    X(recvmsg, recvmsg(sockets[0], &message.msg_hdr, 0))

#define DEFINE(name, expression)                                                                                       \
    static long call_##name(void) {                                                                                    \
        return (expression);                                                                                           \
    }
FUNCTIONS(DEFINE)

#define ENTRY(name, expression) {#name, call_##name},
static const struct {
    const char *name;
    long (*call)(void);
} functions[] = {FUNCTIONS(ENTRY)};

static int count_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            count++;
    return count;
}

static void report(const char *outcome) {
    end_cancellation();
    printf("%s, %d left open\n", outcome, count_descriptors() - descriptors_before);
    exit(0);
}

static void report_cancelled(void *unused __attribute__((unused))) {
    report("cancelled");
}

static void *call_and_report(void *unused) {
    caller = (int)syscall(SYS_gettid);
    function();

    int type;
    end_cancellation();
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    report(type == PTHREAD_CANCEL_DEFERRED ? "returned" : "returned with another type of cancellation");
    return unused;
}

static void *cancel_self_and_call(void *unused) {
    pthread_cancel(pthread_self());
    return call_and_report(unused);
}

static void *disable_and_call(void *unused) {
    end_cancellation();
    return cancel_self_and_call(unused);
}

static void *call_for_ever(void *unused) {
    for (;;) {
        function();
        calls_made++;
        pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    }
    return unused;
}

static void jump_out(int number) {
    siglongjmp(escape, number);
}

/* Overwrites the frames that the jump left, so that a pointer into them leads nowhere. */
__attribute__((noinline)) static void exit_from_deep_stack(void) {
    volatile char filler[16384];
    for (size_t i = 0; i < sizeof filler; i++)
        filler[i] = 'x';
    pthread_exit(NULL);
}

static void *call_and_jump_out(void *unused) {
    if (sigsetjmp(escape, true) != 0)
        exit_from_deep_stack();

    caller = (int)syscall(SYS_gettid);
    function();
    return unused;
}

static pthread_t start(void *(*routine)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, NULL) != 0)
        errx(1, "cannot start a thread");
    return thread;
}

static bool caller_sleeps(void) {
    if (!caller)
        return false;

    char text[512];
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", caller);
    FILE *file = fopen(text, "r");
    if (!file || !fgets(text, sizeof text, file))
        err(1, "cannot read the thread's state");
    fclose(file);
    return strstr(text, ") S ") != NULL;
}

static pthread_t start_and_let_block(void *(*routine)(void *)) {
    pthread_t thread = start(routine);
    while (!caller_sleeps())
        usleep(1000);
    return thread;
}

/* A thread whose call returns ends the process itself. */
static void join_and_report(pthread_t thread) {
    void *result = NULL;
    pthread_join(thread, &result);
    report(result == PTHREAD_CANCELED ? "cancelled" : "exited");
}

static void when_pending(void) {
    join_and_report(start(cancel_self_and_call));
}

static void when_pending_in_only_thread(void) {
    pthread_cleanup_push(report_cancelled, NULL);
    cancel_self_and_call(NULL);
    pthread_cleanup_pop(false);
}

static void when_disabled(void) {
    join_and_report(start(disable_and_call));
}

static void when_blocked(void) {
    pthread_t thread = start_and_let_block(call_and_report);
    pthread_cancel(thread);
    join_and_report(thread);
}

static void when_input_ends(void) {
    pthread_t thread = start(call_and_report);
    while (getchar() != EOF)
        continue;

    pthread_cancel(thread);
    join_and_report(thread);
}

static void when_racing(void) {
    for (int race = 0; race < RACES; race++) {
        calls_made = 0;
        pthread_t thread = start(call_for_ever);
        while (calls_made == 0)
            usleep(50);

        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    report("cancelled");
}

static void when_jumping_out(void) {
    signal(SIGUSR1, jump_out);
    pthread_t thread = start_and_let_block(call_and_jump_out);
    pthread_kill(thread, SIGUSR1);
    join_and_report(thread);
}

static const struct {
    const char *name;
    void (*play)(void);
} scenarios[] = {
    {"pending", when_pending},              /* before the call */
    {"alone", when_pending_in_only_thread}, /* the same, in a process that never had a second thread */
    {"disabled", when_disabled},            /* the same, in a thread that has disabled cancellation */
    {"blocked", when_blocked},              /* once the call blocks */
    {"input-ends", when_input_ends},        /* once standard input ends */
    {"racing", when_racing},                /* many times, at any moment of a call that does not block */
    {"jumping", when_jumping_out},          /* never: a signal handler jumps out of the call, and the thread exits */
};

/* A socket to receive from blocks if nothing was sent to it, and one to send to blocks if it is full. */
static void prepare_sockets(bool blocking) {
    unconnected = socket(AF_UNIX, SOCK_STREAM, 0);
    if (unconnected < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) < 0)
        err(1, "cannot make sockets");
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);

    if (!blocking) {
        send(sockets[1], &byte, 1, 0);
        return;
    }
    while (send(sockets[0], &byte, 1, MSG_DONTWAIT) > 0)
        continue;
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "give WHEN, FUNCTION and PATH");

    for (size_t i = 0; i < COUNT(functions); i++)
        if (strcmp(functions[i].name, argv[2]) == 0)
            function = functions[i].call;
    if (!function)
        errx(2, "unknown function");

    path = argv[3];
    prepare_sockets(strcmp(argv[1], "blocked") == 0);
    descriptors_before = count_descriptors();

    for (size_t i = 0; i < COUNT(scenarios); i++)
        if (strcmp(scenarios[i].name, argv[1]) == 0)
            scenarios[i].play();
    errx(2, "unknown scenario");
}
