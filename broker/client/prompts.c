#include "broker/client/prompts.h"

#include "broker/client/daemon_link.h"

typedef struct {
    RequestsFunc func;
    void *data;
} Watcher;

typedef struct {
    AnsweredFunc func;
    void *data;
    GError *error;
} Answering;

static void on_requests(GVariant *list, void *data) {
    const Watcher *watcher = data;
    g_autoptr(GPtrArray) requests = request_list_from_variant(list);
    watcher->func(requests, watcher->data);
}

void prompts_watch(DaemonLink *link, RequestsFunc func, void *data) {
    daemon_link_watch_requests(link, on_requests, g_memdup2(&(Watcher){func, data}, sizeof(Watcher)));
}

static void on_answered(gpointer data) {
    g_autofree Answering *answering = data;
    answering->func(answering->error, answering->data);
    g_clear_error(&answering->error);
}

void prompts_answer(DaemonLink *link, const Answer *answer, AnsweredFunc func, void *data) {
    Answering *answering = g_memdup2(&(Answering){.func = func, .data = data}, sizeof *answering);
    daemon_link_answer(link, answer_to_variant(answer), &answering->error);
    g_idle_add_once(on_answered, answering);
}
