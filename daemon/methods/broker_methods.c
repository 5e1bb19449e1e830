#include "daemon/methods/broker_methods.h"

#include "daemon/runs/scratch.h"
#include "protocol/protocol.h"
#include "protocol/report.h"

#include <syslog.h>

typedef struct {
    Service *service;
    Run *run;
    GVariant *arguments;
    Reply reply;
} Call;

static Run *register_run(const Call *call, GError **error) {
    Service *service = call->service;
    g_autoptr(GVariant) fields = g_variant_get_child_value(call->arguments, 0);
    g_autoptr(RunInfo) info = run_info_from_variant(fields, error);
    if (!info)
        return NULL;
    if (call->run || runs_find(service->runs, info->id)) {
        (void)fail(error, "a run registers once, with an agent and an ID of its own");
        return NULL;
    }

    /*
     * Nothing can be granted or revoked while the database is locked, so no run starts. A live run that comes back to a
     * new daemon does not wait for the reply, and is taken in any case: it could not be listed or stopped otherwise.
     */
    bool is_starting = call->reply.serial != 0;
    if (is_starting && !store_check_unlocked(service->store, error))
        return NULL;

    Run *run = runs_add(service->runs, g_steal_pointer(&info), call->reply.peer);
    const GPtrArray *directories = service->directories;
    GVariant *list = g_variant_new_bytestring_array((const char **)directories->pdata, directories->len);
    reply_return(call->reply, g_variant_new("(@aay)", list));
    return run;
}

/* The broker does not wait for this call, so the start is logged while the command starts. */
static bool on_set_floor(const Call *call, GError **error G_GNUC_UNUSED) {
    GStrv floor;
    g_variant_get(call->arguments, "(^aay)", &floor);

    runs_start(call->service->runs, call->run, floor);
    reply_return(call->reply, NULL);
    return true;
}

static bool on_fetch_grants(const Call *call, GError **error) {
    g_autoptr(GVariant) grants = grant_table_list_for_run(call->service->store, call->run->info, error);
    if (!grants)
        return false;

    guint32 generation = grants_generation(call->service->grants);
    reply_return(call->reply, g_variant_new("(u@*)", generation, grants));
    return true;
}

static bool on_ask(const Call *call, GError **error) {
    guint64 token;
    guint32 generation;
    g_autoptr(GVariant) fields = NULL;
    g_variant_get(call->arguments, "(tu@a{sv})", &token, &generation, &fields);

    g_autoptr(Request) asked = request_from_variant(fields, error);
    if (!asked)
        return false;

    /* A grant that the broker has not seen yet may decide the call. */
    if (generation != grants_generation(call->service->grants))
        reply_ask_result(call->reply, ASK_CHANGED);
    else
        request_queue_ask(call->run->requests, asked, token, call->reply);
    return true;
}

static bool on_withdraw(const Call *call, GError **error G_GNUC_UNUSED) {
    guint64 token;
    g_variant_get(call->arguments, "(t)", &token);

    request_queue_withdraw(call->run->requests, token);
    reply_return(call->reply, NULL);
    return true;
}

static bool on_ping(const Call *call, GError **error G_GNUC_UNUSED) {
    reply_return(call->reply, NULL);
    return true;
}

static bool on_fetch_note(const Call *call, GError **error) {
    const char *grant;
    const char *kind_text;
    const char *target;
    g_variant_get(call->arguments, "(&s&s^&ay)", &grant, &kind_text, &target);

    Kind kind;
    if (!kind_parse_asked(kind_text, &kind, error))
        return false;

    g_autofree char *note = notes_find(request_queue_notes(call->run->requests), grant[0] ? grant : NULL, kind, target);
    reply_return(call->reply, g_variant_new("(^ay)", note ? note : ""));
    return true;
}

static bool on_answer(const Call *call, GError **error) {
    Answer answer;
    if (!answer_from_variant(call->arguments, &answer, error))
        return false;
    if (!requests_answer(call->service->requests, &answer, error))
        return false;

    reply_return(call->reply, NULL);
    return true;
}

static LogEvent event_of_report(ReportType type) {
    if (type == REPORT_DENIAL)
        return LOG_EVENT_DENIAL;
    return type == REPORT_SECRET ? LOG_EVENT_SECRET : LOG_EVENT_USE;
}

/* Logs one entry of Record, and adds the grant that it names to the set `used`. */
static bool take_report(const Call *call, GVariant *fields, GHashTable *used, GError **error) {
    Report report;
    if (!report_from_variant(fields, &report, error))
        return false;
    if (report.grant)
        g_hash_table_add(used, g_strdup(report.grant));
    if (report.type == REPORT_LATER_USE)
        return true;

    bool is_denial = report.type == REPORT_DENIAL;
    Verdict verdict = is_denial ? VERDICT_DENY : VERDICT_ALLOW;
    LogEntry entry = {
        .event = event_of_report(report.type),
        .kind = &report.kind,
        .target = report.target,
        .verdict = &verdict,
        .grant = report.grant,
        .path = report.path,
        .program = report.program,
        .party = report.party,
        .command = report.command,
        .method = report.method,
        .count = report.count,
    };
    if (is_denial && report.names_decider)
        entry.by = &report.by;
    log_enqueue(call->service->log, &entry, call->run->info);
    return true;
}

static void mark_used(gpointer id, gpointer value G_GNUC_UNUSED, gpointer grants) {
    grants_mark_used(grants, id);
}

static bool on_record(const Call *call, GError **error G_GNUC_UNUSED) {
    g_autoptr(GVariant) reports = g_variant_get_child_value(call->arguments, 0);
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    /* One report that cannot be read must not cost the others. */
    for (gsize i = 0; i < g_variant_n_children(reports); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(reports, i);
        g_autoptr(GError) failure = NULL;
        if (!take_report(call, fields, used, &failure))
            syslog(LOG_WARNING, "a log entry of run %s is lost: %s", call->run->info->id, failure->message);
    }

    g_hash_table_foreach(used, mark_used, call->service->grants);
    log_flush(call->service->log);
    reply_return(call->reply, NULL);
    return true;
}

static bool on_record_limit(const Call *call, GError **error) {
    g_autoptr(GVariant) fields = g_variant_get_child_value(call->arguments, 0);
    LimitReport report;
    if (!limit_report_from_variant(fields, &report, error))
        return false;

    LogEntry entry = {
        .event = LOG_EVENT_LIMIT,
        .target = report.limit,
        .reason = report.outcome,
        .party = report.party,
        .command = report.command,
        .count = report.count,
    };
    log_enqueue(call->service->log, &entry, call->run->info);
    log_flush(call->service->log);
    reply_return(call->reply, NULL);
    return true;
}

static bool on_claim_scratch(const Call *call, GError **error) {
    const char *identity;
    g_variant_get(call->arguments, "(&s)", &identity);

    if (!scratch_claim(call->service->store, call->run->info, identity, error))
        return false;

    reply_return(call->reply, NULL);
    return true;
}

static bool on_owns_scratch(const Call *call, GError **error) {
    const char *identity;
    g_variant_get(call->arguments, "(&s)", &identity);

    bool is_claimed;
    if (!scratch_find_claim(call->service->store, call->run->info, identity, &is_claimed, error))
        return false;

    reply_return(call->reply, g_variant_new("(b)", is_claimed));
    return true;
}

/* All that a broker may call once it has registered. */
static const struct {
    const char *name;
    const char *type;
    bool (*handle)(const Call *call, GError **error);
} methods[] = {
    {"SetFloor", "(aay)", on_set_floor},
    {"FetchGrants", "()", on_fetch_grants},
    {"Ask", "(tua{sv})", on_ask},
    {"Withdraw", "(t)", on_withdraw},
    {"Ping", "()", on_ping},
    {"FetchNote", "(ssay)", on_fetch_note},
    {"Answer", "(sssa{sv})", on_answer},
    {"Record", "(aa{sv})", on_record},
    {"RecordLimit", "(a{sv})", on_record_limit},
    {"ClaimScratch", "(s)", on_claim_scratch},
    {"OwnsScratch", "(s)", on_owns_scratch},
};

static bool frame_is(const Frame *frame, const char *name, const char *type) {
    return g_str_equal(frame->name, name) && g_str_equal(g_variant_get_type_string(frame->tuple), type);
}

bool broker_methods_call(Service *service, Run **run, const Frame *frame, Reply reply, GError **error) {
    const Call call = {service, *run, frame->tuple, reply};

    if (frame_is(frame, "Register", "(a{sv})")) {
        Run *registered = register_run(&call, error);
        if (!registered)
            return false;

        *run = registered;
        return true;
    }
    if (!*run)
        return fail(error, "askfirstd cannot take the call %s before Register", frame->name);

    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (frame_is(frame, methods[i].name, methods[i].type))
            return methods[i].handle(&call, error);
    return fail(error, "askfirstd cannot take the call %s here", frame->name);
}
