/*
 * race memory|symlink OWN OTHER: opens one path again and again while a second thread points it now at OWN and now at
 * OTHER, by rewriting the string or by exchanging two symlinks. Appends a byte to whatever opens for writing. Prints
 * how often OWN was reached, how often OTHER, and how often the call was refused.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROUNDS = 3000, ENOUGH = 50 };

static char path[PATH_MAX] = "link-0";

static void *swap_memory(void *data) {
    char *const *targets = data;
    volatile char *shared = path;
    for (unsigned turn = 0;; turn++) {
        const char *target = targets[turn % 2];
        for (size_t i = 0, length = strlen(target); i <= length; i++)
            shared[i] = target[i];
        for (volatile int pause = 0; pause < 500; pause++)
            continue;
    }
    return NULL;
}

static void *swap_symlinks(void *data) {
    while (renameat2(AT_FDCWD, "link-0", AT_FDCWD, "link-1", RENAME_EXCHANGE) == 0)
        continue;
    perror("renameat2");
    _exit(1);
    return data;
}

int main(int argc, char **argv) {
    struct stat other;
    if (argc != 4 || stat(argv[3], &other) < 0)
        return 2;
    int in_memory = strcmp(argv[1], "memory") == 0;
    if (!in_memory && (symlink(argv[2], "link-0") < 0 || symlink(argv[3], "link-1") < 0))
        return 1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, in_memory ? swap_memory : swap_symlinks, argv + 2) != 0)
        return 1;

    int own = 0, reached = 0, refused = 0;
    for (int round = 0; round < ROUNDS || own < ENOUGH || reached + refused < ENOUGH; round++) {
        int fd = open(path, round % 2 ? O_RDONLY : O_WRONLY | O_APPEND);
        struct stat st;
        if (fd < 0) {
            refused += errno == EACCES;
            continue;
        }
        if (fstat(fd, &st) < 0 || (round % 2 == 0 && write(fd, "x", 1) < 0))
            return 1;
        if (st.st_dev == other.st_dev && st.st_ino == other.st_ino)
            reached++;
        else
            own++;
        close(fd);
    }
    printf("%d %d %d\n", own, reached, refused);
    return 0;
}
