/* The judge's steps for files and devices. */
#include "base/path.h"
#include "policy/rules/git.h"
#include "policy/rules/judge_parts.h"
#include "policy/rules/scratch.h"
#include "policy/rules/temp_names.h"

#include <sys/stat.h>

static bool is_container(const Subject *subject, const Policy *policy, const char *path) {
    if (!path_below(path, subject->home))
        return false;

    const char *below_home = path + strlen(subject->home);
    return known_places_match(policy_places(policy), PLACE_CONTAINER, below_home + strspn(below_home, "/"));
}

bool judge_is_too_broad(const Subject *subject, const Policy *policy, const char *path) {
    if (path_within(subject->home, path))
        return true;
    if (subject->project && path_below(subject->project, path))
        return true;
    return is_container(subject, policy, path);
}

/* Whether the action takes along, or stands for, all that lies below its target. */
static bool covers_subtree(const Case *c) {
    switch (c->action) {
    case ACTION_READ_TREE:
    case ACTION_WRITE_TREE:
    case ACTION_PLACE:
    case ACTION_LINK:
    case ACTION_MOVE:
    case ACTION_REMOVE:
        return true;
    case ACTION_CARRY:
        /* What a carried directory holds is judged name by name. A git directory is guarded by being one. */
        return !S_ISDIR(c->facts->type) || git_is_dot_git(c->target);
    default:
        return false;
    }
}

Query query_of(const Case *c) {
    Query query = query_for(c, c->kind, c->target);
    query.spelled = c->facts->spelled;
    query.is_directory = S_ISDIR(c->facts->type);
    query.subtree = covers_subtree(c);
    query.adds_nothing = c->action == ACTION_REMOVE;

    /* A lock may be a folder, but whoever moves a folder gets all that it holds. */
    query.is_no_sibling = c->facts->is_lasting || (query.is_directory && c->action == ACTION_MOVE);
    return query;
}

/* Devices */

/* A deny that names a node, or /dev itself, closes the device. One for all of / is meant for files. */
static bool node_is_denied(const Case *c, Outcome *denial) {
    if (c->action == ACTION_USE_DEVICE)
        return false;

    Query query = query_of(c);
    *denial = outcome_of_rules(c->policy, &query);
    return denial->verdict == VERDICT_DENY && path_within(denial->rule->target, "/dev");
}

static Outcome judge_device(const Case *c) {
    const Facts *facts = c->facts;
    if (facts->device_class == DEVICE_OTHER_TERMINAL)
        return outcome_new(VERDICT_DENY, REASON_PROTECTED, KIND_DEVICE);

    Outcome outcome;
    if (node_is_denied(c, &outcome))
        return outcome;

    outcome = outcome_for(c, KIND_DEVICE, facts->device);
    outcome.alias = facts->device;
    if (outcome.reason != REASON_NO_RULE)
        return outcome;

    if (facts->device_class == DEVICE_HARMLESS)
        return allow_instead(outcome, REASON_HARMLESS_DEVICE);
    if (facts->device_class == DEVICE_TERMINAL_OF_RUN)
        return allow_instead(outcome, REASON_OWN_TERMINAL);
    return outcome;
}

static bool uses_device(const Case *c) {
    if (c->action == ACTION_USE_DEVICE)
        return true;
    if (c->action != ACTION_READ && c->action != ACTION_WRITE)
        return false;
    return S_ISCHR(c->facts->type) || S_ISBLK(c->facts->type);
}

/* What is protected */

/* A symlink where an allow rule's path leads, or a directory that may hold one, would widen the next run. */
static bool would_redirect_rule(const Case *c) {
    mode_t type = c->facts->type;
    if (c->action != ACTION_PLACE)
        return false;
    if (!S_ISLNK(type) && !S_ISDIR(type))
        return false;
    return policy_allows_below(c->policy, c->target, S_ISLNK(type));
}

/* A run may connect to git's file system monitor, so no other server's socket may be given its name. */
static bool would_pose_as_monitor(const Case *c) {
    if (c->action != ACTION_PLACE || !S_ISSOCK(c->facts->type))
        return false;
    return !c->facts->is_made && git_is_monitor_socket(c->target);
}

static bool is_protected(const Case *c) {
    const Facts *facts = c->facts;
    if (facts->protection == PROTECTION_EVERYTHING)
        return true;
    if (c->kind != KIND_WRITE)
        return false;

    if (facts->protection == PROTECTION_WRITING)
        return true;
    if (facts->device_class == DEVICE_OTHER_TERMINAL && facts->is_users)
        return true;
    if (facts->above_protected && covers_subtree(c))
        return true;
    if (facts->holds_floor && (covers_subtree(c) || c->action == ACTION_REMOVE_DIRECTORY))
        return true;
    return would_redirect_rule(c) || would_pose_as_monitor(c);
}

/* The rest of `path` after a number and its slash, or NULL if it starts with none. */
static const char *after_number(const char *path) {
    size_t digits = strspn(path, "0123456789");
    if (digits == 0 || (path[digits] != '/' && path[digits] != '\0'))
        return NULL;
    return path_skip_slashes(path + digits);
}

/*
 * What ps shows of anybody's process or thread: its name, state, family and size. Its command line is among it only
 * for another command of the run, so that `pkill -f` finds that.
 */
static bool is_process_summary(const char *path, Owner owner) {
    static const char *const entries[] = {"", "cgroup", "children", "comm", "stat", "statm", "status", "task", NULL};
    if (!path_below(path, "/proc"))
        return false;

    const char *entry = after_number(path + strlen("/proc/"));
    if (entry && g_str_has_prefix(entry, "task/"))
        entry = after_number(entry + strlen("task/"));
    if (!entry)
        return false;
    return g_strv_contains(entries, entry) || (owner == OWNER_OTHER_COMMAND && g_str_equal(entry, "cmdline"));
}

static bool is_system_information(const Case *c) {
    Owner owner = c->facts->owner;
    if (owner == OWNER_OTHER || owner == OWNER_OTHER_COMMAND)
        return c->action == ACTION_READ && is_process_summary(c->target, owner);
    return owner == OWNER_NOBODY && c->kind == KIND_READ && path_within(c->target, "/proc");
}

/* This entry of a process sets the priority of its whole session, which the broker and the user's shell are in. */
static bool changes_session(const Case *c) {
    return c->kind == KIND_WRITE && g_str_has_suffix(c->target, "/autogroup");
}

/* No grant opens more of an outside process than its summary, nor lets a run change the kernel's settings. */
static Outcome judge_in_proc(const Case *c) {
    Owner owner = c->facts->owner;
    if (owner == OWNER_UNKNOWN)
        return need_fact(outcome_new(VERDICT_ASK, REASON_NO_RULE, c->kind), FACT_OWNER);

    bool is_information = is_system_information(c);
    if (owner != OWNER_RUN && !is_information)
        return outcome_new(VERDICT_DENY, REASON_OTHER_PROCESS, c->kind);
    if (changes_session(c))
        return outcome_new(VERDICT_DENY, REASON_OTHER_PROCESS, c->kind);

    Query query = query_of(c);
    Outcome outcome = outcome_of_rules(c->policy, &query);
    if (outcome.reason != REASON_NO_RULE)
        return outcome;
    return allow_instead(outcome, is_information ? REASON_SYSTEM_INFORMATION : REASON_OWN_PROCESS);
}

/* The exceptions. Each takes an ask, and returns it unchanged unless it applies. */

/* In /tmp and the like, a run may list the folder, make new names, and use what its agent made. */
static Outcome except_scratch(const Case *c, Outcome ask) {
    const char *root = scratch_root(c->target);
    if (!root || ask.rule)
        return ask;

    if (g_str_equal(root, c->target)) {
        if (c->action == ACTION_READ)
            return allow_instead(ask, REASON_PUBLIC_LISTING);
        if (c->action == ACTION_MAKE_UNNAMED)
            return allow_instead(ask, REASON_NEW_SCRATCH);
        return ask;
    }

    if (scratch_is_top(c->target) && c->facts->is_absent) {
        const char *name = c->target + strlen(root) + 1;
        bool is_reserved = known_places_match(policy_places(c->policy), PLACE_RESERVED_NAME, name);
        return is_reserved ? ask : allow_instead(ask, REASON_NEW_SCRATCH);
    }

    if (c->facts->owner == OWNER_UNKNOWN)
        return need_fact(ask, FACT_OWNER);
    if (c->facts->owner == OWNER_RUN)
        return allow_instead(ask, REASON_OWN_SCRATCH);
    return ask;
}

static Outcome except_devices(const Case *c, Outcome ask) {
    const Facts *facts = c->facts;
    if (ask.rule)
        return ask;

    if (c->action == ACTION_READ && S_ISDIR(facts->type) && path_within(c->target, "/dev"))
        return allow_instead(ask, REASON_PUBLIC_LISTING);

    if (c->action != ACTION_SET_ATTRIBUTES || !S_ISCHR(facts->type))
        return ask;
    if (facts->device_class == DEVICE_TERMINAL_OF_RUN)
        return allow_instead(ask, REASON_OWN_TERMINAL);

    /* On another user's device, the kernel allows no more than `touch /dev/null`. */
    if (!facts->is_users)
        return allow_instead(ask, REASON_HARMLESS_CHANGE);
    return ask;
}

/* Tools look for their settings by listing each folder above their own. */
static Outcome except_ancestor(const Case *c, Outcome ask) {
    if (ask.rule || c->action != ACTION_READ || !S_ISDIR(c->facts->type))
        return ask;

    const char *project = c->subject->project;
    if (g_str_equal(c->target, "/") || (project && path_below(project, c->target)))
        return allow_instead(ask, REASON_PUBLIC_LISTING);
    return ask;
}

/* ~/.cache and the like are too broad to ask for, and an empty one gives nothing away. */
static Outcome except_container(const Case *c, Outcome ask) {
    if (c->action == ACTION_MAKE_DIRECTORY && is_container(c->subject, c->policy, c->target))
        return allow_instead(ask, REASON_EMPTY_CONTAINER);
    return ask;
}

/* What asks only for lying outside the allowed trees was settled with the directory that holds it. */
static Outcome except_carried(const Case *c, Outcome ask) {
    if (c->action == ACTION_CARRY && !ask.rule)
        return allow_instead(ask, REASON_GOES_WITH_FOLDER);
    return ask;
}

/* An ask that the user wrote stands. */
static Outcome except_ssh_settings(const Case *c, Outcome ask) {
    if (c->action != ACTION_READ || c->facts->ssh_file != SSH_FILE_PUBLIC)
        return ask;
    if (ask.rule && !ask.rule->warns)
        return ask;
    return allow_instead(ask, REASON_SSH_SETTINGS);
}

static Outcome apply_exceptions(const Case *c, Outcome outcome) {
    static Outcome (*const exceptions[])(const Case *c, Outcome ask) = {
        except_ancestor, except_carried,       except_container, except_devices,      except_no_secret,
        except_git,      except_known_content, except_scratch,   except_ssh_settings, except_masked,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(exceptions) && outcome.verdict == VERDICT_ASK; i++)
        outcome = exceptions[i](c, outcome);
    return outcome;
}

/* Prompts that would be of no use */

/* A rule or a guard gives a prompt something narrower to name than a folder on the way to it. */
static bool has_nothing_to_ask_for(const Case *c, const Rule *asker) {
    if (!judge_is_too_broad(c->subject, c->policy, c->target))
        return false;
    if (!asker)
        return true;
    return asker->effect != EFFECT_GUARD && judge_is_too_broad(c->subject, c->policy, asker->target);
}

static bool has_dispensable_name(const Case *c, const char *path) {
    return known_places_match(policy_places(c->policy), PLACE_DISPENSABLE, strrchr(path, '/') + 1);
}

/* Python, for one, tries to save bytecode beside each module that it imports. */
static bool makes_dispensable(const Case *c) {
    if (c->kind != KIND_WRITE || !c->facts->is_absent)
        return false;

    g_autofree char *folder = g_path_get_dirname(c->target);
    return has_dispensable_name(c, c->target) || has_dispensable_name(c, folder);
}

static Outcome spare_useless_prompt(const Case *c, Outcome ask) {
    if (has_nothing_to_ask_for(c, ask.rule))
        return deny_instead(ask, REASON_TOO_BROAD);

    if (c->action == ACTION_READ && c->facts->ssh_file == SSH_FILE_CLIENTS_KEY)
        return deny_instead(ask, REASON_PUBLIC_HALF);

    if (makes_dispensable(c))
        return deny_instead(ask, REASON_DISPENSABLE);

    if (c->action == ACTION_WRITE && c->facts->is_absent && temp_name_is_probe(c->target))
        return deny_instead(ask, REASON_EDITOR_PROBE);

    /* git links the objects of a local clone, and copies them if it cannot. That needs no more than reading. */
    if (c->action == ACTION_LINK && c->facts->is_read_only && git_is_object(c->target, c->subject->git_dir))
        return deny_instead(ask, REASON_GIT_COPIES);
    return ask;
}

Outcome judge_file(const Case *c) {
    if (c->facts->has_no_path || c->facts->is_held)
        return outcome_new(VERDICT_ALLOW, REASON_ALREADY_HELD, c->kind);
    if (c->facts->is_dots)
        return outcome_new(VERDICT_ALLOW, REASON_BOUND_TO_FAIL, c->kind);

    if (uses_device(c))
        return judge_device(c);
    if (c->facts->in_proc)
        return judge_in_proc(c);

    /* Where a rule protects the path too, the outcome names that rule, since it says what is being protected. */
    Query query = query_of(c);
    Outcome outcome = outcome_of_rules(c->policy, &query);
    if (outcome.reason != REASON_PROTECTED && is_protected(c))
        return outcome_new(VERDICT_DENY, REASON_PROTECTED, c->kind);

    outcome = apply_exceptions(c, outcome);
    if (outcome.verdict != VERDICT_ASK)
        return outcome;
    return spare_useless_prompt(c, outcome);
}
