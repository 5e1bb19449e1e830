#include "ui/notify/screen.h"

#include "base/places.h"

#include <fcntl.h>
#include <syslog.h>

/* The monotonic time of this process's own last change, which counts even where the file cannot be used. */
static gint64 own_change;

/* The file holds the monotonic time of the last change, as one gint64. */
static char *record_path(void) {
    g_autofree char *folder = places_state_dir();
    return g_build_filename(folder, "prompts-changed", NULL);
}

static bool write_record(const char *path, gint64 time) {
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return false;
    return pwrite(fd, &time, sizeof time, 0) == sizeof time;
}

/* 0 where no change has been recorded. */
static gint64 read_record(const char *path) {
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0)
        return 0;

    gint64 time;
    if (pread(fd, &time, sizeof time, 0) != sizeof time)
        return 0;
    return time;
}

static bool is_recent(gint64 time) {
    gint64 now = g_get_monotonic_time();

    /* A time in the future was recorded before the last boot. */
    if (time > now)
        return false;
    return time > now - SCREEN_STEADY_MS * G_TIME_SPAN_MILLISECOND;
}

bool screen_note_change(void) {
    g_autofree char *path = record_path();
    own_change = g_get_monotonic_time();
    if (write_record(path, own_change))
        return true;

    syslog(LOG_WARNING, "cannot write %s: %s; until it can be written, notifications do not offer Allow", path,
           g_strerror(errno));
    return false;
}

bool screen_is_steady(void) {
    if (is_recent(own_change))
        return false;

    g_autofree char *path = record_path();
    return !is_recent(read_record(path));
}
