#include "policy/config/rule_notes.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/near_match.h"
#include "policy/config/rule_spelling.h"
#include "policy/rules/net.h"
#include "policy/rules/scratch.h"

#include <string.h>
#include <sys/stat.h>

#define MISSING "%s does not exist, so this rule covers nothing yet"

typedef struct {
    const GPtrArray *shipped;      /* the rules of the shipped profiles */
    const GPtrArray *restrictions; /* the [deny] and [ask] rules of all other files */
    const char *base;
    NearMatcher *matcher;
} Context;

/* Whether the user has also restricted `path`, at least as strictly as `rule` would have. */
static bool is_also_restricted(const Context *context, const Rule *rule, Kind kind, const char *path) {
    for (guint i = 0; i < context->restrictions->len; i++) {
        const WrittenRule *other = context->restrictions->pdata[i];
        if (rule->effect == EFFECT_DENY && other->rule.effect != EFFECT_DENY)
            continue;
        if (kind_includes(kind, other->rule.kind) && path_within(path, other->rule.target))
            return true;
    }
    return false;
}

/* A path that the shipped profiles name, such as ~/.aws, is spelled right whatever else lies beside it. */
static bool is_well_known(const Context *context, const char *path) {
    for (guint i = 0; i < context->shipped->len; i++) {
        const WrittenRule *other = context->shipped->pdata[i];
        if (path_within(other->rule.target, path))
            return true;
    }
    return false;
}

static char *path_if_present(const char *folder, const char *text) {
    g_autofree char *path = g_build_filename(folder, text, NULL);
    if (access(path, F_OK) < 0)
        return NULL;
    return path_canonical(path, NULL);
}

/* What follows the home in a path from another account or another computer, or NULL. */
static const char *after_other_home(const char *text) {
    if (!g_str_has_prefix(text, "/home/") && !g_str_has_prefix(text, "/Users/"))
        return NULL;

    const char *user = strchr(text + 1, '/') + 1;
    return strchr(user, '/');
}

/* The path that exists if the text starts at another folder than it does, or NULL. */
static char *find_from_other_start(const Context *context, const WrittenRule *written) {
    const char *text = written->text;
    if (path_within(text, "~") || path_within(text, ".") || path_within(text, "..") || g_str_has_prefix(text, "//"))
        return NULL;

    if (written->rule.kind == KIND_EXEC && !strchr(text, '/'))
        return g_find_program_in_path(text);

    const char *below_home = after_other_home(text);
    if (below_home)
        return path_if_present(places_home(), below_home);

    char *in_project = path_if_present(context->base, text);
    if (in_project)
        return in_project;
    return path_if_present(places_home(), text);
}

/* The path that exists if a remark or a second name follows it, or NULL. */
static char *find_first_word(const Context *context, const WrittenRule *written) {
    size_t length = strcspn(written->text, " \t,;#");
    if (length == 0 || written->text[length] == '\0')
        return NULL;

    g_autofree char *word = g_strndup(written->text, length);
    g_autofree char *path = path_expand(word, places_home(), context->base);
    return path_if_present("/", path);
}

static char *find_similar_name(const Context *context, const WrittenRule *written) {
    g_autofree char *missing = near_match_first_missing(written->rule.target);
    if (is_well_known(context, missing))
        return NULL;
    return near_match_find(context->matcher, written->rule.target, missing);
}

static char *find_meant_path(const Context *context, const WrittenRule *written) {
    char *meant = find_from_other_start(context, written);
    if (!meant)
        meant = find_similar_name(context, written);
    if (!meant)
        meant = find_first_word(context, written);
    return meant;
}

/* A path as one would write it in a rule. */
static char *abbreviate(const char *path, const char *base) {
    const char *home = places_home();
    if (path_below(path, base) && !g_str_equal(base, home))
        return g_build_filename(".", path + strlen(base), NULL);
    if (path_below(path, home))
        return g_build_filename("~", path + strlen(home), NULL);
    return g_strdup(path);
}

/* "docker" or "curl" is the name of a thing, where its path was needed. */
static bool is_bare_name_of_a_thing(const WrittenRule *written) {
    if (written->rule.kind != KIND_SOCKET && written->rule.kind != KIND_EXEC)
        return false;
    return !strchr(written->text, '/');
}

static bool looks_like_a_slip(const WrittenRule *written) {
    if (is_bare_name_of_a_thing(written))
        return true;
    return !written->is_quoted && rule_spelling_is_unusual(written->text);
}

/*
 * A project's file is written for that project, so each of its missing paths gets a note. A profile serves many
 * projects and computers, and most of them lack some of its paths: it gets a note only with a sign of a slip.
 */
static char *note_on_missing_path(const Context *context, const WrittenRule *written) {
    const Rule *rule = &written->rule;

    /* Without quotes, a spelling that has advice was an error. */
    const char *advice = written->is_quoted ? rule_spelling_advice(written, context->base) : NULL;
    if (advice)
        return g_strdup_printf(MISSING "; unless that really is its name, %s", rule->target, advice);

    g_autofree char *meant = find_meant_path(context, written);
    if (meant && !is_also_restricted(context, rule, rule->kind, meant)) {
        g_autofree char *shown = abbreviate(meant, context->base);
        return g_strdup_printf(MISSING "; did you mean %s?", rule->target, shown);
    }

    if (rule_source_is_project(written->source) || looks_like_a_slip(written))
        return g_strdup_printf(MISSING, rule->target);
    return NULL;
}

/* The folders of devices count, and so does a device that is not plugged in. Only a deny in /dev holds by its path. */
static bool is_file_rule_for_devices(const WrittenRule *written) {
    const Rule *rule = &written->rule;
    if (!kind_is_file(rule->kind))
        return false;
    if (rule->effect == EFFECT_DENY && path_within(rule->target, "/dev"))
        return false;
    if (S_ISCHR(written->file_type) || S_ISBLK(written->file_type))
        return true;
    return path_within(rule->target, "/dev") && !scratch_root(rule->target);
}

static char *note_on_file_type(const Context *context, const WrittenRule *written) {
    const Rule *rule = &written->rule;
    mode_t type = written->file_type;

    if (rule->kind == KIND_SOCKET && S_ISREG(type))
        return g_strdup_printf("%s is a file, which a socket rule does not cover; use read or write", rule->target);
    if (rule->kind == KIND_SOCKET)
        return NULL;

    if (S_ISSOCK(type) && !is_also_restricted(context, rule, KIND_SOCKET, rule->target))
        return g_strdup_printf("%s is a socket, and this rule does not cover connecting to it; use socket = %s",
                               rule->target, written->text);
    return NULL;
}

static char *note_on_leading_slash(const Context *context, const WrittenRule *written) {
    if (!rule_spelling_could_start_at_project(written, context->base))
        return NULL;

    g_autofree char *in_project = path_if_present(context->base, written->text);
    if (!in_project || is_also_restricted(context, &written->rule, written->rule.kind, in_project))
        return NULL;

    const char *text = written->text;
    return g_strdup_printf("this covers the system's %s, not the project's; write .%s for the project's, or /%s to "
                           "keep the system's",
                           text, text, text);
}

/* An allow that names the target of an ask lifts it. The user knows their own allows, but not the shipped ones. */
static char *note_on_lifted_ask(const Context *context, const Rule *ask) {
    if (ask->effect != EFFECT_ASK)
        return NULL;

    for (guint i = 0; i < context->shipped->len; i++) {
        const WrittenRule *other = context->shipped->pdata[i];
        const Rule *allow = &other->rule;
        if (!allow->deliberate)
            continue;
        if (kind_includes(allow->kind, ask->kind) && g_str_equal(allow->target, ask->target))
            return g_strdup_printf("%s will not ask, since %s allows it by name; put it under [deny], or replace that "
                                   "profile",
                                   ask->target, allow->origin);
    }
    return NULL;
}

static char *note_on_path(const Context *context, const WrittenRule *written) {
    if (is_file_rule_for_devices(written))
        return g_strdup_printf("a device is judged by its number, so a path does not cover %s; use device = with its "
                               "node, or with a group such as camera",
                               written->rule.target);
    if (written->is_missing)
        return note_on_missing_path(context, written);

    char *note = note_on_file_type(context, written);
    if (!note)
        note = note_on_leading_slash(context, written);
    if (!note)
        note = note_on_lifted_ask(context, &written->rule);
    return note;
}

/* Every loopback address counts as 127.0.0.1, so a range of others holds none. */
static bool is_empty_loopback_range(const char *target) {
    bool is_loopback = g_str_has_prefix(target, "127.") || g_str_equal(target, "::1/128");
    return is_loopback && strchr(target, '/') && !net_covers(target, NET_LOOPBACK);
}

static bool is_wildcard_address(const char *text) {
    g_autofree char *host = net_host(text, NULL);
    Address address;
    return address_parse(host, &address) && address_is_wildcard(&address);
}

/* Such as "all" or "github". A port or a final dot shows that a host is meant. */
static bool is_single_word(const WrittenRule *written) {
    if (strpbrk(written->text, ".:*"))
        return false;
    return !g_str_equal(written->rule.target, NET_LOOPBACK);
}

static char *note_on_host(const WrittenRule *written) {
    const char *target = written->rule.target;

    if (strstr(written->text, "://"))
        return g_strdup_printf("this URL covers %s, whatever the path; write HOST for all of its ports, or HOST:PORT",
                               target);
    if (is_wildcard_address(written->text))
        return g_strdup_printf("%s covers only this computer; write * for every host, or " NET_LOOPBACK, written->text);
    if (is_empty_loopback_range(target))
        return g_strdup_printf("%s covers nothing; write " NET_LOOPBACK " for the loopback addresses", target);
    if (is_single_word(written))
        return g_strdup_printf("this covers only a host called '%s'; write its full name, * for every host, or '%s.' "
                               "if you mean that one",
                               target, target);
    return NULL;
}

static char *note_on_rule(const Context *context, const WrittenRule *written) {
    if (written->rule.kind == KIND_NET)
        return note_on_host(written);
    if (written->rule.target[0] == '/')
        return note_on_path(context, written);
    return NULL;
}

void rule_notes_add(const GPtrArray *rules, const char *base, GPtrArray *notes) {
    g_autoptr(GPtrArray) shipped = g_ptr_array_sized_new(rules->len);
    g_autoptr(GPtrArray) restrictions = g_ptr_array_new();
    for (guint i = 0; i < rules->len; i++) {
        WrittenRule *written = rules->pdata[i];
        if (written->source == SOURCE_SHIPPED)
            g_ptr_array_add(shipped, written);
        else if (written_rule_is_own_restriction(written))
            g_ptr_array_add(restrictions, written);
    }

    g_autoptr(NearMatcher) matcher = near_matcher_new();
    Context context = {.shipped = shipped, .restrictions = restrictions, .base = base, .matcher = matcher};
    for (guint i = 0; i < restrictions->len; i++) {
        const WrittenRule *written = restrictions->pdata[i];
        g_autofree char *note = note_on_rule(&context, written);
        if (note)
            g_ptr_array_add(notes, g_strdup_printf("%s: %s", written->rule.origin, note));
    }
}
