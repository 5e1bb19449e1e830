#include "undo/format_1.h"

#include "base/path.h"
#include "base/tree.h"
#include "undo/opener.h"

#include <fcntl.h>
#include <stdlib.h>

/* The mode of a path that changed at an unknown time. */
#define MODE_UNKNOWN S_IFMT

/* A run that was killed with its daemon may have written for this long after its last record. */
#define LAST_WRITES_DELAY NANOSECONDS_PER_SECOND

typedef struct {
    char *path;
    State before;
    State after;
    guint64 blob;
    bool has_before;
    bool has_after;
} OldPath;

typedef struct {
    const SavedRun *run;
    GTree *paths;            /* of OldPath; a directory comes before what it holds */
    GHashTable *lost_blobs;  /* their numbers */
    GHashTable *survivors;   /* maps an identity to a State that it has after the run */
    GHashTable *name_counts; /* maps an identity to the number of paths that had it before */
} OldRun;

static void old_path_free(gpointer data) {
    OldPath *old = data;
    state_clear(&old->before);
    state_clear(&old->after);
    g_free(old->path);
    g_free(old);
}

static void old_run_clear(OldRun *old) {
    g_hash_table_unref(old->name_counts);
    g_hash_table_unref(old->survivors);
    g_hash_table_unref(old->lost_blobs);
    g_tree_unref(old->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OldRun, old_run_clear)

static int compare_paths(gconstpointer one, gconstpointer other, gpointer unused G_GNUC_UNUSED) {
    return strcmp(one, other);
}

static OldPath *find_or_add(OldRun *run, const char *path) {
    OldPath *old = g_tree_lookup(run->paths, path);
    if (old)
        return old;

    old = g_new0(OldPath, 1);
    old->path = g_strdup(path);
    g_tree_insert(run->paths, old->path, old);
    return old;
}

/* Takes `state`. */
static void set_after(OldRun *run, const char *path, State state) {
    OldPath *old = find_or_add(run, path);
    state_clear(&old->after);
    old->after = state;
    old->has_after = true;
    g_hash_table_insert(run->survivors, GSIZE_TO_POINTER(state.identity), &old->after);
}

static guint count_names(const OldRun *run, guint64 identity) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(run->name_counts, GSIZE_TO_POINTER(identity)));
}

/* Takes `state`. */
static void set_before(OldRun *run, const char *path, State state, guint64 blob) {
    OldPath *old = find_or_add(run, path);
    state_clear(&old->before);
    old->before = state;
    old->blob = blob;
    old->has_before = true;

    guint names = count_names(run, state.identity) + 1;
    g_hash_table_insert(run->name_counts, GSIZE_TO_POINTER(state.identity), GUINT_TO_POINTER(names));
}

/* A record is "MODE SIZE MTIME IDENTITY BLOB PATH" and a symlink's text. One with no path says that a blob is lost. */
static bool parse_record(OldRun *run, const char *text, const char *link, bool is_after) {
    char *rest;
    State state = {.names = 1};
    state.mode = strtoul(text, &rest, 8);
    state.size = strtoull(rest, &rest, 10);
    state.modified = strtoll(rest, &rest, 10);
    state.identity = strtoull(rest, &rest, 10);
    guint64 blob = strtoull(rest, &rest, 10);
    if (*rest != ' ')
        return false;

    const char *path = rest + 1;
    if (!path[0]) {
        g_hash_table_add(run->lost_blobs, GSIZE_TO_POINTER(blob));
        return true;
    }
    if (!record_path_is_plain(path) || (S_ISLNK(state.mode) && !link[0]))
        return false;

    state.link = link[0] ? g_strdup(link) : NULL;
    if (is_after)
        set_after(run, path, state);
    else
        set_before(run, path, state, blob);
    return true;
}

static bool read_file(OldRun *run, const char *name, bool is_after) {
    g_autoptr(GBytes) bytes = tree_read_file(run->run->folder, name, O_NOFOLLOW, G_MAXINT);
    if (!bytes)
        return false;

    const char *text = g_bytes_get_data(bytes, NULL);
    size_t size = g_bytes_get_size(bytes);
    size_t position = 0;
    while (position < size) {
        size_t link = position + strlen(text + position) + 1;
        if (link >= size)
            return false;

        size_t next = link + strlen(text + link) + 1;
        if (next > size || !parse_record(run, text + position, text + link, is_after))
            return false;
        position = next;
    }
    return true;
}

static GPtrArray *list_paths(const OldRun *run) {
    GPtrArray *paths = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(run->paths); node; node = g_tree_node_next(node))
        g_ptr_array_add(paths, g_tree_node_value(node));
    return paths;
}

/* A run with no second file, which is live or was killed, is taken as things are now */

typedef struct {
    OldRun *run;
    Opener *opener;
    gint64 cutoff;   /* what changed after it may not be the run's work */
    const char *top; /* of the walk that is under way */
} Survey;

static void survey_path(const Survey *survey, const char *path) {
    gint64 change_time = 0;
    State state = opener_state(survey->opener, path, &change_time);
    if (!S_ISDIR(state.mode) && change_time > survey->cutoff)
        state.mode = MODE_UNKNOWN;

    set_after(survey->run, path, state);
}

static TreeStep survey_inner(const char *relative, const char *name G_GNUC_UNUSED, unsigned type G_GNUC_UNUSED,
                             void *data) {
    const Survey *survey = data;
    g_autofree char *path = g_strconcat(survey->top, relative, NULL);
    survey_path(survey, path);
    return TREE_ENTER;
}

static void survey_all(OldRun *run) {
    g_autoptr(Opener) opener = opener_new();
    Survey survey = {.run = run, .opener = opener, .cutoff = G_MAXINT64};
    if (!saved_run_is_live(run->run))
        survey.cutoff = format_1_last_write(run->run) + LAST_WRITES_DELAY;

    g_autoptr(GPtrArray) paths = list_paths(run);
    for (guint i = 0; i < paths->len; i++) {
        const OldPath *old = g_ptr_array_index(paths, i);
        survey_path(&survey, old->path);
        if (S_ISDIR(old->before.mode) || !S_ISDIR(old->after.mode))
            continue;

        /* What lies below a directory that the run made has no records. */
        AUTO_FD int top = fcntl(opener_directory(opener, old->path), F_DUPFD_CLOEXEC, 0);
        survey.top = old->path;
        tree_walk(top, ".", true, survey_inner, &survey);
    }
}

/* Format 1 has no checksums, but its two files name the same paths, apart from those below new directories. */
static bool has_both_ends(const OldRun *run, const OldPath *old) {
    if (old->has_before)
        return old->has_after;

    g_autofree char *folder = g_path_get_dirname(old->path);
    const OldPath *parent = g_tree_lookup(run->paths, folder);
    return parent && !S_ISDIR(parent->before.mode);
}

/* Translating */

/* A file whose inode is gone, or has another size, must have been saved. If its blob is missing, that is damage. */
static Blob blob_of(const OldRun *run, const OldPath *old) {
    if (!S_ISREG(old->before.mode))
        return (Blob){.kind = BLOB_NONE};

    Blob blob = {.kind = BLOB_FORMAT_1, .number = old->blob, .size = old->before.size};
    if (faccessat(run->run->folder, blob_name(&blob).text, F_OK, 0) == 0)
        return blob;
    if (g_hash_table_contains(run->lost_blobs, GSIZE_TO_POINTER(old->blob)))
        return (Blob){.kind = BLOB_LOST};

    const State *survivor = g_hash_table_lookup(run->survivors, GSIZE_TO_POINTER(old->before.identity));
    if (survivor && (survivor->size == old->before.size || survivor->mode == MODE_UNKNOWN))
        return (Blob){.kind = BLOB_NONE};
    return blob;
}

/* Format 1 has a record for each file of a renamed directory, so directories go by their paths and never move. */
static Record record_of(RecordType type, OldPath *old, const State *state) {
    Record record = {.type = type, .path = old->path, .state = *state};
    if (S_ISDIR(state->mode))
        record.state.identity = GPOINTER_TO_SIZE(old);

    if (state->mode == MODE_UNKNOWN) {
        record.state.mode = S_IFREG;
        record.flags = RECORD_IS_SHARED;
    }
    return record;
}

static void translate(const OldRun *run, const GPtrArray *paths, RecordFunc func, void *data) {
    func(&(Record){.type = RECORD_CHECKPOINT, .checkpoint.time = run->run->started}, data);

    for (guint i = 0; i < paths->len; i++) {
        OldPath *old = g_ptr_array_index(paths, i);
        if (!state_exists(&old->before))
            continue;

        Record record = record_of(RECORD_BEFORE, old, &old->before);

        /* This format has only the names that the run touched, so with one the count is not known. */
        guint names = count_names(run, old->before.identity);
        record.state.names = names > 1 ? names : 0;
        record.blob = blob_of(run, old);
        func(&record, data);
    }

    /* What is gone comes first, and a directory after all that it held. */
    for (guint end = paths->len; end > 0; end--) {
        OldPath *old = g_ptr_array_index(paths, end - 1);
        if (state_exists(&old->before) && !state_exists(&old->after))
            func(&(Record){.type = RECORD_AFTER, .path = old->path}, data);
    }

    for (guint i = 0; i < paths->len; i++) {
        OldPath *old = g_ptr_array_index(paths, i);
        Record record = record_of(RECORD_AFTER, old, &old->after);
        if (state_exists(&old->after))
            func(&record, data);
    }
}

bool format_1_read(const SavedRun *run, RecordFunc func, void *data, GError **error) {
    g_auto(OldRun) old = {
        .run = run,
        .paths = g_tree_new_full(compare_paths, NULL, NULL, old_path_free),
        .lost_blobs = g_hash_table_new(NULL, NULL),
        .survivors = g_hash_table_new(NULL, NULL),
        .name_counts = g_hash_table_new(NULL, NULL),
    };
    if (!read_file(&old, FORMAT_1_BEFORE, false))
        return saved_run_fail_damaged(run, "the file '" FORMAT_1_BEFORE "' is missing or garbled", error);

    if (faccessat(run->folder, FORMAT_1_AFTER, F_OK, 0) < 0)
        survey_all(&old);
    else if (!read_file(&old, FORMAT_1_AFTER, true))
        return saved_run_fail_damaged(run, "the file '" FORMAT_1_AFTER "' is garbled", error);

    g_autoptr(GPtrArray) paths = list_paths(&old);
    for (guint i = 0; i < paths->len; i++)
        if (!has_both_ends(&old, g_ptr_array_index(paths, i)))
            return saved_run_fail_damaged(run, "one of its lists of paths is cut short", error);

    translate(&old, paths, func, data);
    return true;
}

gint64 format_1_last_write(const SavedRun *run) {
    g_auto(State) state = state_read(run->folder, FORMAT_1_BEFORE, NULL);
    return state.modified;
}

/* If this fails, undo only takes the run's late changes for someone else's, and leaves them. */
void format_1_note_end(const SavedRun *run) {
    utimensat(run->folder, FORMAT_1_BEFORE, NULL, AT_SYMLINK_NOFOLLOW);
}
