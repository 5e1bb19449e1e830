#include "daemon/log/entry.h"

#include "policy/rules/secrets.h"

enum { USUAL_STRINGS_SIZE = 256 };

static const char *const event_names[] = {
    [LOG_EVENT_START] = "start",           [LOG_EVENT_END] = "end",       [LOG_EVENT_CLEANUP] = "cleanup",
    [LOG_EVENT_REQUEST] = "request",       [LOG_EVENT_ANSWER] = "answer", [LOG_EVENT_GRANT] = "grant",
    [LOG_EVENT_REVOKE] = "revoke",         [LOG_EVENT_USE] = "use",       [LOG_EVENT_DENIAL] = "denial",
    [LOG_EVENT_SECRET] = "secret",         [LOG_EVENT_PRUNE] = "prune",   [LOG_EVENT_ENCRYPT] = "encrypt",
    [LOG_EVENT_NO_ENCRYPT] = "no-encrypt", [LOG_EVENT_LIMIT] = "limit",   [LOG_EVENT_LOST] = "lost",
};

char *log_scrub(const char *text, const RunInfo *run) {
    if (!run)
        return secrets_scrub(text, NULL);
    return secrets_scrub(text, (const char *const *)run->secrets);
}

static const char *copy(LogRow *row, const char *text) {
    if (!text)
        return NULL;
    return g_string_chunk_insert(row->strings, text);
}

static const char *copy_scrubbed(LogRow *row, const char *text, const RunInfo *run) {
    if (!text)
        return NULL;

    g_autofree char *scrubbed = log_scrub(text, run);
    return copy(row, scrubbed);
}

LogRow *log_row_new(const LogEntry *entry, const RunInfo *run) {
    LogRow *row = g_new0(LogRow, 1);
    row->strings = g_string_chunk_new(USUAL_STRINGS_SIZE);
    row->time = g_get_real_time();
    row->event = event_names[entry->event];
    row->expires = entry->expires;
    row->count = entry->count;

    row->agent = copy(row, run ? run->agent : entry->agent);
    row->run = copy(row, run ? run->id : entry->run);
    row->request = copy(row, entry->request);
    row->grant = copy(row, entry->grant);
    row->command = copy(row, entry->command);
    row->method = copy(row, entry->method);
    row->subject = party_name(entry->party);

    row->target = copy_scrubbed(row, entry->target, run);
    row->path = copy_scrubbed(row, entry->path, run);
    row->program = copy_scrubbed(row, entry->program, run);
    row->reason = copy_scrubbed(row, entry->reason, run);
    row->note = copy_scrubbed(row, entry->note, run);
    /* A filter has to find the project again, whatever the run's variables were. */
    row->project = copy_scrubbed(row, run ? run->project : entry->project, NULL);

    if (entry->kind)
        row->kind = kind_name(*entry->kind);
    if (entry->verdict)
        row->verdict = verdict_name(*entry->verdict);
    if (entry->scope)
        row->scope = scope_name(*entry->scope);
    if (entry->by)
        row->by = decider_name(*entry->by);
    return row;
}

void log_row_free(LogRow *row) {
    g_string_chunk_free(row->strings);
    g_free(row);
}
