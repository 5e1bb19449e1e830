/* Eight threads each spawn 100 children, which append a byte to the file "spawned". Prints how many succeeded. */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, CHILDREN = 100 };

static atomic_int succeeded;

static bool run_child(const posix_spawn_file_actions_t *actions) {
    char *argv[] = {"sh", "-c", "printf x", NULL};
    pid_t child;
    if (posix_spawn(&child, "/bin/sh", actions, NULL, argv, environ) != 0)
        return false;

    int status;
    if (waitpid(child, &status, 0) != child)
        return false;
    return status == 0;
}

static void *spawn_children(void *unused) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "spawned", O_WRONLY | O_CREAT | O_APPEND, 0644);

    for (int i = 0; i < CHILDREN; i++)
        if (run_child(&actions))
            succeeded++;

    posix_spawn_file_actions_destroy(&actions);
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, spawn_children, NULL) != 0)
            return 1;

    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    printf("%d\n", succeeded);
    return 0;
}
