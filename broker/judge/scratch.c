#include "broker/judge/scratch.h"

#include "base/path.h"
#include "base/places.h"
#include "broker/client/daemon_link.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

enum { MAX_REMEMBERED = 4096 };

#define DISOWNED_FOR (100 * G_TIME_SPAN_MILLISECOND)

struct Scratch {
    DaemonLink *link;
    GMutex lock;
    GHashTable *owned; /* a cache of the daemon's list */
    char *disowned;    /* its last no, which spares it a run that is denied in a loop */
    gint64 disowned_until;
};

Scratch *scratch_new(DaemonLink *link) {
    Scratch *scratch = g_new0(Scratch, 1);
    scratch->link = link;
    scratch->owned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return scratch;
}

char *scratch_identity(int directory, const char *name) {
    struct statx st;
    if (statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &st) < 0 ||
        !(st.stx_mask & STATX_BTIME))
        return NULL;
    return g_strdup_printf("%u.%u:%llu:%lld.%u", st.stx_dev_major, st.stx_dev_minor, st.stx_ino, st.stx_btime.tv_sec,
                           st.stx_btime.tv_nsec);
}

static gint64 birth_of(int directory, const char *name) {
    struct statx st = {0};
    statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, STATX_BTIME, &st);
    return st.stx_btime.tv_sec * G_USEC_PER_SEC + st.stx_btime.tv_nsec / 1000;
}

static void remember(Scratch *scratch, const char *identity) {
    SCOPED_LOCK(&scratch->lock);
    if (g_hash_table_size(scratch->owned) >= MAX_REMEMBERED)
        g_hash_table_remove_all(scratch->owned);
    g_hash_table_add(scratch->owned, g_strdup(identity));
}

static bool is_remembered(Scratch *scratch, const char *identity) {
    SCOPED_LOCK(&scratch->lock);
    return g_hash_table_contains(scratch->owned, identity);
}

static bool was_just_disowned(Scratch *scratch, const char *identity) {
    SCOPED_LOCK(&scratch->lock);
    return g_get_monotonic_time() < scratch->disowned_until && g_str_equal(scratch->disowned, identity);
}

static void disown(Scratch *scratch, const char *identity) {
    SCOPED_LOCK(&scratch->lock);
    g_free(scratch->disowned);
    scratch->disowned = g_strdup(identity);
    scratch->disowned_until = g_get_monotonic_time() + DISOWNED_FOR;
}

bool scratch_recall(Call *call) {
    Scratch *scratch = call->broker->scratch;
    g_autofree char *identity = g_steal_pointer(&call->stranger);
    if (!identity || was_just_disowned(scratch, identity))
        return false;
    g_autoptr(GVariant) reply = daemon_link_call(scratch->link, "OwnsScratch", g_variant_new("(s)", identity));
    gboolean owned = FALSE;
    if (reply)
        g_variant_get(reply, "(b)", &owned);
    if (owned)
        remember(scratch, identity);
    else
        disown(scratch, identity);
    return owned;
}

/* The user's own programs would trust what they found under these. */
static bool is_reserved(const char *name) {
    static const char *const patterns[] = {
        "tmux-*",   "ssh-*",      ".X11-unix",   ".X*-lock",  ".ICE-unix",  ".XIM-unix", "dbus-*", "krb5cc_*",
        "gpg-*",    "pulse-*",    "runtime-*",   "systemd-*", "emacs????*", "nvim.*",    "screen", "screens",
        "uscreens", ".s.PGSQL.*", "mysql*.sock", ".git",      ".envrc",     "askfirst*"};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

bool scratch_is_top(const char *path) {
    const char *root = places_scratch_root(path);
    return root && path[strlen(root)] && !strchr(path + strlen(root) + 1, '/');
}

bool scratch_allows(Call *call, Kind kind, const Target *target) {
    const char *root = places_scratch_root(target->path);
    if (!root || g_str_equal(root, target->path))
        return root && kind == KIND_READ;

    bool is_top = scratch_is_top(target->path);
    if (is_top && target->missing)
        return target->missing == -ENOENT && !is_reserved(target->path + strlen(root) + 1);
    g_autofree char *top = path_step(root, target->path);
    if (!is_top && target->fd >= 0 && target->st.st_nlink == 0 && birth_of(target->fd, "") < birth_of(AT_FDCWD, top))
        return false; /* It was deleted from an earlier folder of that name. */
    g_autofree char *identity =
        is_top && target->fd >= 0 ? scratch_identity(target->fd, "") : scratch_identity(AT_FDCWD, top);
    if (identity && is_remembered(call->broker->scratch, identity))
        return true;
    g_free(call->stranger);
    call->stranger = g_steal_pointer(&identity);
    return false;
}

static void claim(Scratch *scratch, int directory, const char *name) {
    g_autofree char *identity = scratch_identity(directory, name);
    if (identity) {
        remember(scratch, identity);
        daemon_link_send(scratch->link, "ClaimScratch", g_variant_new("(s)", identity));
    }
}

void scratch_claim(Scratch *scratch, const Target *entry) {
    if (scratch_is_top(entry->path))
        claim(scratch, entry->directory, strrchr(entry->path, '/') + 1);
}

void scratch_claim_fd(Scratch *scratch, int fd) {
    claim(scratch, fd, "");
}
