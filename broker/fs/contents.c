#include "broker/fs/contents.h"

#include "base/tree.h"
#include "broker/judge/access.h"
#include "policy/rules/guard.h"

#include <dirent.h>
#include <string.h>

typedef struct {
    Call *call;
    const char *ends[2];
    char *interesting; /* the last directory whose own name may be a guard's */
    bool both_matter;  /* such a name lies on the way to one of the ends */
    int result;
} Move;

static int may_touch(Call *call, const char *top, const char *relative, unsigned type) {
    g_auto(Target) target = TARGET_INIT;
    target.path = g_strconcat(top, relative, NULL);
    target.st.st_mode = DTTOIF(type);
    /* What asks only for being outside the allowed trees was settled with the directory itself. */
    Query query = {.kind = KIND_WRITE,
                   .target = target.path,
                   .subtree = type != DT_DIR || g_str_has_suffix(relative, "/.git"),
                   .now = g_get_real_time(),
                   .is_directory = type == DT_DIR};
    Decision decision = policy_decide(call_policy(call), &query);
    return decision.verdict == VERDICT_ALLOW || !decision.rule ? 0 : access_tree(call, &target);
}

static TreeStep visit(const char *relative, const char *name, unsigned type, void *data) {
    Move *move = data;
    bool is_inside = move->interesting && g_str_has_prefix(relative, move->interesting);
    if (!move->both_matter && !is_inside && !guards_may_match(policy_guards(call_policy(move->call)), name))
        return TREE_ENTER;
    if (!is_inside) {
        g_free(move->interesting);
        move->interesting = g_strconcat(relative, "/", NULL);
    }
    move->result =
        may_touch(move->call, move->ends[0], relative, type) ?: may_touch(move->call, move->ends[1], relative, type);
    return move->result ? TREE_STOP : TREE_ENTER;
}

static bool passes_guard(const Guards *guards, const char *path) {
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    for (char **name = names; *name; name++)
        if (guards_may_match(guards, *name))
            return true;
    return false;
}

int contents_may_move(Call *call, const Target *source, const char *from, const char *to) {
    const Guards *guards = policy_guards(call_policy(call));
    Move move = {call, {from, to}, NULL, passes_guard(guards, from) || passes_guard(guards, to), 0};
    bool whole = tree_walk(source->directory, strrchr(source->path, '/') + 1, true, visit, &move);
    g_free(move.interesting);
    return whole ? 0 : move.result ?: -EACCES; /* A folder that cannot be read may hold anything. */
}
