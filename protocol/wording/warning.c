/* Says what allowing a capability amounts to, where that is more than its name suggests. */
#include "protocol/wording/words.h"

#include "base/disk.h"
#include "policy/config/danger.h"
#include "policy/rules/net.h"
#include "policy/rules/secret_target.h"
#include "protocol/wording/known.h"

#define FOLDER_OF_SOCKETS                                                                                              \
    "This covers every socket in the folder. Some sockets hand out passwords, or full control of your account."

#define MAY_GIVE_CONTROL "This may amount to full control of your account: "

static const struct {
    guint16 first;
    guint16 last;
    const char *warning;
} local_ports[] = {
    {2375, 2376, MAY_GIVE_CONTROL "Docker listens on this port, and a container can mount any of your files."},
    {6000, 6000, MAY_GIVE_CONTROL "an X11 display listens on this port."},
    {6010, 6019, MAY_GIVE_CONTROL "ssh forwards an X11 display to this port."},
    {9222, 9222, MAY_GIVE_CONTROL "a browser's debugger listens on this port."},
    {9229, 9229, MAY_GIVE_CONTROL "Node's debugger listens on this port."},
};

static const char *port_warning(const char *target) {
    guint16 port;
    g_autofree char *host = net_host(target, &port);
    if (!net_covers(host, NET_LOOPBACK))
        return NULL;
    if (port == 0)
        return MAY_GIVE_CONTROL "it covers every port of this computer, also those of Docker, X11 and debuggers.";

    for (size_t i = 0; i < G_N_ELEMENTS(local_ports); i++)
        if (port >= local_ports[i].first && port <= local_ports[i].last)
            return local_ports[i].warning;
    return NULL;
}

static const char *login_warning(const char *target) {
    g_auto(SecretTarget) login = secret_target_split(target);
    g_autofree char *host = net_host(login.endpoint, NULL);
    g_autofree char *own_name = g_ascii_strdown(g_get_host_name(), -1);
    if (!net_covers(host, NET_LOOPBACK) && !net_covers(host, own_name))
        return NULL;
    return MAY_GIVE_CONTROL "a login to this computer is not confined.";
}

static const char *file_warning(const Policy *policy, Kind kind, const char *target, const Rule *ask) {
    switch (danger_of_file(policy, kind, target, ask)) {
    case DANGER_NONE:
        return NULL;
    case DANGER_SECRET:
        return "This may hold passwords or keys.";
    case DANGER_FULL_CONTROL:
        return "This amounts to full control of your account: what is written there will run unconfined.";
    }
    g_assert_not_reached();
}

/* Without the list, any target may be a dangerous one. The text is interned, since callers do not free a warning. */
static const char *missing_list_warning(const GError *error) {
    g_autofree char *cause = words_visible(error->message);
    g_autofree char *warning = g_strdup_printf("This may amount to full control of your account. askfirst cannot tell, "
                                               "and should be installed again: %s",
                                               cause);
    return g_intern_string(warning);
}

static bool is_folder_of_sockets(Kind kind, const char *target) {
    if (kind != KIND_SOCKET || target[0] != '/')
        return false;
    return path_is_directory(target);
}

const char *words_warning(const Policy *policy, Kind kind, const char *target, const Rule *ask) {
    if (kind_is_file(kind))
        return file_warning(policy, kind, target, ask);
    if (kind == KIND_NET)
        return port_warning(target);
    if (kind == KIND_SSH)
        return login_warning(target);
    if (is_folder_of_sockets(kind, target))
        return FOLDER_OF_SOCKETS;
    if (kind == KIND_LISTEN && net_listen_is_local(target))
        return NULL;

    g_autoptr(GError) error = NULL;
    const Known *known = known_find(kind, target, &error);
    if (error)
        return missing_list_warning(error);
    if (!known)
        return NULL;
    return known->warning;
}

char *words_obstacle(const Outcome *outcome) {
    const Rule *rule = outcome->rule;
    if (outcome->reason == REASON_OTHER_PROCESS)
        return g_strdup(": other processes and the kernel's settings are protected");
    if (outcome->reason == REASON_PROTECTED && rule)
        return g_strdup_printf(": %s are protected", rule->origin);
    if (outcome->reason == REASON_PROTECTED)
        return g_strdup(": that is protected");

    if (rule && rule->effect == EFFECT_DENY)
        return g_strdup_printf(" while %s denies %s", rule->origin, rule->target);
    return NULL;
}
