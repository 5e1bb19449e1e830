#include "broker/guards/drafts.h"

#include "base/path.h"
#include "broker/kernel/locks.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

/* A review is due when the run has made no call for the first time span, or has finished no draft for the second. */
#define QUIET (300 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE (5 * G_TIME_SPAN_SECOND)

enum { MAX_DRAFTS = 256 };

struct Drafts {
    bool nobody_is_asked;
    atomic_uint count;
    _Atomic gint64 last_call;

    /* tables_lock guards these. */
    GPtrArray *open;
    GPtrArray *waiting;
    GPtrArray *in_review;
    GHashTable *paths;     /* of all drafts that were ever on the disk, by "DEVICE INODE" */
    GHashTable *installed; /* the checksum of the content that was last installed, by path */
    gint64 last_finished;
    bool is_hurried;
    bool is_settling;
    GCond has_settled;
};

static void secret_draft_free(SecretDraft *secret) {
    fd_clear(&secret->file);
    version_clear(&secret->before);
    g_free(secret);
}

void draft_free(Draft *draft) {
    g_clear_pointer(&draft->secret, secret_draft_free);
    g_free(draft->path);
    g_free(draft->spelled);
    author_clear(&draft->author);
    fd_clear(&draft->fd);
    version_clear(&draft->found);
    version_clear(&draft->version);
    g_free(draft);
}

/* The kernel refuses a read lease on a file that can be written. SIGURG, unlike the usual SIGIO, would be ignored. */
bool draft_has_writer(const Draft *draft) {
    fcntl(draft->fd, F_SETSIG, SIGURG);
    if (fcntl(draft->fd, F_SETLEASE, F_RDLCK) < 0)
        return true;

    fcntl(draft->fd, F_SETLEASE, F_UNLCK);
    return false;
}

static GPtrArray *draft_array_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)draft_free);
}

Drafts *drafts_new(bool nobody_is_asked) {
    Drafts *drafts = g_new0(Drafts, 1);
    drafts->nobody_is_asked = nobody_is_asked;
    drafts->open = draft_array_new();
    drafts->waiting = draft_array_new();
    drafts->in_review = draft_array_new();
    drafts->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    drafts->installed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return drafts;
}

bool drafts_nobody_is_asked(const Drafts *drafts) {
    return drafts->nobody_is_asked;
}

bool drafts_have_room(const Drafts *drafts) {
    return drafts->count < MAX_DRAFTS;
}

bool drafts_are_done(const Drafts *drafts) {
    return drafts->count == 0;
}

/* Those that are being settled are in no array, and stay counted until that is over. */
static void recount(Drafts *drafts) {
    guint listed = drafts->open->len + drafts->waiting->len + drafts->in_review->len;
    drafts->count = drafts->is_settling ? listed + 1 : listed;
}

static char *inode_key(const struct stat *st) {
    return g_strdup_printf("%ju %ju", (uintmax_t)st->st_dev, (uintmax_t)st->st_ino);
}

void drafts_add(Drafts *drafts, Draft *draft) {
    struct stat st;
    bool has_inode = draft->is_on_disk && fstat(draft->fd, &st) == 0;
    draft->is_on_disk = has_inode;

    HOLD_LOCK(&tables_lock);
    if (has_inode)
        g_hash_table_insert(drafts->paths, inode_key(&st), g_strdup(draft->path));
    g_ptr_array_add(drafts->open, draft);
    recount(drafts);
}

char *drafts_path_of_inode(Drafts *drafts, const struct stat *st) {
    g_autofree char *key = inode_key(st);
    HOLD_LOCK(&tables_lock);
    return g_strdup(g_hash_table_lookup(drafts->paths, key));
}

static bool matches(const Draft *draft, Meeting meeting, const char *text) {
    switch (meeting) {
    case MEETING_REWRITE:
    case MEETING_PATH:
        return g_str_equal(draft->path, text);
    case MEETING_TREE:
        return path_within(draft->path, text);
    case MEETING_NAME:
        return g_str_equal(strrchr(draft->path, '/') + 1, text);
    case MEETING_ANY:
        break;
    }
    return true;
}

static Draft *find(const GPtrArray *array, Meeting meeting, const char *text) {
    for (guint i = 0; i < array->len; i++)
        if (matches(array->pdata[i], meeting, text))
            return array->pdata[i];
    return NULL;
}

/* A draft that is in review is older, and has to be installed first. */
static bool can_settle(const Drafts *drafts, const Draft *draft, bool all) {
    if (find(drafts->in_review, MEETING_PATH, draft->path))
        return false;
    return all || !draft_has_writer(draft);
}

static void drop_waiting(Drafts *drafts, const char *path) {
    Draft *older = find(drafts->waiting, MEETING_PATH, path);
    if (older)
        g_ptr_array_remove(drafts->waiting, older);
}

GPtrArray *drafts_begin_settling(Drafts *drafts, bool all) {
    GPtrArray *finished = draft_array_new();
    HOLD_LOCK(&tables_lock);
    while (drafts->is_settling)
        lock_wait(&tables_lock, &drafts->has_settled);
    drafts->is_settling = true;

    for (guint i = 0; i < drafts->open->len;) {
        const Draft *draft = drafts->open->pdata[i];
        if (!can_settle(drafts, draft, all)) {
            i++;
            continue;
        }

        drop_waiting(drafts, draft->path);
        g_ptr_array_add(finished, g_ptr_array_steal_index(drafts->open, i));
    }
    return finished;
}

void drafts_end_settling(Drafts *drafts, GPtrArray *unknown) {
    HOLD_LOCK(&tables_lock);
    while (unknown->len > 0) {
        Draft *draft = g_ptr_array_steal_index(unknown, 0);
        drop_waiting(drafts, draft->path);
        g_ptr_array_add(drafts->waiting, draft);
        drafts->last_finished = g_get_monotonic_time();
        drafts->last_call = drafts->last_finished;
    }
    g_ptr_array_unref(unknown);

    drafts->is_settling = false;
    recount(drafts);
    g_cond_broadcast(&drafts->has_settled);
}

void drafts_note_installed(Drafts *drafts, const Draft *draft) {
    char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, draft->version.content);
    HOLD_LOCK(&tables_lock);
    g_hash_table_insert(drafts->installed, g_strdup(draft->path), checksum);
}

bool draft_is_overtaken(Drafts *drafts, const Draft *draft, GBytes *on_disk) {
    if (draft->is_renamed || g_bytes_equal(on_disk, draft->version.content))
        return false;
    if (draft->found.content && g_bytes_equal(on_disk, draft->found.content))
        return false;

    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, on_disk);
    HOLD_LOCK(&tables_lock);
    return g_strcmp0(g_hash_table_lookup(drafts->installed, draft->path), checksum) != 0;
}

Version drafts_waiting_version(Drafts *drafts, const char *path) {
    HOLD_LOCK(&tables_lock);
    const Draft *draft = find(drafts->waiting, MEETING_PATH, path);
    return draft ? version_copy(&draft->version) : (Version){0};
}

/* Takes the path's draft out of its array, or returns NULL. An open draft is newer than one that waits. */
static Draft *take_latest(Drafts *drafts, const char *path) {
    GPtrArray *array = find(drafts->open, MEETING_PATH, path) ? drafts->open : drafts->waiting;
    guint index;
    if (!g_ptr_array_find(array, find(array, MEETING_PATH, path), &index))
        return NULL;

    Draft *draft = g_ptr_array_steal_index(array, index);
    drop_waiting(drafts, path);
    return draft;
}

bool drafts_rename(Drafts *drafts, const char *path, const char *new_path) {
    if (drafts_are_done(drafts))
        return false;

    HOLD_LOCK(&tables_lock);
    Draft *draft = take_latest(drafts, path);
    if (!draft)
        return false;

    g_free(draft->path);
    draft->path = g_strdup(new_path);
    draft->is_on_disk = false;
    draft->is_renamed = true;
    version_clear(&draft->version);
    g_ptr_array_add(drafts->open, draft);
    recount(drafts);
    return true;
}

bool drafts_remove(Drafts *drafts, const char *path) {
    if (drafts_are_done(drafts))
        return false;

    HOLD_LOCK(&tables_lock);
    g_autoptr(Draft) draft = take_latest(drafts, path);
    recount(drafts);
    return draft != NULL;
}

bool drafts_are_met(Drafts *drafts, Meeting meeting, const char *text) {
    if (drafts_are_done(drafts))
        return false;

    HOLD_LOCK(&tables_lock);
    if (find(drafts->in_review, meeting, text))
        return true;
    return meeting != MEETING_REWRITE && find(drafts->waiting, meeting, text);
}

void drafts_note_activity(Drafts *drafts) {
    drafts->last_call = g_get_monotonic_time();
}

void drafts_hurry(Drafts *drafts) {
    HOLD_LOCK(&tables_lock);
    drafts->is_hurried = drafts->waiting->len > 0;
}

static bool review_is_due(const Drafts *drafts) {
    if (drafts->waiting->len == 0 || drafts->is_settling)
        return false;

    gint64 now = g_get_monotonic_time();
    return drafts->is_hurried || now - drafts->last_call > QUIET || now - drafts->last_finished > PATIENCE;
}

const GPtrArray *drafts_begin_review(Drafts *drafts) {
    HOLD_LOCK(&tables_lock);
    if (!review_is_due(drafts))
        return NULL;

    g_ptr_array_extend_and_steal(drafts->in_review, drafts->waiting);
    drafts->waiting = draft_array_new();
    drafts->is_hurried = false;
    return drafts->in_review;
}

void drafts_end_review(Drafts *drafts) {
    HOLD_LOCK(&tables_lock);
    g_ptr_array_set_size(drafts->in_review, 0);
    recount(drafts);
}
