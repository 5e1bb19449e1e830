#include "broker/fs/masks.h"

#include "broker/kernel/locks.h"
#include "broker/vault/masking.h"
#include "protocol/wording/words.h"
#include "secrets/mask/unmask.h"

#include <string.h>
#include <sys/mman.h>

#define ALL_SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)

enum {
    MAX_FORMER = 64,       /* contents that are remembered; the oldest gives way */
    SHORTEST_STAND_IN = 4, /* A shorter text could equal one by chance. */
};

/* What a path held before the run changed it. */
typedef struct {
    char *path;
    View *view;
} Former;

struct Masks {
    Vault *vault;

    /* tables_lock guards these. */
    GHashTable *served; /* the paths whose views the run has read */
    GHashTable *given;  /* the stand-ins in those views; none is ever freed */
    GQueue former;      /* latest first */
};

Masks *masks_new(Vault *vault) {
    Masks *masks = g_new0(Masks, 1);
    masks->vault = vault;
    masks->served = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    masks->given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return masks;
}

/* Reading */

/* Returns whether it is the first view of that path. */
static bool note_served(Masks *masks, const char *path, const View *view) {
    HOLD_LOCK(&tables_lock);
    for (guint i = 0; i < view->spans->len; i++) {
        const Span *span = view->spans->pdata[i];
        g_autofree char *text = range_dup(view_range(view->masked, span));
        if (span->type == SPAN_SECRET && !g_hash_table_contains(masks->given, text))
            g_hash_table_add(masks->given, g_steal_pointer(&text));
    }
    return g_hash_table_add(masks->served, g_strdup(path));
}

static void say_left_out(const char *path, const View *view) {
    guint first;
    guint count = view_count_unknown(view, &first);
    if (count == 1)
        words_say("%s:%u is not understood, so the run does not see that line", path, first);
    else if (count > 1)
        words_say("%s:%u and %u more are not understood, so the run does not see those lines", path, first, count - 1);
}

static int sealed_copy(GBytes *content, const struct stat *st) {
    AUTO_FD int fd = memfd_create("askfirst-masked", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;

    int r = version_write(&(Version){content, 0}, fd);
    if (r < 0)
        return r;
    if (fcntl(fd, F_ADD_SEALS, ALL_SEALS) < 0)
        return -errno;

    /* Python refuses a .netrc that others may read, and sed gives its copy the mode that it finds here. */
    if (fchmod(fd, (st->st_mode & ACCESSPERMS) | S_IRUSR) < 0)
        return -errno;
    if (futimens(fd, (struct timespec[]){st->st_atim, st->st_mtim}) < 0)
        return -errno;
    return fd_steal(&fd);
}

int masks_open(Masks *masks, const Call *call, const Judged *file, int flags) {
    const Target *target = file->target;
    g_auto(Version) real = version_of_fd(file->fd);
    if (!real.content || g_bytes_get_size(real.content) > VIEW_MAX_SIZE)
        return -EACCES;

    SecretForm form = secret_form_of(call->pass.policy, target->path);
    g_autofree char *companion = secret_form_read_companion(form, target->path);
    g_autoptr(View) view = masking_file(masks->vault, form, target->path, real.content, companion);
    if (note_served(masks, target->path, view))
        say_left_out(target->path, view);

    AUTO_FD int copy = sealed_copy(view->masked, &target->st);
    if (copy < 0)
        return copy;
    return fd_reopen(call->listener, copy, flags & ~(O_NOFOLLOW | O_CREAT | O_DIRECT));
}

/* Remembering */

static bool was_served(Masks *masks, const char *path) {
    HOLD_LOCK(&tables_lock);
    return g_hash_table_contains(masks->served, path);
}

static void former_free(Former *former) {
    g_free(former->path);
    view_unref(former->view);
    g_free(former);
}

static void add_former(Masks *masks, const char *path, View *view) {
    Former *added = g_new0(Former, 1);
    *added = (Former){g_strdup(path), view_ref(view)};

    HOLD_LOCK(&tables_lock);
    for (GList *link = masks->former.head; link; link = link->next) {
        Former *former = link->data;
        if (g_str_equal(former->path, path) && g_bytes_equal(former->view->real, view->real)) {
            former_free(former);
            g_queue_delete_link(&masks->former, link);
            break;
        }
    }

    g_queue_push_head(&masks->former, added);
    if (masks->former.length > MAX_FORMER)
        former_free(g_queue_pop_tail(&masks->former));
}

void masks_before_change(Masks *masks, const Call *call, const Judged *file) {
    const Target *target = file->target;
    if (file->outcome.reason != REASON_RULE || !S_ISREG(target_type(target)) || target->st.st_size > VIEW_MAX_SIZE)
        return;

    /* In a place with no guards, a file is read as it is, whatever its name. */
    SecretForm form = secret_form_of(call->pass.policy, target->path);
    bool is_secret = form != FORM_UNKNOWN && !file->outcome.rule->unguarded;
    if (!is_secret && !was_served(masks, target->path))
        return;

    g_auto(Version) real = judged_version(file);
    if (!real.content || g_bytes_get_size(real.content) > VIEW_MAX_SIZE)
        return;

    /* The example may have changed since the run read the file. Without it, this view has all stand-ins of that one. */
    g_autofree char *companion = form == FORM_DOTENV ? NULL : secret_form_read_companion(form, target->path);
    g_autoptr(View) view = masking_file(masks->vault, form, target->path, real.content, companion);
    if (view->spans->len > 0)
        add_former(masks, target->path, view);
}

/* Writing */

static GPtrArray *former_views(Masks *masks, const char *path) {
    GPtrArray *views = g_ptr_array_new_with_free_func((GDestroyNotify)view_unref);
    HOLD_LOCK(&tables_lock);
    for (const GList *link = masks->former.head; link; link = link->next) {
        const Former *former = link->data;
        if (g_str_equal(former->path, path))
            g_ptr_array_add(views, view_ref(former->view));
    }
    return views;
}

bool masks_remember(Masks *masks, const char *path) {
    g_autoptr(GPtrArray) views = former_views(masks, path);
    return views->len > 0;
}

GBytes *masks_last_content(Masks *masks, const char *path) {
    g_autoptr(GPtrArray) views = former_views(masks, path);
    return views->len > 0 ? g_bytes_ref(((View *)views->pdata[0])->real) : NULL;
}

/* All that the run has been given, in views and in its environment. */
static GHashTable *all_stand_ins(Masks *masks) {
    GHashTable *all = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) secrets = vault_list(masks->vault);
    for (guint i = 0; i < secrets->len; i++)
        g_hash_table_add(all, ((const Secret *)secrets->pdata[i])->stand_in);

    HOLD_LOCK(&tables_lock);
    g_autoptr(GList) given = g_hash_table_get_keys(masks->given);
    for (const GList *link = given; link; link = link->next)
        g_hash_table_add(all, link->data);
    return all;
}

/* An earlier run may have saved a view, and the user may have changed a value since. */
static GStrv earlier_stand_ins(Masks *masks, const GPtrArray *views, const char *path, GBytes *written) {
    if (views->len == 0)
        return NULL;

    SecretForm form = ((const View *)views->pdata[0])->form;
    g_autofree char *companion = form == FORM_DOTENV ? NULL : secret_form_read_companion(form, path);
    return masking_find_stand_ins(masks->vault, form, path, written, companion);
}

static bool is_stand_in(const char *text, void *all) {
    return strlen(text) >= SHORTEST_STAND_IN && g_hash_table_contains(all, text);
}

GBytes *masks_unmask(Masks *masks, const char *path, GBytes *written) {
    if (!written || g_bytes_get_size(written) > VIEW_MAX_SIZE) {
        words_say("%s stays as it was: its new content is unreadable or over %d KiB, and so cannot be searched for "
                  "stand-ins; change it outside the run",
                  path, VIEW_MAX_SIZE >> 10);
        return NULL;
    }

    g_autoptr(GPtrArray) views = former_views(masks, path);
    g_autoptr(GHashTable) all = all_stand_ins(masks);
    g_auto(GStrv) earlier = earlier_stand_ins(masks, views, path, written);
    for (char **stand_in = earlier; stand_in && *stand_in; stand_in++)
        g_hash_table_add(all, *stand_in);

    GBytes *real = unmask(views, written, is_stand_in, all);
    if (!real)
        words_say("%s stays as it was: a stand-in from elsewhere would have taken a real value's place; make that "
                  "change outside the run",
                  path);
    return real;
}
