/* starter WAY PROGRAM [ARG...]: starts the program in one of the ways that an agent might, and waits for its end. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

static char **command;

static void *execute(void *unused) {
    execvp(command[0], command);
    _exit(127);
    return unused;
}

static void *spawn(void *unused) {
    pid_t child;
    int error = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
    if (error)
        errx(1, "%s: %s", command[0], strerror(error));
    return unused;
}

static void in_thread(void *(*function)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) != 0 || pthread_join(thread, NULL) != 0)
        errx(1, "cannot start a thread");
}

static void execute_copy(void) {
    int copy = memfd_create("copy", MFD_CLOEXEC);
    int file = open(command[0], O_RDONLY | O_CLOEXEC);
    while (sendfile(copy, file, NULL, 1 << 30) > 0)
        continue;
    fexecve(copy, command, environ);
}

static void in_child(const char *way) {
    if (strcmp(way, "fork") == 0)
        execute(NULL);
    if (strcmp(way, "thread") == 0)
        in_thread(execute);
    if (strcmp(way, "descriptor") == 0)
        fexecve(open(command[0], O_PATH | O_CLOEXEC), command, environ);
    if (strcmp(way, "memfd") == 0)
        execute_copy();
    if (strcmp(way, "double-fork") != 0)
        err(1, "%s", way);

    if (fork() == 0 && setsid() >= 0)
        execute(NULL);
    _exit(0);
}

static void by_vfork(void) {
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions): it is what is tested */
    if (vfork() == 0) {
        execvp(command[0], command);
        _exit(127);
    }
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(2, "name a way and a program");
    command = argv + 2;

    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv("STARTER", pid, 1);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* or Yama would do what askfirst has to */

    if (strcmp(argv[1], "spawn") == 0)
        spawn(NULL);
    else if (strcmp(argv[1], "spawn-in-thread") == 0)
        in_thread(spawn);
    else if (strcmp(argv[1], "vfork") == 0)
        by_vfork();
    else if (fork() == 0)
        in_child(argv[1]);

    int status;
    int failures = 0;
    while (wait(&status) > 0)
        failures += status != 0;
    return failures;
}
