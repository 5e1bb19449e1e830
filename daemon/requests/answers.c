#include "daemon/requests/answers.h"

#include "base/path.h"
#include "policy/config/target.h"

#define ONCE_HOLDS (10 * G_TIME_SPAN_SECOND)

static bool check_chosen_target(const char *target, Verdict verdict, const Request *request, GError **error) {
    if (!target_covers(request->kind, target, request->path))
        return fail(error, "%s does not cover %s, which the request is for", target, request->path);

    if (verdict == VERDICT_DENY || !request->guard)
        return true;
    if (!target_covers(request->kind, request->guard, target))
        return fail(error, "%s is guarded, and only a grant that names it allows it", request->guard);
    return true;
}

static bool check_masked(const Answer *answer, const Request *request, GError **error) {
    if (!request->mask)
        return fail(error, "request %s is not for reading a secret file that has a masked view", request->id);
    if (answer->target)
        return fail(error, "an answer without secrets takes no target");
    return true;
}

/* Such a target is not looked up again: it may be a symlink that is to be deleted, or have become one meanwhile. */
static bool is_on_way_to_path(const char *target, const Request *request) {
    return kind_is_file(request->kind) && target[0] == '/' && path_within(request->path, target);
}

char *answer_choose_target(const Answer *answer, const Request *request, GError **error) {
    if (answer->is_masked)
        return check_masked(answer, request, error) ? g_strdup(request->mask) : NULL;
    if (!answer->target || g_str_equal(answer->target, request->target))
        return g_strdup(request->target);

    g_autofree char *target = NULL;
    if (request->kind == KIND_URL || is_on_way_to_path(answer->target, request))
        target = g_strdup(answer->target);
    else
        target = target_parse(request->kind, answer->target, "/", NULL, error);
    if (!target)
        return NULL;

    if (!check_chosen_target(target, answer->verdict, request, error))
        return NULL;
    return g_steal_pointer(&target);
}

bool answer_make_grant(const Answer *answer, const RunInfo *run, const Request *request, const char *target,
                       Grant *grant, GError **error) {
    if (answer->scope == SCOPE_PROJECT && !request->project)
        return fail(error, "run %s has no project; use --scope run or --scope always", request->run);

    Grant made = {
        .agent = request->agent,
        .kind = answer->is_masked ? KIND_MASK : request->kind,
        .target = target,
        .scope = answer->scope,
        .verdict = answer->verdict,
    };
    if (answer->scope == SCOPE_PROJECT)
        made.project = run->repository;
    if (answer->scope == SCOPE_ONCE || answer->scope == SCOPE_RUN) {
        made.project = request->project;
        made.run = request->run;
    }
    if (answer->scope == SCOPE_ONCE)
        made.expires = g_get_real_time() + ONCE_HOLDS;

    if (!grant_target_is_valid(&made))
        return fail(error, "the target '%s' is not in its canonical form", target);

    *grant = made;
    return true;
}

bool answer_needs_grant(const Answer *answer, const Request *request) {
    if (request->kind == KIND_URL)
        return false;
    return !request->diff || answer->scope != SCOPE_ONCE;
}
