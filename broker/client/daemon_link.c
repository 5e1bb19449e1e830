#include "broker/client/daemon_link.h"

#include "broker/client/channel.h"
#include "broker/client/granted.h"
#include "policy/config/protected.h"

enum { RECONNECT_DELAY_MS = 200, RECONNECT_AGAIN_MS = 5000, CALL_ATTEMPTS = 3 };

#define RETRY_AFTER G_TIME_SPAN_SECOND
#define NEVER GRANTED_NEVER

struct DaemonLink {
    Setup *setup;
    GVariant *run;
    void (*on_stop)(void);
    void (*on_requests)(GVariant *requests, void *data);
    void *data;
    Pending *registering, *fetching; /* between daemon_link_new() and daemon_link_ready() */
    char *state_dir;

    GMutex connecting; /* It guards the next three. */
    Channel *channel;
    gint64 next_connection;
    GVariant *floor; /* SetFloor's arguments, for the next daemon */

    atomic_uint *_Atomic announced; /* the daemon's generation */
    _Atomic gint64 next_fetch;      /* the grants are fetched again then, whatever the generation; or NEVER */

    GMutex lock; /* It guards the rest, and is held while the grants are fetched, as no decision can be made. */
    Granted *grants;
    Policy *policy;
    guint generation; /* of `grants` */
    guint seen;       /* the generation at the last fetch */
    bool current;     /* the last fetch succeeded */
    gint64 deadline;  /* of the first timed grant in the policy, or NEVER */
};

static Channel *link_channel(DaemonLink *link);

/* An idle run has to come back too, or it could not be listed or stopped. */
static void reconnect(gpointer link) {
    g_autoptr(Channel) channel = link_channel(link);
    if (!channel)
        g_timeout_add_once(RECONNECT_AGAIN_MS, reconnect, link);
}

static void on_frame(const Frame *frame, void *data) {
    DaemonLink *link = data;
    if (!frame)
        g_timeout_add_once(RECONNECT_DELAY_MS, reconnect, link);
    else if (g_str_equal(frame->name, "Stop"))
        link->on_stop();
    if (link->on_requests && (!frame || g_str_equal(frame->name, "Requests"))) {
        g_autoptr(GVariant) requests =
            frame ? g_variant_get_child_value(frame->tuple, 0) : g_variant_ref_sink(g_variant_new("aa{sv}", NULL));
        link->on_requests(requests, link->data);
    }
}

/* A reference, or NULL. */
static Channel *link_channel(DaemonLink *link) {
    SCOPED_LOCK(&link->connecting);
    if (!channel_is_closed(link->channel))
        return channel_ref(link->channel);
    if (g_get_monotonic_time() < link->next_connection)
        return NULL;
    Channel *channel = channel_open(on_frame, link, NULL);
    if (!channel) {
        link->next_connection = g_get_monotonic_time() + RETRY_AFTER;
        return NULL;
    }
    channel_send(channel, "Register", g_variant_new_tuple(&link->run, 1));
    if (link->floor)
        channel_send(channel, "SetFloor", link->floor);
    channel_unref(link->channel);
    /* The counter is another file if the state directory was deleted. */
    link->announced = protocol_map_generation(link->state_dir, NULL) ?: link->announced;
    link->next_fetch = 0;
    return link->channel = channel_ref(channel);
}

static Channel *last_channel(DaemonLink *link) {
    SCOPED_LOCK(&link->connecting);
    return channel_ref(link->channel);
}

static GVariant *call_with(DaemonLink *link, const char *method, GVariant *arguments, const atomic_int *interrupted,
                           GError **error) {
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    for (int attempt = 0; attempt < CALL_ATTEMPTS; attempt++) {
        g_autoptr(Channel) channel = link_channel(link);
        if (!channel)
            break;
        GVariant *reply = channel_finish(channel, channel_begin(channel, method, held), interrupted, error);
        if (reply || !channel_is_closed(channel))
            return reply;
        g_clear_error(error);
    }
    (void)fail(error, "askfirstd cannot be reached; see askfirst doctor");
    return NULL;
}

GVariant *daemon_link_call(DaemonLink *link, const char *method, GVariant *arguments) {
    return call_with(link, method, arguments, NULL, NULL);
}

void daemon_link_send(DaemonLink *link, const char *method, GVariant *arguments) {
    g_autoptr(GVariant) held = g_variant_ref_sink(arguments);
    g_autoptr(Channel) channel = link_channel(link);
    if (channel)
        channel_send(channel, method, held);
}

void daemon_link_drain(DaemonLink *link) {
    g_autoptr(Channel) channel = last_channel(link);
    channel_drain(channel);
}

static void deny_everything(Policy *policy) {
    Rule rule = {.effect = EFFECT_DENY, .origin = "askfirst until askfirstd answers again"};
    for (rule.kind = KIND_READ; rule.kind <= KIND_DEVICE; rule.kind++) {
        rule.target = "*";
        policy_add(policy, &rule);
        rule.target = "/";
        if (rule.kind != KIND_NET)
            policy_add(policy, &rule);
    }
}

static void build_policy(DaemonLink *link) {
    g_clear_pointer(&link->policy, policy_unref);
    link->policy = policy_new(link->setup->policy);
    link->deadline = link->grants ? granted_add_to_policy(link->grants, !link->current, link->policy) : NEVER;
    /* A deny was acknowledged, and there is no telling what it is for. */
    if (!link->current && (link->generation ^ link->seen) >= GENERATION_OF_DENY)
        deny_everything(link->policy);
}

/* Takes FetchGrants' reply, which may be NULL. */
static bool take_grants(DaemonLink *link, GVariant *reply) {
    link->current = reply != NULL;
    if (reply) {
        g_autoptr(GVariant) rows = NULL;
        g_variant_get(reply, "(u@" WIRE_GRANTS ")", &link->generation, &rows);
        g_clear_pointer(&link->grants, granted_free);
        link->grants = granted_new(rows);
        g_variant_unref(reply);
    } else {
        link->next_fetch = g_get_monotonic_time() + RETRY_AFTER;
    }
    link->seen = reply ? link->generation : atomic_load(link->announced);
    build_policy(link);
    return link->current;
}

DaemonLink *daemon_link_new(Setup *setup, GVariant *run, void (*on_stop)(void), GError **error) {
    static DaemonLink only;
    DaemonLink *link = &only;
    *link = (DaemonLink){.setup = setup, .run = g_variant_ref_sink(run), .on_stop = on_stop, .next_fetch = NEVER};
    if (!(link->channel = channel_open(on_frame, link, error)))
        return NULL;
    link->registering = channel_begin(link->channel, "Register", g_variant_new_tuple(&link->run, 1));
    link->fetching = channel_begin(link->channel, "FetchGrants", NULL);
    return link;
}

bool daemon_link_ready(DaemonLink *link, GError **error) {
    g_autoptr(GVariant) reply = channel_finish(link->channel, link->registering, NULL, error);
    if (!reply && channel_is_closed(link->channel)) { /* It met a daemon on its way out. */
        g_clear_error(error);
        channel_finish(link->channel, link->fetching, NULL, NULL);
        channel_unref(link->channel);
        reply = daemon_link_new(link->setup, link->run, link->on_stop, error)
                    ? channel_finish(link->channel, link->registering, NULL, error)
                    : NULL;
    }
    if (!reply)
        return false;
    g_auto(GStrv) directories = NULL;
    g_variant_get(reply, "(^aay)", &directories);
    for (char **directory = directories; *directory; directory++)
        protected_add(link->setup->policy, KIND_READ, *directory, PROTECTED_OWN_FILES);
    link->state_dir = g_strdup(directories[0]);
    link->announced = protocol_map_generation(link->state_dir, error);
    return link->announced != NULL && take_grants(link, channel_finish(link->channel, link->fetching, NULL, error));
}

Policy *daemon_link_policy(DaemonLink *link, guint *generation) {
    SCOPED_LOCK(&link->lock);
    if (link->seen != atomic_load(link->announced) ||
        (link->next_fetch != NEVER && g_get_monotonic_time() >= link->next_fetch)) {
        link->next_fetch = NEVER;
        take_grants(link, daemon_link_call(link, "FetchGrants", NULL));
    } else if (link->deadline != NEVER && protocol_uptime() >= link->deadline) {
        build_policy(link);
    }
    *generation = link->generation;
    return policy_ref(link->policy);
}

GStrv daemon_link_lasting_programs(DaemonLink *link) {
    SCOPED_LOCK(&link->lock);
    return granted_lasting_programs(link->grants);
}

void daemon_link_set_floor(DaemonLink *link, const char *const *trees) {
    link->floor = g_variant_ref_sink(g_variant_new("(^aay)", trees));
    daemon_link_send(link, "SetFloor", link->floor);
}

const char *daemon_link_ask(DaemonLink *link, GVariant *request, guint generation, const atomic_int *interrupted) {
    static _Atomic guint64 last_token;
    guint64 token = ++last_token;
    g_autoptr(GVariant) reply =
        call_with(link, "Ask", g_variant_new("(tu@a{sv})", token, generation, request), interrupted, NULL);
    if (!reply) {
        daemon_link_send(link, "Withdraw", g_variant_new("(t)", token));
        return "unreachable";
    }
    if (link->next_fetch != NEVER) /* The daemon is back. */
        link->next_fetch = 0;
    const char *outcome;
    g_variant_get(reply, "(&s)", &outcome);
    return g_intern_string(outcome);
}

void daemon_link_wake(DaemonLink *link) {
    g_autoptr(Channel) channel = last_channel(link);
    channel_wake(channel);
}

void daemon_link_watch_requests(DaemonLink *link, void (*func)(GVariant *requests, void *data), void *data) {
    link->on_requests = func;
    link->data = data;
}

bool daemon_link_answer(DaemonLink *link, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) reply = call_with(link, "Answer", arguments, NULL, error);
    return reply != NULL;
}
