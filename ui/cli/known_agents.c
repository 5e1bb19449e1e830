#include "ui/cli/known_agents.h"

#include "policy/config/identity.h"
#include "policy/config/near_match.h"
#include "policy/config/profile.h"
#include "policy/config/profile_search.h"
#include "protocol/protocol.h"
#include "protocol/wording/words.h"
#include "ui/cli/manager.h"

#include <string.h>

static bool has_run(const char *agent) {
    GVariantBuilder query = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_VARDICT);
    field_text(&query, "agent", agent);
    field_text(&query, "event", "start");
    field_number(&query, "latest", 1);

    g_autoptr(GVariant) entries = manager_list("ListLog", g_variant_new("(a{sv})", &query), NULL);
    return entries && g_variant_n_children(entries) > 0;
}

static bool is_known(const char *agent) {
    g_autofree char *profile = agent_profile(agent);
    g_autofree char *program = g_find_program_in_path(agent);
    return program || profiles_exists(profile) || has_run(agent);
}

/* The name of a profile that is spelled much like the agent, or NULL. */
static char *similar_profile(const char *agent) {
    if (!profile_name_is_valid(agent))
        return NULL;

    g_autoptr(NearMatcher) matcher = near_matcher_new();
    g_auto(GStrv) paths = profile_paths(agent);
    for (char **path = paths; *path; path++) {
        g_autofree char *similar = near_match_find(matcher, *path, *path);
        if (!similar || !g_str_has_suffix(similar, ".ini"))
            continue;

        similar[strlen(similar) - strlen(".ini")] = '\0';
        return g_path_get_basename(similar);
    }
    return NULL;
}

void known_agents_hint(const char *holder) {
    g_autofree char *agent = holder_agent(holder);
    if (is_known(agent))
        return;

    g_autofree char *similar = similar_profile(agent);
    if (similar)
        words_say("no agent named %s has run here, and it has no profile; did you mean %s?", agent, similar);
    else
        words_say("no agent named %s has run here, and it has no profile; check the name", agent);
}
