#include "ui/overview/reach.h"

#include "base/path.h"
#include "base/places.h"
#include "broker/launch/preview.h"
#include "policy/config/identity.h"
#include "policy/config/profile_search.h"
#include "policy/config/setup_load.h"
#include "policy/rules/git.h"
#include "protocol/wording/words.h"

#include <string.h>

#define PROFILE_SUFFIX ".ini"

/* Who asks, and where. The last two may be NULL. */
typedef struct {
    const char *holder;
    const char *project;
    const char *run;
} Asker;

typedef struct {
    const ReachQuery *query;
    const GPtrArray *grants;
    GPtrArray *list; /* of Reach */
} Finder;

static void reach_free(gpointer data) {
    Reach *reach = data;
    g_free(reach->holder);
    g_free(reach->project);
    g_free(reach->run);
    g_free(reach->target);
    g_free(reach->source);
    g_free(reach->reason);
    g_free(reach);
}

bool reach_names_path(const char *typed, const char *base) {
    if (typed[0] == '/' || typed[0] == '~' || typed[0] == '.')
        return true;

    g_autofree char *path = g_build_filename(base, typed, NULL);
    return access(path, F_OK) == 0;
}

/* One asker's answers */

static Reach *judge_one(const Asker *asker, const Setup *setup, const Policy *policy, Kind kind, const char *target,
                        GError **error) {
    const char *server = holder_server(asker->holder);
    Subject subject = preview_subject(setup, server ? ROLE_COMMAND : ROLE_AGENT, server);
    g_auto(Preview) preview = {0};
    if (!preview_judge_as(&subject, policy, kind, target, &preview, error))
        return NULL;

    const Rule *rule = preview.outcome.rule;
    Reach *reach = g_new0(Reach, 1);
    reach->holder = g_str_equal(asker->holder, PLAIN_AGENT) ? NULL : g_strdup(asker->holder);
    reach->project = g_strdup(asker->project);
    reach->run = g_strdup(asker->run);
    reach->kind = kind;
    reach->target = g_strdup(target);
    reach->verdict = preview.outcome.verdict;
    reach->is_masked = preview.outcome.reason == REASON_MASKED;
    reach->is_private = rule && rule->audience == AUDIENCE_AGENT && setup->has_commands;
    reach->source = rule ? g_strdup(rule->origin) : NULL;
    reach->reason = words_verdict(&preview.outcome, target, NULL);
    return reach;
}

/* The part of the query's target that an allow names, or NULL if it names none, or the whole. */
static char *part_named_by(const Rule *rule, const ReachQuery *query) {
    if (rule->effect != EFFECT_ALLOW || !kind_includes(rule->kind, query->kind))
        return NULL;
    if (rule->is_absent && kind_is_file(rule->kind))
        return NULL;
    if (g_str_equal(rule->target, query->target))
        return NULL;
    if (target_covers(query->kind, query->target, rule->target))
        return g_strdup(rule->target);
    if (query->kind != KIND_NET)
        return NULL;

    /* A rule such as *.example.org:443 names one port of the host. */
    guint16 port;
    guint16 asked_port;
    g_autofree char *hosts = net_host(rule->target, &port);
    g_autofree char *asked_host = net_host(query->target, &asked_port);
    if (port == 0 || asked_port != 0 || !net_covers(hosts, asked_host))
        return NULL;
    return net_target(asked_host, port);
}

static bool add_allowed_parts(const Finder *finder, const Asker *asker, const Setup *setup, const Policy *policy,
                              GPtrArray *answers, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    const Reach *whole = answers->pdata[0];

    for (guint i = 0; i < rules->len; i++) {
        /* Where the whole is allowed, a part matters only if the user named it, since that may lift a guard. */
        const Rule *rule = rules->pdata[i];
        if (whole->verdict == VERDICT_ALLOW && !rule->deliberate)
            continue;

        char *part = part_named_by(rule, finder->query);
        if (!part || !g_hash_table_add(seen, part))
            continue;

        Reach *reach = judge_one(asker, setup, policy, finder->query->kind, part, error);
        if (!reach)
            return false;

        if (reach->verdict == VERDICT_ALLOW)
            g_ptr_array_add(answers, reach);
        else
            reach_free(reach);
    }
    return true;
}

/* An array of Reach: the answer for the whole target, and then one for each part of it that is allowed. */
static GPtrArray *judge_asker(const Finder *finder, const Asker *asker, GError **error) {
    g_autofree char *agent = holder_agent(asker->holder);
    g_autoptr(Setup) setup = setup_load(agent, asker->project, NULL, error);
    if (!setup)
        return NULL;

    preview_prepare(setup);
    g_autoptr(Policy) policy = holdings_policy(setup, finder->grants, asker->run);
    Reach *whole = judge_one(asker, setup, policy, finder->query->kind, finder->query->target, error);
    if (!whole)
        return NULL;

    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func(reach_free);
    g_ptr_array_add(answers, whole);
    if (!add_allowed_parts(finder, asker, setup, policy, answers, error))
        return NULL;
    return g_steal_pointer(&answers);
}

static gboolean says_the_same(gconstpointer a, gconstpointer b) {
    const Reach *first = a;
    const Reach *second = b;
    if (first->verdict != second->verdict || first->is_masked != second->is_masked)
        return false;
    return g_str_equal(first->target, second->target);
}

static Reach *reach_copy(const Reach *reach) {
    Reach *copy = g_memdup2(reach, sizeof *reach);
    copy->holder = g_strdup(reach->holder);
    copy->project = g_strdup(reach->project);
    copy->run = g_strdup(reach->run);
    copy->target = g_strdup(reach->target);
    copy->source = g_strdup(reach->source);
    copy->reason = g_strdup(reach->reason);
    return copy;
}

/* Lists the answers that are not among the `usual` ones, which may be NULL. */
static void list_news(const Finder *finder, const GPtrArray *answers, GPtrArray *usual) {
    for (guint i = 0; i < answers->len; i++) {
        const Reach *reach = answers->pdata[i];
        if (!usual || !g_ptr_array_find_with_equal_func(usual, reach, says_the_same, NULL))
            g_ptr_array_add(finder->list, reach_copy(reach));
    }
}

static bool list_asker(const Finder *finder, const Asker *asker, GPtrArray *usual, GError **error) {
    g_autoptr(GPtrArray) answers = judge_asker(finder, asker, error);
    if (!answers)
        return false;

    list_news(finder, answers, usual);
    return true;
}

/* Who is asked, and where */

/* A grant of another kind may count too: a mask allows reading, and a secret opens the way to its host. */
static bool may_matter(const Grant *grant, const ReachQuery *query) {
    bool is_path = query->target[0] == '/';
    if (is_path != (grant->target[0] == '/'))
        return false;
    if (!is_path)
        return true;

    return path_within(grant->target, query->target) || path_within(query->target, grant->target);
}

/* Lists where the agent's grants for single projects, runs or servers change its `usual` answers. */
static bool list_exceptions(const Finder *finder, const char *agent, GPtrArray *usual, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *asked_project = finder->query->project;
    g_autofree char *asked_repository = project_repository(asked_project);

    for (guint i = 0; i < finder->grants->len; i++) {
        const Grant *grant = &((const ListedGrant *)finder->grants->pdata[i])->grant;
        Asker asker = {grant->agent, asked_project ? asked_project : grant->project, grant->run};
        if (!grant_is_for(grant, agent, asker.project, asked_repository, asker.run))
            continue;
        if (!may_matter(grant, finder->query))
            continue;

        char *key = g_strjoin(" ", asker.holder, asker.run ? asker.run : "", asker.project, NULL);
        if (g_hash_table_add(seen, key) && !list_asker(finder, &asker, usual, error))
            return false;
    }
    return true;
}

static bool list_agent(const Finder *finder, const char *agent, GPtrArray *of_any_agent, GError **error) {
    Asker asker = {.holder = agent, .project = finder->query->project};
    g_autoptr(GPtrArray) usual = judge_asker(finder, &asker, error);
    if (!usual)
        return false;

    list_news(finder, usual, of_any_agent);
    return list_exceptions(finder, agent, usual, error);
}

/* A file in a repository is open to whichever agent is started there. */
static bool list_own_project(const Finder *finder, GPtrArray *usual, GError **error) {
    const ReachQuery *query = finder->query;
    if (query->project || !kind_is_file(query->kind))
        return true;

    g_autofree char *project = project_find(query->target, places_home());
    g_autofree char *dot_git = project ? git_dot_git_of(project) : NULL;
    if (!dot_git || access(dot_git, F_OK) != 0)
        return true;

    return list_asker(finder, &(Asker){.holder = PLAIN_AGENT, .project = project}, usual, error);
}

/* Of the shipped profiles, only those with commands are agents; the others describe tools. */
static bool is_agents_profile(const char *name) {
    g_autoptr(Setup) setup = setup_load(name, NULL, NULL, NULL);
    return setup && setup->has_commands;
}

static void add_profile_names(GHashTable *agents, const char *folder, bool is_shipped) {
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    if (!files)
        return;

    for (const char *file = g_dir_read_name(files); file; file = g_dir_read_name(files)) {
        if (!g_str_has_suffix(file, PROFILE_SUFFIX))
            continue;

        g_autofree char *name = g_strndup(file, strlen(file) - strlen(PROFILE_SUFFIX));
        if (!agent_name_check(name, NULL))
            continue;
        if (!is_shipped || is_agents_profile(name))
            g_hash_table_add(agents, g_steal_pointer(&name));
    }
}

static GHashTable *find_profiled_agents(void) {
    GHashTable *agents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) paths = profile_paths("base");
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        add_profile_names(agents, folder, path[1] == NULL);
    }
    return agents;
}

static bool list_agents(const Finder *finder, GPtrArray *of_any_agent, GError **error) {
    g_autoptr(GHashTable) holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < finder->grants->len; i++) {
        const ListedGrant *listed = finder->grants->pdata[i];
        char *agent = holder_agent(listed->grant.agent);
        if (g_hash_table_add(holders, agent) && !list_agent(finder, agent, NULL, error))
            return false;
    }

    g_autoptr(GHashTable) profiled = find_profiled_agents();
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(profiled, NULL);
    for (char **name = names; *name; name++)
        if (!g_hash_table_contains(holders, *name) && !list_agent(finder, *name, of_any_agent, error))
            return false;
    return true;
}

static int compare_for_reading(gconstpointer a, gconstpointer b) {
    const Reach *first = *(Reach *const *)a;
    const Reach *second = *(Reach *const *)b;

    if (first->verdict != second->verdict)
        return (int)first->verdict - (int)second->verdict;
    if (!first->holder != !second->holder)
        return first->holder ? -1 : 1;
    return g_strcmp0(first->holder, second->holder);
}

GPtrArray *reach_list(const ReachQuery *query, const GPtrArray *grants, GError **error) {
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(reach_free);
    const Finder finder = {query, grants, list};

    Asker anyone = {.holder = PLAIN_AGENT, .project = query->project};
    g_autoptr(GPtrArray) of_any_agent = judge_asker(&finder, &anyone, error);
    if (!of_any_agent)
        return NULL;

    list_news(&finder, of_any_agent, NULL);
    if (!list_own_project(&finder, of_any_agent, error))
        return NULL;
    if (!list_agents(&finder, of_any_agent, error))
        return NULL;

    g_ptr_array_sort(list, compare_for_reading);
    return g_steal_pointer(&list);
}
