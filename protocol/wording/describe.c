/* Says in plain words what a capability is. */
#include "protocol/wording/words.h"

#include "protocol/wording/known.h"

#include "base/disk.h"
#include "policy/rules/secret_target.h"

#include <string.h>

Kind words_kind(const char *name) {
    Kind kind;
    if (!kind_parse(name, &kind, NULL))
        return KIND_URL;
    return kind;
}

char *words_subject(Kind kind, const char *target) {
    if (kind != KIND_URL)
        return g_strdup(target);

    char *host = NULL;
    g_uri_split_network(target, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL, &host, NULL, NULL);
    if (!host)
        return g_strdup(target);
    return host;
}

/* The kernel's name for a device, such as "fuse" for "char:10:229"; or NULL. */
static char *kernel_device_name(const char *target) {
    g_auto(GStrv) type_and_numbers = g_strsplit(target, ":", 2);
    if (g_strv_length(type_and_numbers) != 2)
        return NULL;

    g_autofree char *path = g_strconcat("/sys/dev/", type_and_numbers[0], "/", type_and_numbers[1], NULL);
    g_autofree char *link = g_file_read_link(path, NULL);
    if (!link)
        return NULL;
    return g_path_get_basename(link);
}

/* The target as a sentence names it. */
static char *shown_target(Kind kind, const char *target) {
    g_autofree char *name = NULL;
    if (kind == KIND_DEVICE)
        name = kernel_device_name(target);
    else if (kind == KIND_URL)
        name = words_subject(kind, target);

    return words_target(name ? name : target);
}

/* The words that the list of well-known targets has for this one, or NULL. */
static const char *known_action(Kind kind, const char *target) {
    const Known *known = known_find(kind, target, NULL);
    if (!known)
        return NULL;
    return known->action;
}

/* A target such as "gpu" says no more than its action does. A path or a device number does, so it is added. */
static char *known_action_with_target(const char *action, const char *target, const char *shown) {
    if (strpbrk(target, "/:@"))
        return g_strdup_printf("%s (%s)", action, shown);
    return g_strdup(action);
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

/* The words that come before the target. */
static const char *action_prefix(Kind kind, const char *target) {
    switch (kind) {
    case KIND_READ:
        return path_is_directory(target) ? "read the folder" : "read the file";
    case KIND_WRITE:
        if (!exists(target))
            return "create";
        return path_is_directory(target) ? "change the folder" : "change the file";
    case KIND_EXEC:
        return path_is_directory(target) ? "run programs in the folder" : "run the program";
    case KIND_NET:
        return "connect to";
    case KIND_LISTEN:
        return "accept connections from the network on port";
    case KIND_SOCKET:
        return "connect to the socket";
    case KIND_DEVICE:
        return "use the device";
    case KIND_MASK:
        return "read, without its secrets,";
    case KIND_SECRET_READ:
    case KIND_SECRET:
    case KIND_SSH:
    case KIND_SIGN:
        break;
    case KIND_URL:
        return "open a page of";
    }
    g_assert_not_reached();
}

static char *local_listening_action(const char *target) {
    g_autofree char *port = words_target(net_listen_port(target));
    return g_strdup_printf("accept connections on port %s, from this computer only", port);
}

static char *secret_action(Kind kind, const char *target) {
    g_auto(SecretTarget) secret = secret_target_split(target);
    g_autofree char *name = words_target(secret.name ? secret.name : "every secret");
    g_autofree char *whole_place = g_strconcat(secret.endpoint, secret.path, NULL);
    bool is_anywhere = g_str_equal(secret.endpoint, SECRET_OWN_HOSTS);
    g_autofree char *place = is_anywhere ? g_strdup("any of its hosts") : words_target(whole_place);

    if (g_str_equal(name, "git"))
        return g_strdup_printf("%s %s as you", kind == KIND_SECRET ? "push to" : "fetch from", place);
    return g_strdup_printf("%s %s as you (%s)", kind == KIND_SECRET ? "make changes at" : "read from", place, name);
}

static char *login_action(const char *target) {
    g_autofree char *shown = g_str_equal(target, "*") ? g_strdup("any host") : words_target(target);
    return g_strdup_printf("log in to %s with your ssh key", shown);
}

char *words_action(Kind kind, const char *target) {
    if (kind_is_secret(kind))
        return secret_action(kind, target);
    if (kind == KIND_SSH)
        return login_action(target);
    if (kind == KIND_SIGN)
        return g_strdup("sign commits and tags as you");
    if (kind == KIND_LISTEN && net_listen_is_local(target))
        return local_listening_action(target);

    g_autofree char *shown = shown_target(kind, target);

    const char *known = known_action(kind, target);
    if (known)
        return known_action_with_target(known, target, shown);

    if (kind == KIND_NET && g_str_equal(target, "*"))
        return g_strdup("connect to any host");
    if (kind == KIND_LISTEN && g_str_equal(target, "*"))
        return g_strdup("accept connections from the network on any port");

    const char *suffix = kind == KIND_URL ? " in your browser" : "";
    return g_strconcat(action_prefix(kind, target), " ", shown, suffix, NULL);
}

char *words_summary(const char *agent, Kind kind, const char *target) {
    g_autofree char *action = words_action(kind, target);
    return g_strconcat(agent, " wants to ", action, NULL);
}

static const char *action_without_target(Kind kind, const char *target) {
    const char *known = known_action(kind, target);
    if (known)
        return known;

    switch (kind) {
    case KIND_READ:
        return path_is_directory(target) ? "read a folder" : "read a file";
    case KIND_WRITE:
        if (!exists(target))
            return "create a file or folder";
        return path_is_directory(target) ? "change a folder" : "change a file";
    case KIND_EXEC:
        return path_is_directory(target) ? "run programs in a folder" : "run a program";
    case KIND_NET:
        return "connect to a host";
    case KIND_LISTEN:
        return "accept connections on a port";
    case KIND_SOCKET:
        return "connect to a socket";
    case KIND_DEVICE:
        return "use a device";
    case KIND_MASK:
        return "read a file without its secrets";
    case KIND_SECRET_READ:
        return g_str_has_prefix(target, "git@") ? "fetch as you" : "read from a host as you";
    case KIND_SECRET:
        return g_str_has_prefix(target, "git@") ? "push as you" : "make changes as you";
    case KIND_SSH:
        return "log in with your ssh key";
    case KIND_SIGN:
        return "sign commits and tags as you";
    case KIND_URL:
        return "open a page in your browser";
    }
    g_assert_not_reached();
}

static bool summary_can_be_title(Kind kind, const char *summary) {
    /* A port or a device is never long, and means little on a line of its own. */
    if (kind == KIND_LISTEN || kind == KIND_DEVICE)
        return true;
    return g_utf8_strlen(summary, -1) <= WORDS_TITLE_LENGTH;
}

char *words_title(const char *agent, Kind kind, const char *target, bool *is_complete) {
    g_autofree char *summary = words_summary(agent, kind, target);
    *is_complete = summary_can_be_title(kind, summary);
    if (*is_complete)
        return g_steal_pointer(&summary);

    return g_strconcat(agent, " wants to ", action_without_target(kind, target), NULL);
}

const char *words_extent(Kind kind, const char *target) {
    if (kind_is_file(kind) || kind == KIND_MASK)
        return path_is_directory(target) ? "Folder" : "File";
    if (kind_is_secret(kind))
        return strchr(target, '/') ? "This path" : "Whole host";
    if (kind == KIND_LISTEN)
        return net_listen_is_local(target) ? "This computer only" : "Whole network";
    if (kind != KIND_NET)
        return "";

    if (target[0] == '*')
        return "Whole domain";
    if (strchr(target, ':'))
        return "One port";
    return "Any port";
}

char *words_grant_command(const char *agent, const char *project, Kind kind, const char *target) {
    g_autofree char *target_word = words_shell(target);
    GString *command = g_string_new("");
    g_string_append_printf(command, "askfirst grant %s %s %s", agent, kind_name(kind), target_word);

    if (project) {
        g_autofree char *project_word = words_shell(project);
        g_string_append_printf(command, " --project %s", project_word);
    }
    return g_string_free(command, FALSE);
}
