#include "broker/history/versions.h"

#include "broker/history/object.h"

#include <sys/stat.h>

enum { MAX_OBJECT_SIZE = 64 << 20, DECIMAL = 10 };
enum { FIELD_ID, FIELD_TYPE, FIELD_SIZE, FIELDS };

typedef struct {
    FILE *to_git;
    FILE *from_git;
    bool is_broken;   /* git has ended, or its output cannot be followed any more */
    GStrv names;      /* of the path */
    GQueue waiting;   /* the commits and tags to visit */
    GHashTable *seen; /* their IDs; and "DEPTH ID" of trees and files */
} Walk;

static GBytes *read_content(Walk *walk, guint64 size) {
    walk->is_broken = size > MAX_OBJECT_SIZE;
    if (walk->is_broken)
        return NULL;

    /* A newline follows it. */
    g_autofree char *bytes = g_malloc(size + 1);
    walk->is_broken = fread(bytes, 1, size + 1, walk->from_git) != size + 1;
    if (walk->is_broken)
        return NULL;

    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

/* NULL if the object is missing, as in a shallow clone, or is not what its ID says. */
static GBytes *read_object(Walk *walk, const char *id) {
    fprintf(walk->to_git, "%s\n", id);
    fflush(walk->to_git);

    g_autofree char *line = git_read_line(walk->from_git);
    walk->is_broken = !line;
    if (!line)
        return NULL;

    g_auto(GStrv) fields = g_strsplit(line, " ", FIELDS);
    if (g_strv_length(fields) != FIELDS)
        return NULL;

    g_autoptr(GBytes) content = read_content(walk, g_ascii_strtoull(fields[FIELD_SIZE], NULL, DECIMAL));
    if (!content || !object_has_id(fields[FIELD_TYPE], content, id))
        return NULL;

    /* A tag may name a file, whose text could look like a commit's. */
    return g_str_equal(fields[FIELD_TYPE], "blob") ? NULL : g_steal_pointer(&content);
}

static bool is_first_visit(Walk *walk, guint depth, mode_t mode, const char *id) {
    return g_hash_table_add(walk->seen, g_strdup_printf("%u %o %s", depth, mode, id));
}

static void visit_tree(Walk *walk, const char *top) {
    g_autofree char *id = g_strdup(top);
    mode_t mode = S_IFDIR;

    guint depth = 0;
    for (; walk->names[depth]; depth++) {
        if (!S_ISDIR(mode) || !is_first_visit(walk, depth, mode, id))
            return;

        g_autoptr(GBytes) tree = read_object(walk, id);
        char *inner = tree ? object_tree_entry(tree, id, walk->names[depth], &mode) : NULL;
        if (!inner)
            return;

        g_free(id);
        id = inner;
    }

    if (S_ISREG(mode) && is_first_visit(walk, depth, mode, id))
        printf("%s %s\n", mode & S_IXUSR ? "100755" : "100644", id);
}

static void add_to_walk(Walk *walk, const char *id) {
    if (object_id_is_valid(id) && g_hash_table_add(walk->seen, g_strdup(id)))
        g_queue_push_tail(&walk->waiting, g_strdup(id));
}

static void add_named(Walk *walk, GBytes *content, const char *key) {
    g_auto(GStrv) ids = object_header_ids(content, key);
    for (char **id = ids; *id; id++)
        add_to_walk(walk, *id);
}

static void visit_commit_or_tag(Walk *walk, const char *id) {
    g_autoptr(GBytes) content = read_object(walk, id);
    if (!content)
        return;

    add_named(walk, content, "object");
    add_named(walk, content, "parent");

    g_auto(GStrv) trees = object_header_ids(content, "tree");
    if (trees[0])
        visit_tree(walk, trees[0]);
}

bool versions_print(const Git *git, const char *path, guint64 commit_limit) {
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Walk walk = {.names = names, .seen = seen};
    walk.from_git = git_start(git, (const char *[]){"cat-file", "--batch", NULL}, &walk.to_git);
    if (!walk.from_git || !walk.to_git)
        return false;

    for (char *tip = git_read_line(stdin); tip; tip = git_read_line(stdin)) {
        add_to_walk(&walk, tip);
        g_free(tip);
    }

    for (guint64 visited = 0; visited < commit_limit && !walk.is_broken && walk.waiting.length > 0; visited++) {
        g_autofree char *id = g_queue_pop_head(&walk.waiting);
        visit_commit_or_tag(&walk, id);
    }

    g_queue_clear_full(&walk.waiting, g_free);
    return !walk.is_broken;
}
