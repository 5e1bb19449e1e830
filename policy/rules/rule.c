#include "policy/rules/rule.h"

void rule_free(gpointer rule) {
    Rule *owned = rule;
    g_free(owned->target);
    g_free(owned->origin);
    g_free(owned->grant);
    g_free(owned);
}
