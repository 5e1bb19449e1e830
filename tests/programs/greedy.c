/*
 * Uses memory, processes or CPU, each up to a bound of its own, and ends by itself within minutes in any case.
 *
 *   greedy memory MB      takes that much, prints "full", and waits
 *   greedy hidden MB      the same in a second thread, after the first has ended
 *   greedy shared MB      the same, and shares it with eight children
 *   greedy memfd MB       the same in a file in memory, which it does not map
 *   greedy threads N      starts that many threads, prints "full", and waits
 *   greedy bomb N         every process forks again and again, N times in all; "full" comes at N or a refused fork
 *   greedy spin N MS      N processes spin on all cores for that long; prints the CPU seconds used a second
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20, MOST = 600, LIFE_SECONDS = 200 };

static long amount;

static void *wait_for_end(void *unused) {
    (void)unused;
    sleep(LIFE_SECONDS);
    _exit(0);
}

static void say_full(void) {
    puts("full");
    fflush(stdout);
}

static void take_memory(void) {
    for (long i = 0; i < amount; i++)
        if (mmap(NULL, MEGABYTE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) ==
            MAP_FAILED)
            exit(1);
}

static void *take_memory_and_wait(void *unused) {
    take_memory();
    say_full();
    return wait_for_end(unused);
}

static void share_memory(void) {
    take_memory();
    for (int i = 0; i < 8; i++)
        if (fork() == 0)
            wait_for_end(NULL);
}

static void fill_memfd(void) {
    static const char zeros[MEGABYTE];
    int fd = memfd_create("greedy", 0);
    for (long i = 0; i < amount; i++)
        if (write(fd, zeros, sizeof zeros) < 0)
            exit(1);
}

static void start_thread(void *(*work)(void *)) {
    pthread_t thread;
    while (pthread_create(&thread, NULL, work, NULL) != 0)
        usleep(10000);
}

static void bomb(void) {
    struct {
        atomic_long forks;
        atomic_flag has_said;
    } *all = mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    time_t end = time(NULL) + LIFE_SECONDS;
    while (atomic_fetch_add(&all->forks, 1) < amount) {
        while (fork() < 0 && time(NULL) < end) {
            if (!atomic_flag_test_and_set(&all->has_said))
                say_full();
            usleep(100000);
        }
    }

    if (!atomic_flag_test_and_set(&all->has_said))
        say_full();
    wait_for_end(NULL);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void spin(double seconds) {
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);

    double start = now();
    for (long i = 0; i < amount; i++) {
        if (fork() != 0)
            continue;
        while (now() < start + seconds)
            ;
        _exit(0);
    }
    while (wait(NULL) > 0)
        ;

    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    double used = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                  (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    printf("%f\n", used / (now() - start));
    exit(0);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;

    const char *what = argv[1];
    amount = strtol(argv[2], NULL, 10);
    if (amount > MOST)
        return 2;

    if (strcmp(what, "hidden") == 0) {
        start_thread(take_memory_and_wait);
        pthread_exit(NULL);
    }

    if (strcmp(what, "memory") == 0) {
        take_memory();
    } else if (strcmp(what, "shared") == 0) {
        share_memory();
    } else if (strcmp(what, "memfd") == 0) {
        fill_memfd();
    } else if (strcmp(what, "threads") == 0) {
        for (long i = 0; i < amount; i++)
            start_thread(wait_for_end);
    } else if (strcmp(what, "bomb") == 0) {
        bomb();
    } else if (strcmp(what, "spin") == 0 && argc == 4) {
        spin(strtod(argv[3], NULL) / 1000);
    } else {
        return 2;
    }

    say_full();
    wait_for_end(NULL);
}
