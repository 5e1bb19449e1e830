#include "undo/writers.h"

#include "base/disk.h"
#include "undo/holders.h"

#include <fcntl.h>
#include <sys/inotify.h>

/* The kernel reports a close just before the file stops counting as open, so a writer gets this long to go. */
#define CLOSING_TIME G_TIME_SPAN_SECOND

/* The opens keep two closes apart, which the kernel would otherwise merge into one event. */
enum { WATCHED_EVENTS = IN_OPEN | IN_CLOSE_WRITE, EVENTS_AT_ONCE = 256 };

struct Writers {
    int inotify; /* -1 until it is needed, and where there is none to be had */
    GHashTable *by_identity;
    GHashTable *by_watch;
};

static void writer_free(gpointer data) {
    Writer *writer = data;
    fd_clear(&writer->pin);
    state_clear(&writer->state);
    g_free(writer);
}

Writers *writers_new(void) {
    Writers *writers = g_new0(Writers, 1);
    writers->inotify = -1;
    writers->by_identity = g_hash_table_new_full(NULL, NULL, NULL, writer_free);
    writers->by_watch = g_hash_table_new(NULL, NULL);
    return writers;
}

void writers_free(Writers *writers) {
    fd_clear(&writers->inotify);
    g_hash_table_unref(writers->by_watch);
    g_hash_table_unref(writers->by_identity);
    g_free(writers);
}

guint writers_count(const Writers *writers) {
    return g_hash_table_size(writers->by_identity);
}

Writer *writers_find(const Writers *writers, guint64 identity) {
    return g_hash_table_lookup(writers->by_identity, GSIZE_TO_POINTER(identity));
}

GPtrArray *writers_list(const Writers *writers) {
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iterator;
    gpointer writer;
    g_hash_table_iter_init(&iterator, writers->by_identity);
    while (g_hash_table_iter_next(&iterator, NULL, &writer))
        g_ptr_array_add(list, writer);
    return list;
}

static void watch(Writers *writers, Writer *writer) {
    if (writers->inotify < 0)
        writers->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    FdPath path = path_of_fd(writer->pin);
    writer->watch = inotify_add_watch(writers->inotify, path.text, WATCHED_EVENTS);

    /* Only a file that can be read can be watched, so it is made readable for a moment. */
    mode_t mode = writer->state.mode & ALLPERMS;
    if (writer->watch < 0 && errno == EACCES && chmod(path.text, mode | S_IRUSR) == 0) {
        writer->watch = inotify_add_watch(writers->inotify, path.text, WATCHED_EVENTS);
        chmod(path.text, mode);
    }

    if (writer->watch >= 0)
        g_hash_table_insert(writers->by_watch, GINT_TO_POINTER(writer->watch), writer);
}

static void unwatch(Writers *writers, Writer *writer) {
    if (writer->watch < 0)
        return;

    g_hash_table_remove(writers->by_watch, GINT_TO_POINTER(writer->watch));
    inotify_rm_watch(writers->inotify, writer->watch);
    writer->watch = -1;
}

static int pin_file(int directory, const char *name) {
    if (!name[0])
        return fcntl(directory, F_DUPFD_CLOEXEC, 0);

    return openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

Writer *writers_add(Writers *writers, int directory, const char *name, const State *state) {
    Writer *writer = writers_find(writers, state->identity);
    if (writer) {
        writer->opens++;
        writer->outlived_since = 0;
        return writer;
    }

    int pin = pin_file(directory, name);
    if (pin < 0)
        return NULL;

    writer = g_new0(Writer, 1);
    *writer = (Writer){.pin = pin, .state = state_copy(state), .opens = 1};
    watch(writers, writer);
    g_hash_table_insert(writers->by_identity, GSIZE_TO_POINTER(state->identity), writer);
    return writer;
}

static void note_event(Writers *writers, const struct inotify_event *event) {
    if (event->mask & IN_Q_OVERFLOW) {
        g_autoptr(GPtrArray) all = writers_list(writers);
        for (guint i = 0; i < all->len; i++)
            unwatch(writers, g_ptr_array_index(all, i));
        return;
    }

    Writer *writer = g_hash_table_lookup(writers->by_watch, GINT_TO_POINTER(event->wd));
    if (!writer)
        return;

    if (event->mask & IN_OPEN)
        writer->was_opened_again = true;
    if (event->mask & IN_CLOSE_WRITE)
        writer->closes++;
}

/* An event of a watch on a file has no name after it, so all have one size. */
static void read_events(Writers *writers) {
    char buffer[EVENTS_AT_ONCE * sizeof(struct inotify_event)] __attribute__((aligned(sizeof(guint64))));
    ssize_t size = sizeof buffer;

    while (writers->inotify >= 0 && size == sizeof buffer) {
        size = read(writers->inotify, buffer, sizeof buffer);
        for (ssize_t offset = 0; offset < size; offset += sizeof(struct inotify_event))
            note_event(writers, (const struct inotify_event *)(buffer + offset));
    }
}

/* A file that cannot be read is opened up for this only when it matters, since the run could see its mode change. */
static WriterPresence find_writers(const Writer *writer, bool insists) {
    AUTO_FD int file = insists ? file_content_open(writer->pin, "")
                               : open(path_of_fd(writer->pin).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return file_content_writers(file);
}

static bool has_ended(Writer *writer, bool is_over) {
    bool run_has_closed = writer->closes >= writer->opens;
    if (run_has_closed && !writer->was_opened_again && !writer->is_shared)
        return true;

    WriterPresence presence = find_writers(writer, run_has_closed);
    if (presence == WRITERS_UNKNOWN)
        return run_has_closed || is_over;
    if (presence == WRITERS_NONE)
        return true;

    if (run_has_closed && !writer->outlived_since)
        writer->outlived_since = g_get_monotonic_time();
    if (run_has_closed && (is_over || g_get_monotonic_time() - writer->outlived_since > CLOSING_TIME))
        writer->is_shared = true;
    return is_over;
}

/* A file that may be finished, as it was before the last events were read. */
typedef struct {
    Writer *writer;
    State state;
    gint64 changed;
} Candidate;

static GArray *find_candidates(const Writers *writers, bool is_over) {
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GPtrArray) all = writers_list(writers);
    for (guint i = 0; i < all->len; i++) {
        Candidate candidate = {.writer = g_ptr_array_index(all, i)};
        const Writer *writer = candidate.writer;
        bool may_be_closed = is_over || writer->closes > 0 || writer->watch < 0;
        if (!may_be_closed || writer->calls > 0)
            continue;

        candidate.state = state_read(writer->pin, "", &candidate.changed);
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}

void writers_collect(Writers *writers, bool is_over, FinishedFunc func, void *data) {
    if (writers_count(writers) == 0)
        return;

    /* The second reading brings the open of anyone whose writes a candidate's state may show. */
    read_events(writers);
    g_autoptr(GArray) candidates = find_candidates(writers, is_over);
    if (candidates->len > 0)
        read_events(writers);

    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Writer *writer = candidate->writer;
        g_auto(State) state = candidate->state;
        if (writer->closes > writer->opens)
            writer->is_shared = true;
        if (!has_ended(writer, is_over))
            continue;

        /* With more than one open, the run may have written again since the state was read. */
        if (writer->opens > 1 || writer->watch < 0) {
            state_clear(&state);
            state = state_read(writer->pin, "", &candidate->changed);
        }

        func(writer, &state, candidate->changed, data);
        unwatch(writers, writer);
        g_hash_table_remove(writers->by_identity, GSIZE_TO_POINTER(writer->state.identity));
    }
}

/* More opens than the run can have left mean that one of the closes was someone else's. */
static void judge_holders(Writer *writer, const Holders *holders, bool is_thorough) {
    bool has_unexplained_writer = is_thorough && writer->outlived_since;
    bool has_extra_close = writer->watch >= 0 && holders->inside + writer->closes > writer->opens;
    if (holders->outside > 0 || has_extra_close || has_unexplained_writer)
        writer->is_shared = true;

    writer->audited_closes = writer->closes;
    writer->own_holders = holders->outside == 0 ? holders->inside : 0;
}

void writers_audit(Writers *writers, bool is_thorough) {
    g_autoptr(GPtrArray) all = writers_list(writers);
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
    g_autoptr(GArray) holders = g_array_new(FALSE, FALSE, sizeof(Holders));

    for (guint i = 0; i < all->len; i++) {
        Writer *writer = g_ptr_array_index(all, i);
        bool is_doubtful = is_thorough || writer->is_shared || writer->closes > writer->audited_closes;
        struct stat st;
        if (!is_doubtful || fstat(writer->pin, &st) < 0)
            continue;

        Holders file = {.device = st.st_dev, .inode = st.st_ino};
        g_array_append_val(holders, file);
        g_ptr_array_add(doubtful, writer);
    }
    if (doubtful->len == 0)
        return;

    holders_count(&g_array_index(holders, Holders, 0), holders->len);
    for (guint i = 0; i < doubtful->len; i++)
        judge_holders(g_ptr_array_index(doubtful, i), &g_array_index(holders, Holders, i), is_thorough);
}

void writers_forgive(Writers *writers) {
    g_autoptr(GPtrArray) all = writers_list(writers);
    for (guint i = 0; i < all->len; i++) {
        Writer *writer = g_ptr_array_index(all, i);
        if (!writer->is_shared || writer->own_holders == 0)
            continue;

        writer->opens = writer->closes + writer->own_holders;
        writer->outlived_since = 0;
        writer->is_shared = false;
    }
}

void writers_skip_events(Writers *writers) {
    read_events(writers);

    g_autoptr(GPtrArray) all = writers_list(writers);
    for (guint i = 0; i < all->len; i++) {
        Writer *writer = g_ptr_array_index(all, i);
        writer->closes = writer->audited_closes;
    }
}
