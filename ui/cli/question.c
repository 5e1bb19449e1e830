#include "ui/cli/question.h"

#include "base/path.h"
#include "policy/config/identity.h"
#include "policy/config/setup.h"
#include "policy/config/target.h"
#include "protocol/grant.h"
#include "ui/cli/manager.h"
#include "ui/cli/usage.h"

void question_clear(Question *question) {
    g_free(question->target);
    g_free(question->project);
    g_strfreev(question->profiles);
}

int question_parse(Question *question, char **operands, const char *project) {
    g_autoptr(GError) error = NULL;
    question->agent = operands[0];
    if (!agent_name_check(question->agent, &error) || !kind_parse(operands[1], &question->kind, &error))
        return report_usage(error);

    g_autofree char *cwd = g_get_current_dir();
    question->target = target_parse(question->kind, operands[2], cwd, NULL, &error);
    if (question->target && project)
        question->project = project_parse(project, &error);
    return error ? report_failure(error) : EXIT_SUCCESS;
}

Policy *question_decide(const Question *question, Decision *decision, GError **error) {
    g_autoptr(Setup) setup = setup_new(question->agent, question->project, question->profiles, error);
    g_autoptr(GVariant) grants =
        setup ? manager_list("ListGrants", g_variant_new("(s)", question->agent), error) : NULL;
    if (!grants)
        return NULL;

    setup_scan(setup);
    g_autoptr(Policy) policy = policy_new(setup->policy);
    for (gsize i = 0; i < g_variant_n_children(grants); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(grants, i);
        Grant grant;
        if (!grant_from_variant(fields, &grant, error))
            return NULL;
        if (grant_is_for(&grant, question->agent, question->project, NULL))
            grant_add_to_policy(&grant, policy);
    }
    *decision = policy_decide(policy, &(Query){.kind = question->kind,
                                               .target = question->target,
                                               .now = g_get_real_time(),
                                               .is_directory = path_is_directory(question->target)});
    return g_steal_pointer(&policy);
}
