#include "broker/lend/foresight.h"

#include "base/tree.h"
#include "broker/vault/masking.h"

#include <fcntl.h>

void foresight_add_file(Vault *vault, const Policy *policy, const char *path) {
    g_autoptr(GBytes) content = tree_read_file(AT_FDCWD, path, 0, VIEW_MAX_SIZE);
    if (!content)
        return;

    SecretForm form = secret_form_of(policy, path);
    if (form == FORM_UNKNOWN)
        return;

    g_autofree char *companion = secret_form_read_companion(form, path);
    view_unref(masking_file(vault, form, path, content, companion));
}

Vault *foresight_gather(const SecretsPlan *plan) {
    const Setup *setup = plan->setup;
    Vault *vault = vault_new(setup->agent, setup->project);

    g_autoptr(GPtrArray) rules = policy_rules(plan->policy);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->kind == KIND_MASK && rule->effect == EFFECT_ALLOW)
            foresight_add_file(vault, plan->policy, rule->target);
    }
    return vault;
}
