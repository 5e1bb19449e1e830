#include "ui/overview/holdings.h"

#include "protocol/protocol.h"

static void listed_grant_free(gpointer data) {
    ListedGrant *listed = data;
    g_variant_unref(listed->fields);
    g_free(listed);
}

GPtrArray *holdings_read(GVariant *list) {
    GPtrArray *grants = g_ptr_array_new_with_free_func(listed_grant_free);
    for (gsize i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(list, i);
        Grant grant;
        if (!grant_from_variant(fields, &grant, NULL))
            continue;

        ListedGrant *listed = g_new0(ListedGrant, 1);
        listed->grant = grant;
        listed->used = field_get_number(fields, "used");
        listed->fields = g_steal_pointer(&fields);
        g_ptr_array_add(grants, listed);
    }
    return grants;
}

Policy *holdings_policy(const Setup *setup, const GPtrArray *grants, const char *run) {
    Policy *policy = policy_new(setup->policy);
    for (guint i = 0; i < grants->len; i++) {
        const ListedGrant *listed = grants->pdata[i];
        if (grant_is_for(&listed->grant, setup->agent, setup->project, setup->repository, run))
            grant_add_to_policy(&listed->grant, policy);
    }
    return policy;
}
