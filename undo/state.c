#include "undo/state.h"

#include "base/disk.h"

#include <fcntl.h>

/* Identities are stored, so this constant and the way that it is used are part of the format. */
#define IDENTITY_MULTIPLIER G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)

State state_copy(const State *state) {
    State copy = *state;
    copy.link = g_strdup(state->link);
    return copy;
}

void state_clear(State *state) {
    g_free(state->link);
    *state = (State){0};
}

static gint64 nanoseconds(struct statx_timestamp time) {
    return time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

/* The birth time is part of it, since a new file may get the inode number of a deleted one. */
static guint64 identity_of(const struct statx *st) {
    guint64 identity = st->stx_ino;
    identity = identity * IDENTITY_MULTIPLIER + nanoseconds(st->stx_btime);
    identity = identity * IDENTITY_MULTIPLIER + st->stx_dev_major;
    identity = identity * IDENTITY_MULTIPLIER + st->stx_dev_minor;
    return identity;
}

State state_read(int directory, const char *name, gint64 *change_time) {
    if (directory < 0 && directory != AT_FDCWD)
        return (State){0};

    struct statx st = {0};
    if (statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &st) < 0)
        return (State){0};

    State state = {
        .mode = st.stx_mode,
        .size = st.stx_size,
        .modified = nanoseconds(st.stx_mtime),
        .identity = identity_of(&st),
        .names = st.stx_nlink,
    };
    if (S_ISLNK(state.mode)) {
        char text[PATH_MAX];
        path_read_link(directory, name, text);
        state.link = g_strdup(text);
    }

    if (change_time)
        *change_time = nanoseconds(st.stx_ctime);
    return state;
}

bool state_equal(const State *one, const State *other) {
    if (one->mode != other->mode)
        return false;

    if (S_ISLNK(one->mode))
        return g_strcmp0(one->link, other->link) == 0;
    if (S_ISREG(one->mode))
        return one->size == other->size && one->modified == other->modified;
    return true;
}

bool state_equivalent(const State *one, const State *other) {
    if (one->staged && one->staged == other->staged)
        return true;

    return state_equal(one, other);
}

struct timespec state_modified_time(const State *state) {
    struct timespec time = {
        .tv_sec = state->modified / NANOSECONDS_PER_SECOND,
        .tv_nsec = state->modified % NANOSECONDS_PER_SECOND,
    };

    /* Even for a time before 1970, the nanoseconds must not be negative. */
    if (time.tv_nsec < 0) {
        time.tv_sec--;
        time.tv_nsec += NANOSECONDS_PER_SECOND;
    }
    return time;
}
