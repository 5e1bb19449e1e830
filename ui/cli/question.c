#include "ui/cli/question.h"

#include "policy/config/identity.h"
#include "policy/config/setup_load.h"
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
    if (!holder_name_check(question->agent, &error))
        return report_usage(error);
    if (!kind_parse(operands[1], &question->kind, &error))
        return report_usage(error);

    g_autofree char *cwd = g_get_current_dir();
    question->target = target_parse(question->kind, operands[2], cwd, NULL, &error);
    if (!question->target)
        return report_failure(error);
    if (!project)
        return EXIT_SUCCESS;

    question->project = project_parse(project, &error);
    if (!question->project)
        return report_failure(error);
    return EXIT_SUCCESS;
}

void finding_clear(Finding *finding) {
    preview_clear(&finding->preview);
    g_clear_pointer(&finding->policy, policy_unref);
    g_clear_pointer(&finding->setup, setup_free);
}

static bool add_grants(const Question *question, const Setup *setup, Policy *policy, GError **error) {
    g_autoptr(GVariant) grants = manager_list("ListGrants", g_variant_new("(s)", setup->agent), error);
    if (!grants)
        return false;

    for (gsize i = 0; i < g_variant_n_children(grants); i++) {
        g_autoptr(GVariant) fields = g_variant_get_child_value(grants, i);
        Grant grant;
        if (!grant_from_variant(fields, &grant, error))
            return false;
        if (grant_is_for(&grant, setup->agent, question->project, setup->repository, NULL))
            grant_add_to_policy(&grant, policy);
    }
    return true;
}

bool question_find_server(const Setup *setup, const char *holder, const Server **server, GError **error) {
    const char *name = holder_server(holder);
    *server = name ? servers_named(setup->servers, name) : NULL;
    if (name && !*server)
        return fail(error, "%s has no server '%s'; add [server %s], with its command, to that agent's profile",
                    setup->agent, name, name);

    return true;
}

bool question_load(const Question *question, Finding *finding, GError **error) {
    g_autofree char *agent = holder_agent(question->agent);
    finding->setup = setup_load(agent, question->project, question->profiles, error);
    if (!finding->setup)
        return false;

    const Server *server;
    if (!question_find_server(finding->setup, question->agent, &server, error))
        return false;
    preview_prepare(finding->setup);

    finding->policy = policy_new(finding->setup->policy);
    return add_grants(question, finding->setup, finding->policy, error);
}

bool question_judge(const Question *question, Finding *finding, GError **error) {
    if (!question_load(question, finding, error))
        return false;

    const char *server = holder_server(question->agent);
    Subject subject = preview_subject(finding->setup, server ? ROLE_COMMAND : ROLE_AGENT, server);
    return preview_judge_as(&subject, finding->policy, question->kind, question->target, &finding->preview, error);
}
