#include "policy/scan/stamps.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>

/* A thread takes about as long to start as a hundred folders take to check. */
enum { FOLDERS_PER_THREAD = 400, FOLDERS_AT_ONCE = 64, MAX_THREADS = 4 };

bool stamp_read(int top, const char *folder, Stamp *stamp, struct stat *st) {
    if (fstatat(top, folder[0] ? folder + 1 : ".", st, AT_SYMLINK_NOFOLLOW) < 0)
        return false;

    snprintf(stamp->text, sizeof stamp->text, "%lx.%lx.%lx", st->st_ino, st->st_ctim.tv_sec, st->st_ctim.tv_nsec);
    return true;
}

typedef struct {
    int top;
    GArray *folders;
    atomic_uint next; /* the first that no thread has taken */
} Check;

static void check_folder(int top, StampedFolder *known) {
    Stamp stamp;
    struct stat st;
    known->is_unchanged = stamp_read(top, known->folder, &stamp, &st) && g_str_equal(stamp.text, known->stamp);
}

static gpointer check_rest(gpointer data) {
    Check *check = data;
    for (;;) {
        guint first = atomic_fetch_add(&check->next, FOLDERS_AT_ONCE);
        if (first >= check->folders->len)
            return NULL;

        guint end = MIN(first + FOLDERS_AT_ONCE, check->folders->len);
        for (guint i = first; i < end; i++)
            check_folder(check->top, &g_array_index(check->folders, StampedFolder, i));
    }
}

static guint count_threads(guint folders) {
    guint useful = MIN(folders / FOLDERS_PER_THREAD, MAX_THREADS);
    return useful <= 1 ? 1 : MIN(useful, g_get_num_processors());
}

void stamps_check(int top, GArray *folders) {
    Check check = {.top = top, .folders = folders};
    guint threads = count_threads(folders->len);

    /* A thread that cannot be started leaves its share to the others. */
    GThread *others[MAX_THREADS] = {0};
    for (guint i = 1; i < threads; i++)
        others[i] = g_thread_try_new("scan", check_rest, &check, NULL);

    check_rest(&check);
    for (guint i = 1; i < threads; i++)
        if (others[i])
            g_thread_join(others[i]);
}
