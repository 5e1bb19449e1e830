/* A guard goes by a file's name. These are the judge's exceptions that go by its content. */
#include "policy/rules/git.h"
#include "policy/rules/judge_parts.h"

#include <sys/stat.h>

static bool is_plain_file_or_absent(const Case *c) {
    return c->facts->type == 0 || S_ISREG(c->facts->type);
}

/* A second name would outlive what is known of the content, and so would a right to a whole tree. */
static bool acts_on_present_content(Action action) {
    switch (action) {
    case ACTION_READ:
    case ACTION_EXECUTE:
    case ACTION_WRITE:
    case ACTION_SET_ATTRIBUTES:
    case ACTION_PLACE:
    case ACTION_MOVE:
    case ACTION_REMOVE:
        return true;
    default:
        return false;
    }
}

/* A file that only has a secret's name is judged like any other. */
Outcome except_no_secret(const Case *c, Outcome ask) {
    if (!ask.rule || ask.rule->effect != EFFECT_GUARD || ask.rule->kind != KIND_READ)
        return ask;
    if (!acts_on_present_content(c->action) || !is_plain_file_or_absent(c))
        return ask;

    if (c->facts->secrecy == SECRECY_UNKNOWN)
        return need_fact(ask, FACT_SECRECY);
    if (c->facts->secrecy == SECRECY_SECRET)
        return ask;

    Query query = query_of(c);
    query.holds_no_secret = true;
    Outcome plain = outcome_of_rules(c->policy, &query);
    if (plain.verdict != VERDICT_ALLOW)
        return ask;

    ask.rule = plain.rule;
    return allow_instead(ask, REASON_NO_SECRET);
}

/* The allow under which the file could be removed with nobody asked, or NULL. */
static const Rule *find_allow_but_for_content(const Case *c) {
    Query removal = query_of(c);
    removal.subtree = true;
    removal.adds_nothing = true;
    removal.holds_no_secret = c->facts->secrecy == SECRECY_NONE;

    Outcome outcome = outcome_of_rules(c->policy, &removal);
    return outcome.verdict == VERDICT_ALLOW ? outcome.rule : NULL;
}

/* The log and undo go by the rule that opens the place, and not by the guard. */
static Outcome allow_under(const Rule *allow, Outcome ask, Reason reason) {
    ask.rule = allow;
    return allow_instead(ask, reason);
}

/* `deferral` says how the broker is to hold back content that it has not seen yet. */
static Outcome go_by_content(const Case *c, Outcome ask, Reason deferral) {
    const Rule *allow = find_allow_but_for_content(c);
    if (!allow)
        return ask;

    switch (c->facts->content) {
    case CONTENT_UNKNOWN:
        return need_fact(ask, FACT_CONTENT);
    case CONTENT_HARMLESS:
        return allow_under(allow, ask, REASON_CHECKED_CONTENT);
    case CONTENT_DEFERRED:
        return allow_under(allow, ask, deferral);
    case CONTENT_OTHER:
        break;
    }
    return ask;
}

/*
 * git's configuration and link files are guarded for what they could make git run. So a change that runs nothing is
 * allowed, wherever the file could be removed with nobody asked.
 */
Outcome except_git(const Case *c, Outcome ask) {
    bool is_config = git_is_config(c->target, c->subject->git_dir);
    if (c->action == ACTION_PLACE && is_config)
        return go_by_content(c, ask, REASON_DEFERRED_CONTENT);
    if (c->action == ACTION_WRITE && git_is_link_file(c->target))
        return go_by_content(c, ask, REASON_DEFERRED_CONTENT);
    if (c->action != ACTION_SET_ATTRIBUTES || !is_config)
        return ask;

    /* git init changes the mode of its configuration, to see whether that works. */
    const Rule *allow = find_allow_but_for_content(c);
    return allow ? allow_under(allow, ask, REASON_HARMLESS_CHANGE) : ask;
}

/* A guard stops new content that would run later. Bytes that the user already had at that path are not new. */
Outcome except_known_content(const Case *c, Outcome ask) {
    if (c->action != ACTION_WRITE && c->action != ACTION_PLACE && c->action != ACTION_SET_ATTRIBUTES)
        return ask;
    if (!ask.rule || !is_plain_file_or_absent(c))
        return ask;
    if (git_is_bookkeeping(c->target, c->subject->git_dir) || git_is_link_file(c->target))
        return ask;

    return go_by_content(c, ask, REASON_DRAFT);
}
