#include "broker/judge/narrowing.h"

#include "base/path.h"
#include "broker/judge/intent.h"
#include "broker/kernel/locks.h"

enum { MAX_FOLDERS = 1024 };

/* The first two paths in one folder that the run has asked about. */
typedef struct {
    char *first;
    char *second; /* or NULL */
    pid_t asker;  /* of the first */
} Visits;

/* From "KIND FOLDER" to Visits. tables_lock guards this. */
static GHashTable *folders;

static void visits_free(gpointer data) {
    Visits *visits = data;
    g_free(visits->first);
    g_free(visits->second);
    g_free(visits);
}

/* Notes the request. True from the second file that one asker wants in the folder, and from the run's third. */
static bool note_visit(const Request *request, pid_t asker) {
    g_autofree char *key = g_strconcat(kind_name(request->kind), " ", request->target, NULL);

    HOLD_LOCK(&tables_lock);
    if (!folders)
        folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, visits_free);
    if (g_hash_table_size(folders) >= MAX_FOLDERS)
        g_hash_table_remove_all(folders);

    Visits *visits = g_hash_table_lookup(folders, key);
    if (!visits) {
        visits = g_new(Visits, 1);
        *visits = (Visits){.first = g_strdup(request->path), .asker = asker};
        g_hash_table_insert(folders, g_steal_pointer(&key), visits);
    }

    if (g_str_equal(visits->first, request->path) || g_strcmp0(visits->second, request->path) == 0)
        return false;
    if (visits->second || visits->asker == asker)
        return true;

    visits->second = g_strdup(request->path);
    return false;
}

/* Moves `narrow` up until it holds `path`, if that lies in the request's target at all. */
static void widen_to(char *narrow, const char *path, const Request *request) {
    if (!path_within(path, request->target))
        return;

    while (!path_within(path, narrow))
        path_go_up(narrow);
}

/* A program that names a folder, or many files in one, goes on to them. An agent's own arguments tell nothing. */
static void widen_to_arguments(char *narrow, const Call *call, const Request *request) {
    if (call->author || request->party == PARTY_AGENT)
        return;

    g_auto(GStrv) named = intent_named_paths(call->tid);
    for (char **path = named; *path; path++)
        widen_to(narrow, *path, request);
}

char *narrowing_choose(const Call *call, const Request *request) {
    if (!kind_is_file(request->kind) || !path_below(request->path, request->target))
        return NULL;
    if (request->mask || request->others)
        return NULL;

    const Command *command = call_actor(call)->command;
    if (note_visit(request, command ? command->pid : call->tid))
        return NULL;

    g_autofree char *narrow = g_strdup(request->path);
    if (request->destination)
        widen_to(narrow, request->destination, request);

    /* What has a warning is never widened on the run's own word. */
    if (!request->warning)
        widen_to_arguments(narrow, call, request);

    return path_below(narrow, request->target) ? g_steal_pointer(&narrow) : NULL;
}
