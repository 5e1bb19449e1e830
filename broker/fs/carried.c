#include "broker/fs/carried.h"

#include "base/tree.h"
#include "policy/rules/guard.h"

#include <dirent.h>

typedef struct {
    const Files *files;
    Call *call;
    const Guards *guards;
    const char *from;
    const char *to;
    bool judges_all;    /* a name that may be a guard's lies on the way to one of the two ends */
    char *judges_below; /* the last such name in the tree, as a relative path that ends in a slash; or NULL */
    bool is_refused;
} Move;

static bool may_carry(const Move *move, const char *end, const char *relative, unsigned type) {
    g_autofree char *path = g_strconcat(end, relative, NULL);
    return access_carried(move->files->access, move->call, path, DTTOIF(type));
}

/* Nothing is guarded unless a name on its path may be a guard's, which spares the judge nearly all of a large tree. */
static bool needs_judging(Move *move, const char *relative, const char *name) {
    if (move->judges_all)
        return true;
    if (move->judges_below && g_str_has_prefix(relative, move->judges_below))
        return true;
    if (!guards_may_match(move->guards, name))
        return false;

    g_free(move->judges_below);
    move->judges_below = g_strconcat(relative, "/", NULL);
    return true;
}

static TreeStep visit(const char *relative, const char *name, unsigned type, void *data) {
    Move *move = data;
    if (!needs_judging(move, relative, name))
        return TREE_ENTER;

    move->is_refused = !may_carry(move, move->from, relative, type) || !may_carry(move, move->to, relative, type);
    return move->is_refused ? TREE_STOP : TREE_ENTER;
}

static bool passes_possible_guard(const Guards *guards, const char *path) {
    g_auto(GStrv) names = g_strsplit(path + 1, "/", -1);
    for (char **name = names; *name; name++)
        if (guards_may_match(guards, *name))
            return true;
    return false;
}

Result carried_check(const Files *files, Call *call, const Judged *directory, const char *from, const char *to) {
    const Guards *guards = policy_guards(call->pass.policy);
    Move move = {.files = files, .call = call, .guards = guards, .from = from, .to = to};
    move.judges_all = passes_possible_guard(guards, from) || passes_possible_guard(guards, to);

    bool is_whole = tree_walk(directory->directory, target_name(directory->target), true, visit, &move);
    g_free(move.judges_below);

    if (move.is_refused)
        return result_refused();

    /* A folder that cannot be read may hold anything. */
    return result_of(is_whole ? 0 : -EACCES);
}
