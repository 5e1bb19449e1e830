#include "policy/rules/rule.h"

void rule_free(gpointer rule) {
    Rule *owned = rule;
    g_free(owned->target);
    g_free(owned->origin);
    g_free(owned->grant);
    g_free(owned);
}

bool rule_is_for(const Rule *rule, Role role, const char *server) {
    switch (rule->audience) {
    case AUDIENCE_RUN:
        return true;
    case AUDIENCE_AGENT:
        return role == ROLE_AGENT;
    case AUDIENCE_COMMANDS:
        return role == ROLE_COMMAND;
    case AUDIENCE_SERVER:
        return server && g_str_equal(server, rule->server);
    }
    g_assert_not_reached();
}
