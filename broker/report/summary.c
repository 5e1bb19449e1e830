#include "broker/report/summary.h"

#include "broker/report/shell_prompt.h"
#include "policy/rules/temp_names.h"
#include "protocol/wording/words.h"
#include "secrets/mask/form.h"

#include <stdio.h>

enum { MAX_LISTED = 20 };

/* What the next run of this agent in this project would start with. */
typedef struct {
    const Setup *setup;
    const Subject *subject;
    GPtrArray *grants; /* the Rules of those that outlast this run */
} NextRun;

/* `revoked` holds the IDs of the grants to leave out. The outcome's rule belongs to `*policy`, which is replaced. */
static Outcome judge_in_next_run(const NextRun *next, const GPtrArray *revoked, const Denial *denial, Policy **policy) {
    g_clear_pointer(policy, policy_unref);
    *policy = policy_new(next->setup->policy);
    for (guint i = 0; i < next->grants->len; i++) {
        const Rule *rule = next->grants->pdata[i];
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)revoked, rule->grant, g_str_equal, NULL))
            policy_add(*policy, rule);
    }

    Capability capability = {action_of_kind(denial->kind), denial->target};
    Facts facts = {.now = g_get_real_time(), .owner = OWNER_OTHER, .content = CONTENT_OTHER, .device = denial->target};
    if (denial->kind == KIND_READ && secret_form_of(*policy, denial->target) != FORM_UNKNOWN) {
        facts.secrecy = SECRECY_SECRET;
        facts.maskable = MASKABLE_KNOWN_FORM;
    }
    return judge(next->subject, &capability, &facts, *policy);
}

static bool is_denied_by_grant(Outcome outcome) {
    return outcome.verdict == VERDICT_DENY && outcome.reason == REASON_RULE && outcome.rule->grant;
}

/* No allow outweighs a deny, so the denies that will still hold have to be revoked first. That may be all it takes. */
static void print_commands(const NextRun *next, const Denial *denial) {
    g_autoptr(GPtrArray) revoked = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Policy) policy = NULL;
    Outcome outcome = judge_in_next_run(next, revoked, denial, &policy);
    while (is_denied_by_grant(outcome)) {
        fprintf(stderr, "      askfirst revoke %s\n", outcome.rule->grant);
        g_ptr_array_add(revoked, g_strdup(outcome.rule->grant));
        outcome = judge_in_next_run(next, revoked, denial, &policy);
    }

    if (outcome.verdict == VERDICT_ALLOW && revoked->len > 0)
        return;

    if (outcome.verdict == VERDICT_DENY && outcome.reason == REASON_RULE) {
        g_autofree char *origin = words_visible(outcome.rule->origin);
        fprintf(stderr, "      it is also denied by %s\n", origin);
        return;
    }

    if (outcome.mask_offer != MASK_OFFER_NONE) {
        g_autofree char *mask =
            words_grant_command(next->setup->agent, next->setup->project, KIND_MASK, denial->target);
        fprintf(stderr, "      %s\n    or, with its secrets:\n", mask);
    }

    /* A grant for what a deny named may be too wide to lift the guard or the ask that lies behind that deny. */
    const char *target =
        denial->grant && outcome.verdict == VERDICT_ASK && outcome.rule ? denial->target : denial->unit;
    g_autofree char *command = words_grant_command(next->setup->agent, next->setup->project, denial->kind, target);
    fprintf(stderr, "      %s\n", command);
}

/* Most temporary names are asked for as the file that they stand in for. These are the rest. */
static bool is_temporary_name(const char *path) {
    if (access(path, F_OK) == 0)
        return false;
    return temp_name_is_anonymous(path) || temp_name_has_random_end(path);
}

static bool was_denied_by_user(const Denial *denial) {
    return denial->grant || denial->was_refused;
}

static void print_group(const NextRun *next, const Denial *first, gint64 count) {
    g_autofree char *action = words_action(first->kind, first->unit);
    g_autofree char *times = count > 1 ? g_strdup_printf(" (%" G_GINT64_FORMAT " times)", count) : g_strdup("");
    if (first->cause) {
        g_autofree char *cause = words_visible(first->cause);
        fprintf(stderr, "  %s%s: %s\n", action, times, cause);
        return;
    }

    if (first->kind == KIND_WRITE && first->unit[0] == '/' && is_temporary_name(first->unit)) {
        fprintf(stderr, "  %s%s: a temporary name, which will be another the next time\n", action, times);
        return;
    }

    /* Whoever has refused a key is not to be handed the command that gives it away for good. */
    const char *warning = NULL;
    if (first->kind != KIND_URL && first->kind != KIND_LISTEN)
        warning = words_warning(next->setup->policy, first->kind, first->unit, NULL);
    if (warning && was_denied_by_user(first)) {
        fprintf(stderr, "  %s%s: you denied it\n", action, times);
        return;
    }

    fprintf(stderr, "  %s%s\n", action, times);
    if (first->by == DECIDER_TIMEOUT)
        fputs("    Nobody refused this: no answer came in time.\n", stderr);
    if (warning)
        fprintf(stderr, "    %s\n", warning);
    print_commands(next, first);
}

/* Adds up the denials from `first` on that have its kind and unit, and marks them as counted. */
static gint64 count_group(const GPtrArray *denials, guint first, bool *is_counted) {
    const Denial *leader = denials->pdata[first];
    gint64 count = 0;
    for (guint i = first; i < denials->len; i++) {
        const Denial *denial = denials->pdata[i];
        if (denial->kind != leader->kind || !g_str_equal(denial->unit, leader->unit))
            continue;

        count += denial->count;
        is_counted[i] = true;
    }
    return count;
}

static GPtrArray *lasting_grants(const Policy *policy) {
    g_autoptr(GPtrArray) rules = policy_rules(policy);
    GPtrArray *lasting = g_ptr_array_new();
    for (guint i = 0; i < rules->len; i++) {
        Rule *rule = rules->pdata[i];
        if (rule->is_lasting)
            g_ptr_array_add(lasting, rule);
    }
    return lasting;
}

/* The array does not own them. */
static GPtrArray *worth_listing(const GPtrArray *denials) {
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < denials->len; i++) {
        Denial *denial = denials->pdata[i];
        if (denial->by != DECIDER_QUIET || !shell_prompt_is_own_history(denial->target))
            g_ptr_array_add(kept, denial);
    }
    return kept;
}

void summary_print_denials(const GPtrArray *all, const Setup *setup, const Subject *subject, GrantCache *grants) {
    g_autoptr(GPtrArray) denials = worth_listing(all);
    if (denials->len == 0)
        return;

    g_autoptr(Policy) policy = grant_cache_policy(grants, &(guint){0});
    g_autoptr(GPtrArray) lasting = lasting_grants(policy);
    NextRun next = {setup, subject, lasting};
    words_say("%s was not allowed to:", setup->agent);

    g_autofree bool *is_counted = g_new0(bool, denials->len);
    guint groups = 0;
    for (guint i = 0; i < denials->len; i++) {
        if (is_counted[i])
            continue;

        gint64 count = count_group(denials, i, is_counted);
        groups++;
        if (groups <= MAX_LISTED)
            print_group(&next, denials->pdata[i], count);
    }

    if (groups > MAX_LISTED)
        fprintf(stderr, "  and %u more; see askfirst log\n", groups - MAX_LISTED);
}

void summary_print_unsaved(const char *run, guint count, const char *first) {
    if (count == 1)
        words_say("%s could not be saved, so undo cannot bring it back", first);
    else if (count > 1)
        words_say("%s and %u more could not be saved, so undo cannot bring them back; see askfirst changes %s", first,
                  count - 1, run);
}
