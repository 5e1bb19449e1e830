/* Shifts the wall clock of askfirst's own programs by the seconds in the file ~/clock-shift, which may change. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *shift;

__attribute__((constructor)) static void map_shift(void) {
    const char *home = getenv("HOME");
    if (!home)
        return;
    if (strncmp(program_invocation_short_name, "askfirst", strlen("askfirst")) != 0)
        return;

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/clock-shift", home);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    shift = mmap(NULL, sizeof *shift, PROT_READ, MAP_SHARED, fd, 0);
    if (shift == MAP_FAILED)
        abort();
    close(fd);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    if (syscall(SYS_clock_gettime, clock_id, tp) < 0)
        return -1;

    if (shift && clock_id == CLOCK_REALTIME)
        tp->tv_sec += *shift;
    return 0;
}

int gettimeofday(struct timeval *tv, void *tz __attribute__((unused))) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *tv = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}
