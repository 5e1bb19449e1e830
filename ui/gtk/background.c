#include "ui/gtk/background.h"

#include <gio/gio.h>

enum { SOON_MS = 500 };

typedef struct {
    JobFunc work;
    JobFunc finish;
    gpointer job;
} Chore;

static void work_in_thread(GTask *task, gpointer source G_GNUC_UNUSED, gpointer data,
                           GCancellable *cancellable G_GNUC_UNUSED) {
    const Chore *chore = data;
    chore->work(chore->job);
    g_task_return_boolean(task, TRUE);
}

static void on_work_done(GObject *source G_GNUC_UNUSED, GAsyncResult *result, gpointer unused G_GNUC_UNUSED) {
    const Chore *chore = g_task_get_task_data(G_TASK(result));
    chore->finish(chore->job);
}

void background_run(JobFunc work, JobFunc finish, gpointer job) {
    Chore *chore = g_new(Chore, 1);
    *chore = (Chore){work, finish, job};

    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_work_done, NULL);
    g_task_set_task_data(task, chore, g_free);
    g_task_run_in_thread(task, work_in_thread);
}

static void load(gpointer data) {
    const Loader *loader = data;
    loader->work(loader->job);
}

static void finish_load(gpointer data) {
    Loader *loader = data;
    loader->finish(loader->job);
    loader->job = NULL;

    if (loader->is_wanted_again)
        loader_start(loader);
}

void loader_start(Loader *loader) {
    g_clear_handle_id(&loader->timer, g_source_remove);
    loader->is_wanted_again = loader->job != NULL;
    if (loader->job)
        return;

    loader->job = loader->prepare();
    if (loader->job)
        background_run(load, finish_load, loader);
}

static void on_time_to_load(gpointer data) {
    Loader *loader = data;
    loader->timer = 0;
    loader_start(loader);
}

void loader_start_soon(Loader *loader) {
    if (!loader->timer)
        loader->timer = g_timeout_add_once(SOON_MS, on_time_to_load, loader);
}
