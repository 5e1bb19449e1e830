#include "daemon/broker/link.h"

#include "daemon/broker/channel.h"
#include "policy/grant.h"
#include "policy/protected.h"

enum { RECONNECT_DELAY_MS = 200, CALL_ATTEMPTS = 3 };

#define RETRY_AFTER G_TIME_SPAN_SECOND

struct Link {
    Setup *setup;
    GVariant *run;
    void (*on_stop)(void);
    void (*on_requests)(GVariant *requests, void *data);
    void *data;
    Pending *registering, *fetching; /* between link_new() and link_ready() */
    atomic_uint *announced;          /* the daemon's generation */

    GRecMutex lock;
    Channel *channel;
    gint64 next_attempt;
    GVariant *floor;  /* SetFloor's arguments, for the next daemon */
    GVariant *grants; /* aa{sv} */
    Policy *policy;
    guint generation;
    bool current; /* the policy has the grants of `generation` */
};

static Channel *link_channel(Link *link);

/* An idle run has to come back too, or it could not be listed or stopped. */
static void reconnect(gpointer link) {
    G_GNUC_UNUSED g_autoptr(Channel) channel = link_channel(link);
}

static void on_frame(const Frame *frame, void *data) {
    Link *link = data;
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
static Channel *link_channel(Link *link) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&link->lock);
    if (!channel_is_closed(link->channel))
        return channel_ref(link->channel);
    Channel *channel = g_get_monotonic_time() < link->next_attempt ? NULL : channel_open(on_frame, link, NULL);
    if (!channel) {
        if (g_get_monotonic_time() >= link->next_attempt)
            link->next_attempt = g_get_monotonic_time() + RETRY_AFTER;
        return NULL;
    }
    channel_send(channel, "Register", g_variant_new_tuple(&link->run, 1));
    if (link->floor)
        channel_send(channel, "SetFloor", link->floor);
    channel_unref(link->channel);
    return link->channel = channel_ref(channel);
}

static GVariant *call_with(Link *link, const char *method, GVariant *arguments, const atomic_int *interrupted,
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

GVariant *link_call(Link *link, const char *method, GVariant *arguments) {
    return call_with(link, method, arguments, NULL, NULL);
}

void link_send(Link *link, const char *method, GVariant *arguments) {
    g_autoptr(GVariant) held = g_variant_ref_sink(arguments);
    g_autoptr(Channel) channel = link_channel(link);
    if (channel)
        channel_send(channel, method, held);
}

/* Takes GetGrants' reply, which may be NULL. */
static bool take_grants(Link *link, GVariant *reply) {
    link->current = reply != NULL;
    if (reply) {
        g_clear_pointer(&link->grants, g_variant_unref);
        g_variant_get(reply, "(u@aa{sv})", &link->generation, &link->grants);
        g_variant_unref(reply);
    } else {
        link->next_attempt = g_get_monotonic_time() + RETRY_AFTER;
    }

    g_clear_pointer(&link->policy, policy_unref);
    link->policy = policy_new(link->setup->policy);
    for (gsize i = 0; link->grants && i < g_variant_n_children(link->grants); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(link->grants, i);
        Grant grant;
        if (grant_from_variant(fields, &grant, NULL) && (link->current || grant.deny))
            grant_add_to_policy(&grant, link->policy);
    }
    return link->current;
}

Link *link_new(Setup *setup, GVariant *run, void (*on_stop)(void), GError **error) {
    static Link only;
    Link *link = &only;
    *link = (Link){.setup = setup, .run = g_variant_ref_sink(run), .on_stop = on_stop};
    if (!(link->channel = channel_open(on_frame, link, error)))
        return NULL;
    link->registering = channel_begin(link->channel, "Register", g_variant_new_tuple(&link->run, 1));
    link->fetching = channel_begin(link->channel, "GetGrants", NULL);
    return link;
}

bool link_ready(Link *link, GError **error) {
    g_autoptr(GVariant) reply = channel_finish(link->channel, link->registering, NULL, error);
    if (!reply && channel_is_closed(link->channel)) { /* It met a daemon on its way out. */
        g_clear_error(error);
        channel_finish(link->channel, link->fetching, NULL, NULL);
        channel_unref(link->channel);
        reply = link_new(link->setup, link->run, link->on_stop, error)
                    ? channel_finish(link->channel, link->registering, NULL, error)
                    : NULL;
    }
    if (!reply)
        return false;
    g_auto(GStrv) directories = NULL;
    g_variant_get(reply, "(^aay)", &directories);
    for (char **directory = directories; *directory; directory++)
        protected_add(link->setup->policy, KIND_READ, *directory, PROTECTED_OWN_FILES);
    return (link->announced = protocol_map_generation(directories[0], error)) &&
           take_grants(link, channel_finish(link->channel, link->fetching, NULL, error));
}

Policy *link_policy(Link *link, guint *generation) {
    g_rec_mutex_lock(&link->lock);
    if (link->current ? link->generation != atomic_load(link->announced) : g_get_monotonic_time() >= link->next_attempt)
        take_grants(link, link_call(link, "GetGrants", NULL));
    *generation = link->generation;
    Policy *policy = policy_ref(link->policy);
    g_rec_mutex_unlock(&link->lock);
    return policy;
}

GStrv link_lasting_programs(Link *link) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&link->lock);
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
    for (gsize i = 0; i < g_variant_n_children(link->grants); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(link->grants, i);
        Grant grant;
        if (grant_from_variant(fields, &grant, NULL) && grant.kind == KIND_EXEC && !grant.deny && !grant.run &&
            !grant.expires)
            g_strv_builder_add(targets, grant.target);
    }
    return g_strv_builder_end(targets);
}

void link_set_floor(Link *link, const char *const *trees) {
    link->floor = g_variant_ref_sink(g_variant_new("(^aay)", trees));
    link_send(link, "SetFloor", link->floor);
}

const char *link_ask(Link *link, GVariant *request, guint generation, const atomic_int *interrupted) {
    static _Atomic guint64 last_token;
    guint64 token = ++last_token;
    g_autoptr(GVariant) reply =
        call_with(link, "Ask", g_variant_new("(tu@a{sv})", token, generation, request), interrupted, NULL);
    if (!reply) {
        link_send(link, "Withdraw", g_variant_new("(t)", token));
        return "unreachable";
    }
    const char *outcome;
    g_variant_get(reply, "(&s)", &outcome);
    return g_intern_string(outcome);
}

void link_wake(Link *link) {
    G_GNUC_UNUSED g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&link->lock);
    channel_wake(link->channel);
}

void link_watch_requests(Link *link, void (*func)(GVariant *requests, void *data), void *data) {
    link->on_requests = func;
    link->data = data;
}

bool link_answer(Link *link, GVariant *arguments, GError **error) {
    g_autoptr(GVariant) reply = call_with(link, "Answer", arguments, NULL, error);
    return reply != NULL;
}
