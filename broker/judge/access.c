#include "broker/judge/access.h"

#include "base/path.h"
#include "base/places.h"
#include "broker/judge/protected_inodes.h"
#include "broker/judge/scratch.h"
#include "broker/judge/terminals.h"
#include "broker/kernel/floor.h"
#include "broker/kernel/process.h"
#include "broker/report/uses.h"
#include "policy/config/device.h"
#include "policy/config/unit.h"
#include "protocol/wording/words.h"

#include <fcntl.h>

int access_deny(Call *call, Kind kind, const char *target, const char *by) {
    need_clear(&call->need);
    call->need = (Need){.kind = kind, .target = g_strdup(target), .by = by};
    return CALL_DENIED;
}

int access_deny_by(Call *call, Kind kind, const char *target, const Rule *rule) {
    const char *by = rule->effect == EFFECT_PROTECT ? "protected" : rule->effect == EFFECT_QUIET ? "quiet" : "rule";
    int r = access_deny(call, kind, target, by);
    call->need.rule = rule;
    return r;
}

static int ask_for_path(Call *call, Kind kind, const char *path, const Rule *rule) {
    if (rule && path_below(rule->target, path))
        path = rule->target; /* The call moves a directory on the way to it. */
    char *unit = unit_for_path(path, rule, places_home(), call->broker->setup->project);
    if (!unit)
        return kind == KIND_READ ? -EACCES : access_deny(call, kind, path, "too broad");
    need_clear(&call->need);
    call->need = (Need){.kind = kind,
                        .target = unit,
                        .path = g_strdup(path),
                        .guard = rule ? g_strdup(rule->target[0] == '/' ? rule->target : unit) : NULL,
                        .warning = words_warning(call_policy(call), kind, unit, rule)};
    return CALL_QUESTION;
}

/* Tools like ps try every process, so these refusals are not logged. */
static int access_proc(Kind kind, const char *path) {
    pid_t owner = process_of_path(path);
    bool allowed = owner ? process_is_member(owner) > 0 : kind == KIND_READ && path_within(path, "/proc");
    return allowed ? 0 : -EACCES;
}

/* What needs no rule: the run's own names in /tmp and the like, and the lists of devices. */
static bool is_free(Call *call, Kind kind, const Target *target) {
    if (places_scratch_root(target->path))
        return scratch_allows(call, kind, target);
    return kind == KIND_READ && S_ISDIR(target->st.st_mode) && path_within(target->path, "/dev");
}

static int access_path(Call *call, const Target *target, Query query) {
    Kind kind = query.kind;
    bool subtree = query.subtree;
    const Broker *broker = call->broker;
    const char *path = target->path, *project = broker->setup->project;
    if (target->anonymous)
        return 0;
    if (target->in_proc)
        return access_proc(kind, path);

    query.target = path;
    query.spelled = target->spelled;
    query.now = g_get_real_time();
    Decision decision = policy_decide(call_policy(call), &query);
    if (decision.verdict == VERDICT_DENY)
        return access_deny_by(call, kind, path, decision.rule);

    /* Where the kernel lets the run read anyway, a second name for a protected directory would add nothing. */
    bool is_usual = (project && path_within(path, project)) || (kind != KIND_WRITE && floor_reads(broker->floor, path));
    if (pins_bar(broker->pins, kind, target, subtree) || (!is_usual && pins_bar_ancestor(broker->pins, kind, path)) ||
        (subtree && floor_is_anchored(broker->floor, path)))
        return access_deny(call, kind, path, "protected");

    if (decision.verdict == VERDICT_ASK && (decision.rule || !is_free(call, kind, target)))
        return ask_for_path(call, kind, path, decision.rule);
    uses_note(call, decision.rule, kind, path);
    return kind == KIND_READ || call_is_live(call) ? 0 : -ESRCH;
}

static bool is_directory(const Target *target) {
    return !target->missing && S_ISDIR(target->st.st_mode);
}

int access_file(Call *call, Kind kind, const Target *target) {
    return access_path(call, target, (Query){.kind = kind, .is_directory = is_directory(target)});
}

int access_tree(Call *call, const Target *target) {
    return access_path(call, target,
                       (Query){.kind = KIND_WRITE, .subtree = true, .is_directory = is_directory(target)});
}

int access_new_directory(Call *call, const Target *entry) {
    return access_path(call, entry, (Query){.kind = KIND_WRITE, .is_directory = true});
}

int access_harmless(Call *call, const Target *target) {
    return access_path(
        call, target,
        (Query){.kind = KIND_WRITE, .subtree = true, .is_directory = is_directory(target), .adds_nothing = true});
}

int access_place(Call *call, const Target *entry, mode_t type) {
    g_autoptr(GPtrArray) rules = S_ISLNK(type) || S_ISDIR(type) ? policy_rules(call->broker->setup->policy) : NULL;
    for (guint i = 0; rules && i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->effect == EFFECT_ALLOW && (S_ISLNK(type) ? path_within : path_below)(rule->target, entry->path))
            return access_deny(call, KIND_WRITE, entry->path, "protected");
    }
    return access_path(call, entry, (Query){.kind = KIND_WRITE, .subtree = true, .is_directory = S_ISDIR(type)});
}

Decision access_decide(Call *call, Kind kind, const char *target) {
    return policy_decide(call_policy(call), &(Query){.kind = kind, .target = target, .now = g_get_real_time()});
}

int access_named(Call *call, Kind kind, const char *target, const char *unit) {
    Decision decision = access_decide(call, kind, target);
    if (decision.verdict == VERDICT_ALLOW) {
        uses_note(call, decision.rule, kind, target);
        return call_is_live(call) ? 0 : -ESRCH;
    }
    if (decision.verdict == VERDICT_DENY) /* libc tries the name services at every lookup, so those are not logged. */
        return kind == KIND_SOCKET && decision.rule->effect == EFFECT_QUIET
                   ? -EACCES
                   : access_deny_by(call, kind, target, decision.rule);

    need_clear(&call->need);
    call->need = (Need){.kind = kind,
                        .target = g_strdup(decision.rule ? target : unit),
                        .path = g_strdup(target),
                        .guard = decision.rule ? g_strdup(decision.rule->target) : NULL,
                        .warning = words_warning(call_policy(call), kind, unit, NULL)};
    return CALL_QUESTION;
}

int access_device(Call *call, const Target *target) {
    const struct stat *st = &target->st;
    if (S_ISCHR(st->st_mode) && (floor_has_device(st->st_rdev) || st->st_rdev == DEVICE_NEW_TERMINAL ||
                                 terminals_owns(call->broker->terminals, st)))
        return 0;
    if (terminals_is_terminal(st))
        return access_deny(call, KIND_DEVICE, target->path, "protected");
    g_autofree char *device = device_target(S_ISBLK(st->st_mode), st->st_rdev);
    return access_named(call, KIND_DEVICE, device, device);
}

int access_unless_doomed(int refusal, int fd, int mode) {
    if (!CALL_IS_REFUSED(refusal))
        return refusal;
    return negative_errno(faccessat(fd, "", mode, AT_EMPTY_PATH | AT_EACCESS)) ?: refusal;
}
