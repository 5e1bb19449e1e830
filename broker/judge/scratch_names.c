#include "broker/judge/scratch_names.h"

#include "base/path.h"
#include "broker/client/methods.h"
#include "broker/kernel/locks.h"
#include "policy/rules/scratch.h"

enum { MAX_CACHED = 4096 };

/* The daemon's last no is believed for this long, which spares it a run that is denied in a loop. */
#define NO_STAYS_FRESH (100 * G_TIME_SPAN_MILLISECOND)

/* tables_lock guards all of it. */
struct ScratchNames {
    DaemonLink *link;
    GHashTable *own; /* identities */
    char *last_foreign;
    gint64 foreign_until;
};

ScratchNames *scratch_names_new(DaemonLink *link) {
    ScratchNames *names = g_new0(ScratchNames, 1);
    names->link = link;
    names->own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return names;
}

char *file_identity(int directory, const char *name) {
    struct statx st;
    if (statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &st) < 0)
        return NULL;
    if (!(st.stx_mask & STATX_BTIME))
        return NULL;

    return g_strdup_printf("%u.%u:%llu:%lld.%u", st.stx_dev_major, st.stx_dev_minor, st.stx_ino, st.stx_btime.tv_sec,
                           st.stx_btime.tv_nsec);
}

/* In microseconds, or 0 if it is not known. */
static gint64 birth_time(int directory, const char *name) {
    struct statx st = {0};
    statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BTIME, &st);
    return st.stx_btime.tv_sec * G_USEC_PER_SEC + st.stx_btime.tv_nsec / 1000;
}

static void cache_as_own(ScratchNames *names, const char *identity) {
    HOLD_LOCK(&tables_lock);
    if (g_hash_table_size(names->own) >= MAX_CACHED)
        g_hash_table_remove_all(names->own);
    g_hash_table_add(names->own, g_strdup(identity));
}

static bool is_cached_as_own(ScratchNames *names, const char *identity) {
    HOLD_LOCK(&tables_lock);
    return g_hash_table_contains(names->own, identity);
}

static void cache_as_foreign(ScratchNames *names, const char *identity) {
    HOLD_LOCK(&tables_lock);
    g_free(names->last_foreign);
    names->last_foreign = g_strdup(identity);
    names->foreign_until = g_get_monotonic_time() + NO_STAYS_FRESH;
}

static bool is_cached_as_foreign(ScratchNames *names, const char *identity) {
    HOLD_LOCK(&tables_lock);
    return g_get_monotonic_time() < names->foreign_until && g_str_equal(names->last_foreign, identity);
}

static char *identity_of_top(const Target *target) {
    int fd = target->unjudged.fd;
    if (fd >= 0 && scratch_is_top(target->path))
        return file_identity(fd, "");

    /* A deleted file that is older than the folder was deleted from an earlier folder of that name. */
    g_autofree char *top = path_step(scratch_root(target->path), target->path);
    if (fd >= 0 && target->st.st_nlink == 0 && birth_time(fd, "") < birth_time(AT_FDCWD, top))
        return NULL;
    return file_identity(AT_FDCWD, top);
}

Owner scratch_names_owner(ScratchNames *names, Call *call, const Target *target) {
    g_autofree char *identity = identity_of_top(target);
    if (!identity)
        return OWNER_OTHER;
    if (is_cached_as_own(names, identity))
        return OWNER_RUN;

    g_free(call->pass.unknown_scratch);
    call->pass.unknown_scratch = g_steal_pointer(&identity);
    return OWNER_OTHER;
}

bool scratch_names_recall(ScratchNames *names, const char *identity) {
    if (is_cached_as_own(names, identity))
        return true;
    if (is_cached_as_foreign(names, identity))
        return false;

    bool is_own = daemon_knows_scratch(names->link, identity);
    if (is_own)
        cache_as_own(names, identity);
    else
        cache_as_foreign(names, identity);
    return is_own;
}

void scratch_names_add(ScratchNames *names, int directory, const char *name) {
    g_autofree char *identity = file_identity(directory, name);
    if (!identity)
        return;

    cache_as_own(names, identity);
    daemon_note_scratch(names->link, identity);
}
