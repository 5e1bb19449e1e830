/*
 * First all that is out of place is taken away, deepest first: removed, or parked under a temporary name if it belongs
 * elsewhere. Then each entry gets its file back, from the top down. Last, the files get their content and attributes.
 * The tree of the replay follows each move, so it always says where a file is.
 */
#include "undo/restore.h"

#include "base/path.h"
#include "undo/operation.h"

/* A file of this size is replaced and not written over, since then it can be saved without a copy. */
enum { LARGE_FILE_SIZE = 1 << 20 };

typedef struct {
    const Changes *changes;
    Recorder *recorder;
    bool force;
    GHashTable *wanted; /* a set of the Files that some step puts at another entry */
    GHashTable *parked; /* maps a File to the Step that parked it */
    GHashTable *final;  /* a set of the Files that have their content and attributes back */
    GPtrArray *made_directories;
} Restorer;

static Operations operations_for(const Restorer *restorer, const Step *step) {
    return (Operations){restorer->changes->opener, restorer->recorder, restorer->force && !step->takes_others_work};
}

/* `result` is 0 or a negative errno. Returns whether it is 0. */
static bool note_result(Step *step, int result) {
    if (result == 0)
        return true;

    step->action = result == ERROR_CANNOT_SAVE ? STEP_LEAVE_CANNOT_SAVE : STEP_LEAVE_FAILED;
    step->error = -result;
    return false;
}

static void set_place(Entry *entry, File *file) {
    entry->is = file;
    file->place = entry;
}

static char *path_of_file(const File *file) {
    return file_place(file) ? entry_present_path(file->place) : NULL;
}

/* Brings the tree in line with what others have done to the entry since the run. */
static void follow_the_disk(const Restorer *restorer G_GNUC_UNUSED, Step *step) {
    const Change *change = step->change;
    Entry *entry = change->entry;
    if (entry->is && !state_same_type(&change->now, &entry->is->after))
        entry->is = NULL;

    bool is_directory_back = S_ISDIR(change->now.mode) && S_ISDIR(change_before(change)->mode) && !entry->is;
    if (is_directory_back && !file_place(entry->was))
        set_place(entry, entry->was);
}

/* A file that someone has put back by hand needs no step, but others may need to know that it is there. */
static void follow_skipped(const Restorer *restorer, const Step *step) {
    const Change *change = step->change;
    if (change->entry->was && change->entry->was != change->entry->is &&
        changes_is_as_before(restorer->changes, change)) {
        set_place(change->entry, change->entry->was);
        g_hash_table_add(restorer->final, change->entry->was);
    }
}

static void note_wanted(const Restorer *restorer, Step *step) {
    const Entry *entry = step->change->entry;
    if (entry->was && entry->was != entry->is)
        g_hash_table_add(restorer->wanted, entry->was);
}

/* Taking away */

/* A free name in the entry's directory, or in the nearest above it that is not about to be removed. */
static Entry *add_temporary_entry(const Restorer *restorer, const Entry *near) {
    File *directory = near->directory;
    while (!directory->home && file_place(directory))
        directory = directory->place->directory;

    /* A kill leaves the file under this name, where a secret must still be one. */
    g_autofree char *name = path_new_sibling_name(near->name);
    return replay_entry_in(restorer->changes->replay, directory, name);
}

static int move_file(const Operations *operations, File *file, Entry *to) {
    g_autofree char *from_path = path_of_file(file);
    g_autofree char *to_path = entry_present_path(to);
    if (!from_path || !to_path)
        return -ENOTDIR;

    int r = operation_rename(operations, from_path, to_path);
    if (r < 0)
        return r;

    file->place->is = NULL;
    set_place(to, file);
    return 0;
}

/* A file that another takes the place of is replaced in one step, so that it stays if the other cannot be made. */
static bool is_replaced_at_once(const Change *change) {
    const Entry *entry = change->entry;
    return entry->was && !S_ISDIR(entry->was->before.mode) && !S_ISDIR(change->now.mode);
}

static void take_away(const Restorer *restorer, Step *step) {
    const Change *change = step->change;
    Entry *entry = change->entry;
    File *file = entry->is;
    if (!state_exists(&change->now) || (file && file == entry->was))
        return;

    Operations operations = operations_for(restorer, step);
    if (file && file->place == entry && g_hash_table_contains(restorer->wanted, file)) {
        if (note_result(step, move_file(&operations, file, add_temporary_entry(restorer, entry))))
            g_hash_table_insert(restorer->parked, file, step);
        return;
    }
    if (is_replaced_at_once(change))
        return;

    if (note_result(step, operation_remove(&operations, change->path)))
        entry->is = NULL;
}

/* Putting back */

static int create_file(const Restorer *restorer, const Operations *operations, File *file, const char *path) {
    AUTO_FD int content = S_ISREG(file->before.mode) ? blob_open(restorer->changes->run->folder, &file->blob) : -1;
    if (S_ISREG(file->before.mode) && content < 0)
        return content;

    return operation_create(operations, path, &file->before, content);
}

/* Gives the file a name at a free path: its temporary one, a second one, or the first of a new file. */
static int bring(const Restorer *restorer, const Operations *operations, File *file, Entry *entry) {
    if (g_hash_table_contains(restorer->parked, file)) {
        int r = move_file(operations, file, entry);
        if (r == 0)
            g_hash_table_remove(restorer->parked, file);
        return r;
    }

    g_autofree char *path = entry_present_path(entry);
    g_autofree char *other_name = path_of_file(file);
    if (!path)
        return -ENOTDIR;
    if (other_name && S_ISDIR(file->before.mode))
        return -EBUSY;

    int r = other_name ? operation_link(operations, other_name, path) : create_file(restorer, operations, file, path);
    if (r < 0)
        return r == -ENOENT ? -ENOTDIR : r;

    if (!other_name)
        g_hash_table_add(restorer->final, file);
    if (!other_name && S_ISDIR(file->before.mode))
        g_ptr_array_add(restorer->made_directories, file);
    set_place(entry, file);
    return 0;
}

/* Puts what is at a temporary entry in the place of what is at another. */
static int move_over(const Operations *operations, Entry *temporary, Entry *entry) {
    g_autofree char *from = entry_present_path(temporary);
    g_autofree char *to = entry_present_path(entry);
    int r = operation_rename_over(operations, from, to);
    if (r < 0)
        return r;

    set_place(entry, temporary->is);
    temporary->is = NULL;
    return 0;
}

static void drop_temporary(const Operations *operations, Entry *temporary) {
    Operations dropping = *operations;
    dropping.may_lose = true;

    g_autofree char *path = entry_present_path(temporary);
    operation_remove(&dropping, path);
    temporary->is = NULL;
}

static int replace(const Restorer *restorer, const Operations *operations, File *file, Entry *entry) {
    if (g_hash_table_contains(restorer->parked, file)) {
        g_assert(file->place);
        int r = move_over(operations, file->place, entry);
        if (r == 0)
            g_hash_table_remove(restorer->parked, file);
        return r;
    }

    Entry *earlier_place = file->place;
    Entry *temporary = add_temporary_entry(restorer, entry);
    int r = bring(restorer, operations, file, temporary);
    if (r < 0)
        return r;

    r = move_over(operations, temporary, entry);
    if (r < 0) {
        drop_temporary(operations, temporary);
        file->place = earlier_place;
    }
    return r;
}

/* A directory that the run made and removed comes back, if someone else had put something in it. */
static void revive_directories(const Operations *operations, const Entry *entry) {
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    File *directory = entry->directory;
    while (file_is_new(directory) && !file_place(directory) && !directory->place->is) {
        g_ptr_array_add(missing, directory);
        directory = directory->place->directory;
    }

    for (guint end = missing->len; end > 0; end--) {
        directory = g_ptr_array_index(missing, end - 1);
        g_autofree char *path = entry_present_path(directory->place);
        if (!path || operation_create(operations, path, &directory->after, -1) < 0)
            return;
        set_place(directory->place, directory);
    }
}

static void put_back(const Restorer *restorer, Step *step) {
    Entry *entry = step->change->entry;
    if (!entry->was || entry->was == entry->is)
        return;

    Operations operations = operations_for(restorer, step);
    revive_directories(&operations, entry);

    g_autofree char *path = entry_present_path(entry);
    g_auto(State) there = path ? opener_state(operations.opener, path, NULL) : (State){0};
    if (state_exists(&there) && is_replaced_at_once(step->change))
        note_result(step, replace(restorer, &operations, entry->was, entry));
    else
        note_result(step, bring(restorer, &operations, entry->was, entry));
}

/* A file that could not go back to its old name returns to the one that the run gave it, or else stays parked. */
static void unpark(gpointer file, gpointer value, gpointer data) {
    Step *step = value;
    Operations operations = operations_for(data, step);
    if (move_file(&operations, file, step->change->entry) == 0)
        step->action = STEP_LEAVE_HOLDER;
}

/* Content and attributes */

/* Whether writing in place would change a hard link that the file did not have then, such as one in a backup. */
static bool has_foreign_names(const File *file, const State *now) {
    if (now->names == 1 || file->is_held)
        return false;

    bool is_another_file = now->identity != file->after.identity && !state_equal(now, &file->after);
    return is_another_file || file->before.names == 1;
}

static int write_back(const Restorer *restorer, const Operations *operations, Entry *entry, const State *now) {
    File *file = entry->was;
    bool can_be_replaced = now->names == 1 && !file->is_held;
    bool is_best_in_place = !can_be_replaced || now->size < LARGE_FILE_SIZE;
    if (is_best_in_place && !has_foreign_names(file, now)) {
        AUTO_FD int content = blob_open(restorer->changes->run->folder, &file->blob);
        if (content < 0)
            return content;

        g_autofree char *path = entry_present_path(entry);
        int r = operation_rewrite(operations, path, &file->before, content);
        if (!can_be_replaced || (r != -ETXTBSY && r != ERROR_CANNOT_SAVE))
            return r;
    }

    file->place = NULL;
    return replace(restorer, operations, file, entry);
}

/* A file keeps its inode where it can, so that its other names and the run's descriptors see the old content too. */
static void restore_file(const Restorer *restorer, Step *step) {
    const Change *change = step->change;
    Entry *entry = change->entry;
    File *file = entry->was;
    if (!file || !g_hash_table_add(restorer->final, file))
        return;

    Operations operations = operations_for(restorer, step);
    g_autofree char *path = entry_present_path(entry);
    if (!path) {
        note_result(step, -ENOTDIR);
        return;
    }

    g_auto(State) now = opener_state(operations.opener, path, NULL);
    bool is_as_left = state_equal(&now, &file->after);
    if (S_ISLNK(now.mode) && !state_equal(&now, &file->before)) {
        file->place = NULL;
        note_result(step, replace(restorer, &operations, file, entry));
    } else if (blob_is_stored(&file->blob) && (change->is_rewritten || !is_as_left)) {
        note_result(step, write_back(restorer, &operations, entry, &now));
    } else if (!state_equal(&file->after, &file->before) || (S_ISDIR(now.mode) && !state_equal(&now, &file->before))) {
        note_result(step, operation_rewrite(&operations, path, &file->before, -1));
    }
}

static void restore_directory_times(const Restorer *restorer) {
    const Operations operations = {.opener = restorer->changes->opener};
    for (guint i = 0; i < restorer->made_directories->len; i++) {
        const File *directory = g_ptr_array_index(restorer->made_directories, i);
        g_autofree char *path = path_of_file(directory);
        if (path && !directory->is_untouched)
            operation_set_directory_time(&operations, path, &directory->before);
    }
}

/* The whole */

typedef void (*StepFunc)(const Restorer *restorer, Step *step);

/* This and the next pass over the steps that have been given up. */
static void for_each_forwards(const Restorer *restorer, const GPtrArray *steps, StepFunc func) {
    for (guint i = 0; i < steps->len; i++) {
        Step *step = g_ptr_array_index(steps, i);
        if (step->action == STEP_RESTORE)
            func(restorer, step);
    }
}

static void for_each_backwards(const Restorer *restorer, const GPtrArray *steps, StepFunc func) {
    for (guint end = steps->len; end > 0; end--) {
        Step *step = g_ptr_array_index(steps, end - 1);
        if (step->action == STEP_RESTORE)
            func(restorer, step);
    }
}

static int compare_former_paths(gconstpointer one, gconstpointer other) {
    const Step *one_step = *(Step *const *)one;
    const Step *other_step = *(Step *const *)other;
    return strcmp(one_step->change->former_path, other_step->change->former_path);
}

void plan_restore(const Changes *changes, const GPtrArray *steps, Recorder *recorder, bool force) {
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) parked = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) final = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) made_directories = g_ptr_array_new();
    Restorer restorer = {changes, recorder, force, wanted, parked, final, made_directories};

    g_autoptr(GPtrArray) as_before = g_ptr_array_new();
    for (guint i = 0; i < steps->len; i++) {
        Step *step = g_ptr_array_index(steps, i);
        g_ptr_array_add(as_before, step);
        if (step->action == STEP_SKIP)
            follow_skipped(&restorer, step);
    }
    g_ptr_array_sort(as_before, compare_former_paths);
    opener_apply_modes(changes->opener);

    for_each_forwards(&restorer, steps, follow_the_disk);
    for_each_forwards(&restorer, steps, note_wanted);
    for_each_backwards(&restorer, steps, take_away);

    for_each_forwards(&restorer, as_before, put_back);
    g_hash_table_foreach(parked, unpark, &restorer);

    for_each_backwards(&restorer, as_before, restore_file);
    restore_directory_times(&restorer);
    opener_apply_modes(changes->opener);
}
