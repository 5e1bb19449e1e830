#include "broker/lend/push.h"

#include "broker/kernel/process.h"
#include "policy/rules/secret_target.h"

/* git push starts git remote-https, which starts the program that connects. */
enum { HTTPS_PORT = 443, LEVELS_TO_PUSH = 2 };

static bool is_started_by_push(pid_t tid) {
    for (int level = 0; level < LEVELS_TO_PUSH; level++) {
        ProcessStatus status;
        if (process_status(tid, &status) < 0)
            return false;

        tid = status.parent;
        g_auto(GStrv) arguments = process_arguments(tid);
        if (g_strv_contains((const char *const *)arguments, "push"))
            return true;
    }
    return false;
}

/* This is the run's own word, and only chooses the question. The push's requests are judged when they come. */
static GUri *url_of_push(const Call *call) {
    g_autofree char *program = call_program(call);
    if (!program || !(g_str_has_suffix(program, "/git-remote-http") || g_str_has_suffix(program, "/git-remote-https")))
        return NULL;

    g_auto(GStrv) remote_and_url = process_arguments(call->tid);
    if (g_strv_length(remote_and_url) != 2 || !is_started_by_push(call->tid))
        return NULL;
    return g_uri_parse(remote_and_url[1], G_URI_FLAGS_ENCODED, NULL);
}

/* HOME_ELSEWHERE if git has no login there. */
static SecretHome home_of_login(Vault *vault, const char *endpoint) {
    g_autoptr(GPtrArray) secrets = vault_list(vault);
    for (guint i = 0; i < secrets->len; i++) {
        const Secret *secret = secrets->pdata[i];
        SecretHome home = secret_home(secret, endpoint);
        if (g_str_equal(secret->name, "git") && (home == HOME_HERE || home == HOME_CLAIMED))
            return home;
    }
    return HOME_ELSEWHERE;
}

void push_ask_in_place_of_host(const Access *access, Vault *vault, Call *call) {
    Refusal *refusal = &call->pass.refusal;
    if (!refusal->host || refusal->outcome.verdict != VERDICT_ASK || refusal->outcome.rule)
        return;

    SecretHome home = home_of_login(vault, refusal->target);
    if (home == HOME_ELSEWHERE)
        return;

    g_autoptr(GUri) url = url_of_push(call);
    if (!url || !g_uri_get_host(url) || g_ascii_strcasecmp(g_uri_get_host(url), refusal->host) != 0)
        return;

    g_autofree char *path = secret_path_normalise(g_uri_get_path(url));
    if (!path)
        return;

    guint16 port;
    g_autofree char *host = net_host(refusal->target, &port);
    g_autofree char *target = secret_target_join("git", host, port, path);
    Inquiry inquiry = {.capability = {ACTION_CHANGE_WITH_SECRET, target}, .facts.home = home};
    Subject subject = actor_subject(call_actor(call), access->sources.subject);
    Outcome outcome = inquiry_judge(&inquiry, &subject, call->pass.policy);
    if (outcome.verdict == VERDICT_ALLOW || outcome.reason == REASON_NOT_BOUND)
        return;

    refusal_clear(refusal);
    *refusal = inquiry_refusal(&inquiry, &outcome);
    refusal->unit = secret_target_join("git", host, port == HTTPS_PORT ? 0 : port, path);
}
