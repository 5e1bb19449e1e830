#include "broker/client/prompts.h"

#include "broker/client/methods.h"

typedef struct {
    RequestsFunc func;
    void *data;
} Watcher;

typedef struct {
    TimedOutFunc func;
    void *data;
} TimeoutWatcher;

typedef struct {
    DaemonLink *link;
    Answer answer; /* with copies of its strings */
    AnsweredFunc func;
    void *data;
    GError *error;
} Answering;

/* The requests of a daemon that is gone are gone too. Their calls ask the next daemon anew. */
static GPtrArray *requests_of(GVariant *tuple) {
    if (!tuple)
        return g_ptr_array_new();

    g_autoptr(GVariant) list = g_variant_get_child_value(tuple, 0);
    return request_list_from_variant(list);
}

static void on_requests(GVariant *tuple, void *data) {
    const Watcher *watcher = data;
    g_autoptr(GPtrArray) requests = requests_of(tuple);
    watcher->func(requests, watcher->data);
}

void prompts_watch(DaemonLink *link, RequestsFunc func, void *data) {
    Watcher watcher = {func, data};
    daemon_link_subscribe(link, "Requests", on_requests, g_memdup2(&watcher, sizeof watcher));
}

static void on_timed_out(GVariant *tuple, void *data) {
    const TimeoutWatcher *watcher = data;
    if (!tuple)
        return;

    g_autoptr(GVariant) fields = g_variant_get_child_value(tuple, 0);
    g_autoptr(Request) request = request_from_variant(fields, NULL);
    if (request)
        watcher->func(request, watcher->data);
}

void prompts_watch_timeouts(DaemonLink *link, TimedOutFunc func, void *data) {
    TimeoutWatcher watcher = {func, data};
    daemon_link_subscribe(link, "TimedOut", on_timed_out, g_memdup2(&watcher, sizeof watcher));
}

static void on_answered(gpointer data) {
    g_autofree Answering *answering = data;
    answering->func(answering->error, answering->data);

    g_clear_error(&answering->error);
    g_free((char *)answering->answer.request);
    g_free((char *)answering->answer.target);
    g_free((char *)answering->answer.note);
}

static gpointer send_answer(gpointer data) {
    Answering *answering = data;
    daemon_give_answer(answering->link, &answering->answer, &answering->error);
    g_idle_add_once(on_answered, answering);
    return NULL;
}

/* A thread does the waiting, since the main loop has to go on relaying the terminal. */
void prompts_answer(DaemonLink *link, const Answer *answer, AnsweredFunc func, void *data) {
    Answering *answering = g_new0(Answering, 1);
    *answering = (Answering){.link = link, .answer = *answer, .func = func, .data = data};
    answering->answer.request = g_strdup(answer->request);
    answering->answer.target = g_strdup(answer->target);
    answering->answer.note = g_strdup(answer->note);

    GError *error = NULL;
    g_autoptr(GThread) thread = g_thread_try_new(NULL, send_answer, answering, &error);
    if (!thread) {
        answering->error = error;
        g_idle_add_once(on_answered, answering);
    }
}
