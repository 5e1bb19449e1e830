#include "policy/config/git_user_files.h"

#include "base/disk.h"
#include "policy/config/written_rule.h"

static void allow_file(Policy *policy, const GitNamedPath *named) {
    if (!g_file_test(named->path, G_FILE_TEST_IS_REGULAR))
        return;

    g_autoptr(GPtrArray) trail = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *file = path_canonical(named->path, trail);
    if (trail_could_be_redirected(policy, trail))
        return;

    /* Where a rule speaks, the file is allowed already, or is a secret, or is one that the user wants closed. */
    Decision decision = policy_decide(policy, &(Query){.kind = KIND_READ, .target = file});
    if (decision.rule)
        return;

    Rule rule = {
        .effect = EFFECT_ALLOW,
        .kind = KIND_READ,
        .target = file,
        .origin = named->origin,
        .is_absent = true, /* That keeps it out of the floor, whose rules would outlive the name. */
    };
    policy_add(policy, &rule);
}

void git_user_files_allow(Policy *policy, const GitIncludes *global) {
    for (guint i = 0; i < global->files->len; i++)
        allow_file(policy, global->files->pdata[i]);

    for (guint i = 0; i < global->data->len; i++)
        allow_file(policy, global->data->pdata[i]);
}
