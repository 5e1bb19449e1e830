/*
 * race memory|symlink OWN OTHER: opens one path again and again while a second thread points it now at OWN and now at
 * OTHER, by rewriting the string or by exchanging two symlinks. Appends a byte to whatever opens for writing. Prints
 * how often OWN was reached, how often OTHER, and how often the call was refused.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROUNDS = 3000, ENOUGH = 50 };

typedef struct {
    int own;
    int other;
    int refused;
} Counts;

static char path[PATH_MAX] = "link-0";

static void *swap_memory(void *data) {
    char *const *targets = data;
    volatile char *shared = path;
    for (unsigned turn = 0;; turn++) {
        const char *target = targets[turn % 2];
        size_t size = strlen(target) + 1;
        for (size_t i = 0; i < size; i++)
            shared[i] = target[i];

        /* Without a pause, an open would seldom see a whole path. */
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

/* `targets` are OWN and OTHER. */
static void start_swapping(const char *how, char **targets) {
    bool in_memory = strcmp(how, "memory") == 0;
    if (!in_memory) {
        if (symlink(targets[0], "link-0") < 0)
            err(1, "link-0");
        if (symlink(targets[1], "link-1") < 0)
            err(1, "link-1");
    }

    pthread_t thread;
    if (pthread_create(&thread, NULL, in_memory ? swap_memory : swap_symlinks, targets) != 0)
        errx(1, "cannot start a thread");
}

static void open_and_count(bool writes, const struct stat *other, Counts *counts) {
    int fd = open(path, writes ? O_WRONLY | O_APPEND : O_RDONLY);
    if (fd < 0) {
        if (errno == EACCES)
            counts->refused++;
        return;
    }

    struct stat st;
    if (fstat(fd, &st) < 0)
        err(1, "fstat");
    if (writes && write(fd, "x", 1) < 0)
        err(1, "write");
    close(fd);

    if (st.st_dev == other->st_dev && st.st_ino == other->st_ino)
        counts->other++;
    else
        counts->own++;
}

/* The race proves something only once the opens have met both targets often. */
static bool met_both_targets(const Counts *counts) {
    return counts->own >= ENOUGH && counts->other + counts->refused >= ENOUGH;
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "give memory or symlink, OWN and OTHER");

    struct stat other;
    if (stat(argv[3], &other) < 0)
        err(2, "%s", argv[3]);
    start_swapping(argv[1], argv + 2);

    Counts counts = {0};
    for (int round = 0; round < ROUNDS || !met_both_targets(&counts); round++)
        open_and_count(round % 2 == 0, &other, &counts);

    printf("%d %d %d\n", counts.own, counts.other, counts.refused);
    return 0;
}
