#include "ui/overview/access.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "broker/inside/named.h"
#include "broker/launch/preview.h"
#include "policy/config/identity.h"
#include "policy/config/setup_load.h"
#include "protocol/wording/words.h"

#include <string.h>
#include <sys/stat.h>

#define WIDE_WARNING "This covers a large part of your files."

/* The rules that hold in one project, or outside all projects. */
typedef struct {
    Setup *setup;
    Policy *whole;  /* with every grant that holds there */
    Policy *so_far; /* with the grants that mark_redundant() has passed */
} Place;

typedef struct {
    const AccessQuery *query;
    const GPtrArray *grants;
    GHashTable *places; /* maps a project, or "" for none, to its Place */
    GPtrArray *list;    /* of Access */
} Lister;

static void access_free(gpointer data) {
    Access *access = data;
    g_free(access->target);
    g_free(access->source);
    g_free(access->overruled_by);
    g_free(access->covered_by);
    g_free(access);
}

static void place_free(gpointer data) {
    Place *place = data;
    policy_unref(place->so_far);
    policy_unref(place->whole);
    setup_free(place->setup);
    g_free(place);
}

/* Takes the setup. */
static Place *add_place(const Lister *lister, const char *project, Setup *setup) {
    Place *place = g_new0(Place, 1);
    place->setup = setup;
    place->whole = holdings_policy(setup, lister->grants, NULL);
    place->so_far = policy_new(setup->policy);
    g_hash_table_insert(lister->places, g_strdup(project ? project : ""), place);
    return place;
}

/* A broken .askfirst in some other project must not hide the list. The result is then NULL. */
static Place *obtain_place(const Lister *lister, const char *project) {
    Place *place = g_hash_table_lookup(lister->places, project ? project : "");
    if (place)
        return place;

    Setup *setup = setup_load(lister->query->agent, project, NULL, NULL);
    if (!setup)
        return NULL;
    return add_place(lister, project, setup);
}

static bool is_shipped(const char *source) {
    g_autofree char *shipped = places_data("profiles");
    return path_below(source, shipped);
}

/* Asking the judge */

static Subject subject_of(const Access *access, const Setup *setup) {
    return preview_subject(setup, access->is_private ? ROLE_AGENT : ROLE_COMMAND, access->server);
}

/* What the judge says of the target at the time `when`. With `as_tree`, all that lies below a folder counts. */
static Outcome judge_target(const Access *access, const Setup *setup, const Policy *policy, gint64 when, bool as_tree) {
    NamedInquiry named;
    named_inquiry_init(&named, access->kind, access->target);
    Inquiry *inquiry = &named.inquiry;
    inquiry->facts.now = when;
    inquiry->facts.home = HOME_HERE;
    inquiry->facts.content = CONTENT_OTHER;
    inquiry->facts.secrecy = SECRECY_SECRET;

    bool is_folder = kind_is_file(access->kind) && path_is_directory(access->target);
    if (kind_is_file(access->kind))
        inquiry->facts.type = is_folder ? S_IFDIR : S_IFREG;
    if (is_folder && as_tree && access->kind == KIND_READ)
        inquiry->capability.action = ACTION_READ_TREE;
    if (is_folder && as_tree && access->kind == KIND_WRITE)
        inquiry->capability.action = ACTION_WRITE_TREE;

    Subject subject = subject_of(access, setup);
    return judge(&subject, &inquiry->capability, &inquiry->facts, policy);
}

/*
 * An allow yields to any restriction. An ask yields to a deny, and to an allow that names the same target. Of the
 * denies, only a quiet one can yield, and it does to any allow.
 */
static bool overrules(const Outcome *outcome, const Access *access) {
    if (!outcome->rule || outcome->verdict == access->written)
        return false;
    if (outcome->verdict != VERDICT_ALLOW)
        return outcome->verdict > access->written && outcome->rule->audience != AUDIENCE_COMMANDS;

    if (outcome->reason != REASON_RULE)
        return false;
    if (access->written == VERDICT_DENY)
        return true;
    return outcome->rule->deliberate && g_str_equal(outcome->rule->target, access->target);
}

static void mark_overruled(Access *access, const Place *place) {
    /* The place's policy lacks the grants of single runs, and an ask that such a grant lifts would seem to stand. */
    Outcome outcome = judge_target(access, place->setup, place->whole, g_get_real_time(), false);
    if (access->listed && outcome.verdict != VERDICT_DENY)
        return;
    if (access->listed && outcome.reason == REASON_QUIET_RULE)
        return;
    if (!overrules(&outcome, access))
        return;

    access->verdict = outcome.verdict;
    access->overruled_by = g_strdup(outcome.rule->origin);
}

static const char *warning_of(const Access *access, const Place *place) {
    const char *warning = words_warning(place->setup->policy, access->kind, access->target, NULL);
    if (warning)
        return warning;

    if (access->kind == KIND_NET && g_str_equal(access->target, "*"))
        return "Whatever the agent can read, it can send anywhere.";
    if (access->kind == KIND_SECRET || access->kind == KIND_SSH)
        return "The agent acts as you there.";
    if (kind_is_file(access->kind) && path_within(places_home(), access->target))
        return WIDE_WARNING;

    Subject subject = subject_of(access, place->setup);
    bool is_wide = kind_is_file(access->kind) && judge_is_too_broad(&subject, place->whole, access->target);
    return is_wide && access->listed ? WIDE_WARNING : NULL;
}

static void assess(Access *access, const Place *place) {
    mark_overruled(access, place);
    if (access->group == ACCESS_COMMON || access->written != VERDICT_ALLOW || access->verdict != VERDICT_ALLOW)
        return;

    /* An agent's own login is a secret, and yet no risk that the user could or should do without. */
    if (access->is_private && is_shipped(access->source))
        return;

    access->warning = warning_of(access, place);
    if (access->warning)
        access->group = ACCESS_RISKY;
}

/* Profiles */

static Access *add_access(const Lister *lister, AccessGroup group, const char *target, Verdict verdict,
                          const char *source) {
    Access *access = g_new0(Access, 1);
    access->group = group;
    access->target = g_strdup(target);
    access->written = verdict;
    access->verdict = verdict;
    access->source = g_strdup(source);
    g_ptr_array_add(lister->list, access);
    return access;
}

static Verdict verdict_of_effect(Effect effect) {
    if (effect == EFFECT_ALLOW)
        return VERDICT_ALLOW;
    if (effect == EFFECT_ASK || effect == EFFECT_GUARD)
        return VERDICT_ASK;
    return VERDICT_DENY;
}

static bool is_users_file(const char *source) {
    return source[0] == '/' && !is_shipped(source);
}

/* The set of the sources that an agent with no profile has too, less the user's own files. */
static GHashTable *find_common_sources(GError **error) {
    g_autoptr(Setup) plain = setup_load(PLAIN_AGENT, NULL, NULL, error);
    if (!plain)
        return NULL;
    preview_prepare(plain);

    GHashTable *sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) rules = policy_rules(plain->policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (!is_users_file(rule->origin))
            g_hash_table_add(sources, g_strdup(rule->origin));
    }
    return sources;
}

/* Whether the rule asks for something private, which the agent is allowed and its commands are denied. */
static bool asks_nobody(const Rule *rule, const Place *place) {
    if (rule->effect != EFFECT_ASK)
        return false;

    gint64 now = g_get_real_time();
    Access of_commands = {.kind = rule->kind, .target = rule->target};
    if (judge_target(&of_commands, place->setup, place->setup->policy, now, false).reason != REASON_PRIVATE)
        return false;

    Access of_agent = {.kind = rule->kind, .target = rule->target, .is_private = true};
    return judge_target(&of_agent, place->setup, place->setup->policy, now, false).verdict == VERDICT_ALLOW;
}

static void add_rules(const Lister *lister, const Place *place, GHashTable *common_sources) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) rules = policy_rules(place->setup->policy);

    for (guint i = 0; i < rules->len; i++) {
        /* The rule for commands alone is the other half of a private allow, whose row says so. */
        const Rule *rule = rules->pdata[i];
        if (rule->audience == AUDIENCE_COMMANDS)
            continue;
        if (asks_nobody(rule, place))
            continue;

        char *key = g_strdup_printf("%d %d %s %s", rule->effect, rule->kind, rule->origin, rule->target);
        if (!g_hash_table_add(seen, key))
            continue;

        AccessGroup group = g_hash_table_contains(common_sources, rule->origin) ? ACCESS_COMMON : ACCESS_PROFILE;
        Access *access = add_access(lister, group, rule->target, verdict_of_effect(rule->effect), rule->origin);
        access->kind = rule->kind;
        access->is_private = rule->audience == AUDIENCE_AGENT;
        access->server = rule->server;
        assess(access, place);
    }
}

static void add_variables(const Lister *lister, GHashTable *origins, bool is_private) {
    GHashTableIter each;
    gpointer pattern;
    gpointer origin;

    g_hash_table_iter_init(&each, origins);
    while (g_hash_table_iter_next(&each, &pattern, &origin)) {
        Access *access = add_access(lister, ACCESS_PROFILE, pattern, VERDICT_ALLOW, origin);
        access->is_variable = true;
        access->is_private = is_private;
    }
}

/* Grants */

static gint64 end_of(const Grant *grant) {
    return grant->expires ? grant->expires : G_MAXINT64;
}

/* Puts a grant after each one that could cover it: those have shorter targets, or the same and more reach. */
static int compare_widest_first(gconstpointer a, gconstpointer b) {
    const Grant *first = &(*(Access *const *)a)->listed->grant;
    const Grant *second = &(*(Access *const *)b)->listed->grant;

    int order = (int)strlen(first->target) - (int)strlen(second->target);
    if (order != 0)
        return order;
    if (first->scope != second->scope)
        return (int)second->scope - (int)first->scope;
    if (end_of(first) != end_of(second))
        return end_of(first) > end_of(second) ? -1 : 1;

    /* A higher kind allows more, and a lower one denies more. */
    if (first->verdict != second->verdict)
        return (int)first->verdict - (int)second->verdict;
    if (first->verdict == VERDICT_ALLOW)
        return (int)second->kind - (int)first->kind;
    return (int)first->kind - (int)second->kind;
}

static void pass_grant(const Lister *lister, const Grant *grant) {
    GHashTableIter each;
    gpointer value;

    g_hash_table_iter_init(&each, lister->places);
    while (g_hash_table_iter_next(&each, NULL, &value)) {
        const Place *place = value;
        if (grant_is_for(grant, place->setup->agent, place->setup->project, place->setup->repository, NULL))
            grant_add_to_policy(grant, place->so_far);
    }
}

/* A grant is redundant if the judge gives its verdict without it, in its last moment. Of two equals, only one is. */
static void mark_redundant(const Lister *lister, GPtrArray *granted) {
    g_ptr_array_sort(granted, compare_widest_first);

    for (guint i = 0; i < granted->len; i++) {
        Access *access = granted->pdata[i];
        const Grant *grant = &access->listed->grant;
        const Place *place = obtain_place(lister, grant->project);
        bool is_allow = grant->verdict == VERDICT_ALLOW;

        Outcome outcome = judge_target(access, place->setup, place->so_far, end_of(grant) - 1, is_allow);
        if (outcome.reason == REASON_RULE && outcome.rule && outcome.verdict == grant->verdict)
            access->covered_by = g_strdup(outcome.rule->origin);
        pass_grant(lister, grant);
    }
}

static bool is_listed(const Lister *lister, const Setup *setup, const Grant *grant) {
    if (lister->query->has_all_projects)
        return grant_is_for(grant, setup->agent, grant->project, NULL, grant->run);
    return grant_is_for(grant, setup->agent, setup->project, setup->repository, grant->run);
}

static void add_grants(const Lister *lister, const Setup *setup) {
    g_autoptr(GPtrArray) granted = g_ptr_array_new();

    for (guint i = 0; i < lister->grants->len; i++) {
        const ListedGrant *listed = lister->grants->pdata[i];
        const Grant *grant = &listed->grant;
        if (!is_listed(lister, setup, grant))
            continue;

        g_autofree char *source = g_strconcat("grant ", grant->id, NULL);
        Access *access = add_access(lister, ACCESS_GRANTED, grant->target, grant->verdict, source);
        access->kind = grant->kind;
        access->listed = listed;
        access->server = g_intern_string(holder_server(grant->agent));

        const Place *place = obtain_place(lister, grant->project);
        assess(access, place ? place : obtain_place(lister, setup->project));
        if (place)
            g_ptr_array_add(granted, access);
    }

    mark_redundant(lister, granted);
}

/* The list */

static int compare_for_reading(gconstpointer a, gconstpointer b) {
    const Access *first = *(Access *const *)a;
    const Access *second = *(Access *const *)b;

    if (first->group != second->group)
        return (int)first->group - (int)second->group;
    if (!first->listed != !second->listed)
        return first->listed ? -1 : 1;
    if (first->written != second->written)
        return (int)first->written - (int)second->written;
    if (first->is_variable != second->is_variable)
        return first->is_variable ? 1 : -1;
    if (first->kind != second->kind)
        return (int)first->kind - (int)second->kind;
    return strcmp(first->target, second->target);
}

GPtrArray *access_list(const AccessQuery *query, const GPtrArray *grants, GError **error) {
    g_autoptr(GHashTable) common_sources = find_common_sources(error);
    if (!common_sources)
        return NULL;

    Setup *setup = setup_load(query->agent, query->project, NULL, error);
    if (!setup)
        return NULL;
    preview_prepare(setup);

    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, place_free);
    Lister lister = {query, grants, places, g_ptr_array_new_with_free_func(access_free)};
    const Place *place = add_place(&lister, query->project, setup);

    add_rules(&lister, place, common_sources);
    add_variables(&lister, setup->variables, false);
    add_variables(&lister, setup->private_variables, setup->has_commands);
    add_grants(&lister, setup);

    g_ptr_array_sort(lister.list, compare_for_reading);
    return lister.list;
}

const char *access_kind_name(const Access *access) {
    return access->is_variable ? "env" : kind_name(access->kind);
}

char *access_short_source(const char *source) {
    if (is_shipped(source))
        return words_visible(strrchr(source, '/') + 1);
    return words_whole(source);
}

char *access_remark(const Access *access) {
    if (access->overruled_by) {
        g_autofree char *source = access_short_source(access->overruled_by);
        return g_strdup_printf("No effect: overruled by %s", source);
    }
    if (access->covered_by) {
        g_autofree char *source = access_short_source(access->covered_by);
        return g_strdup_printf("Redundant: covered by %s", source);
    }
    if (access->server)
        return g_strdup_printf("Only for its server %s", access->server);
    if (access->is_private)
        return g_strdup("Not for its commands");
    return NULL;
}
