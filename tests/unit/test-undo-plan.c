/* What an undo decides to do. Each test plays a run on real files, and tells a recorder as the broker would. */
#include "policy/rules/git.h"
#include "tests/unit/fixture.h"
#include "undo/edit.h"
#include "undo/plan.h"

#include <fcntl.h>
#include <stdio.h>

#define RUN_ID "0123abcd"

static Recorder *recorder;

static void begin_run(void) {
    recorder = recorder_new(RUN_ID, "claude", at("~"));
}

static void end_run(void) {
    const char *first_unsaved;
    g_assert_cmpuint(recorder_finish(recorder, &first_unsaved), ==, 0);
    g_clear_pointer(&recorder, recorder_free);
}

/* One call of the run's, with the directories that it works in. */
typedef struct {
    Edit edit;
    int parents[2];
    size_t count;
} Call;

static void call_end(Call *call) {
    edit_end(&call->edit);
    for (size_t i = 0; i < call->count; i++)
        close(call->parents[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Call, call_end)

static void touch(Call *call, const char *name, Loss loss) {
    const char *path = at(name);
    int parent = open(kept(g_path_get_dirname(path)), O_PATH | O_CLOEXEC);
    call->parents[call->count++] = parent;
    g_assert_true(edit_touch(&call->edit, path, parent, name_in_parent(path), loss));
}

/* Writes in place. The texts of one file differ in length, so that nothing depends on the clock's resolution. */
static void overwrite(const char *name, const char *text) {
    AUTO_FD int fd = open(at(name), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    g_assert_cmpint(write(fd, text, strlen(text)), ==, strlen(text));
}

static void run_writes(const char *name, const char *text) {
    g_auto(Call) call = {.edit = edit_begin(recorder)};
    touch(&call, name, LOSES_CONTENT);
    overwrite(name, text);
}

static void run_deletes(const char *name) {
    g_auto(Call) call = {.edit = edit_begin(recorder)};
    touch(&call, name, LOSES_NAME);
    g_assert_no_errno(remove(at(name)));
}

static void run_renames(const char *from, const char *to) {
    g_auto(Call) call = {.edit = edit_begin(recorder)};
    touch(&call, from, LOSES_NOTHING);
    touch(&call, to, LOSES_NAME);
    g_assert_no_errno(rename(at(from), at(to)));
}

/* What the plan does with a path. `selected` may be NULL, for everything. */
static StepAction action_with(const char *name, const char *selected, bool force) {
    g_autoptr(SavedRun) run = saved_run_open(RUN_ID, NULL);
    g_autoptr(Changes) changes = changes_load(run, 0, NULL);
    char *const paths[] = {selected ? (char *)at(selected) : NULL, NULL};
    g_autoptr(GPtrArray) steps = plan_make(changes, paths, force);

    for (guint i = 0; i < steps->len; i++) {
        const Step *step = g_ptr_array_index(steps, i);
        if (g_str_equal(step->change->path, at(name)))
            return step->action;
    }
    return STEP_SKIP;
}

static StepAction action(const char *name) {
    return action_with(name, NULL, false);
}

static void test_later_work_is_left_unless_forced(void) {
    make_file("~/a", "old");
    make_file("~/b", "old");
    begin_run();
    run_writes("~/a", "the run's");
    run_writes("~/b", "the run's");
    end_run();
    overwrite("~/b", "mine");

    g_assert_cmpint(action("~/a"), ==, STEP_RESTORE);
    g_assert_cmpint(action("~/b"), ==, STEP_LEAVE_CHANGED);
    g_assert_cmpint(action_with("~/b", NULL, true), ==, STEP_RESTORE);
}

static void test_work_between_two_of_the_runs_writes_is_noticed(void) {
    make_file("~/a", "old");
    begin_run();
    run_writes("~/a", "the run's");
    overwrite("~/a", "mine");
    run_renames("~/a", "~/b");
    end_run();

    g_assert_cmpint(action("~/b"), ==, STEP_LEAVE_SHARED);
    g_assert_cmpint(action("~/a"), ==, STEP_LEAVE_SHARED);
}

static void test_selected_file_brings_its_directory(void) {
    make_file("~/folder/a", "a");
    make_file("~/folder/b", "b");
    begin_run();
    run_deletes("~/folder/a");
    run_deletes("~/folder/b");
    run_deletes("~/folder");
    end_run();

    g_assert_cmpint(action_with("~/folder/a", "~/folder/a", false), ==, STEP_RESTORE);
    g_assert_cmpint(action_with("~/folder", "~/folder/a", false), ==, STEP_RESTORE);
    g_assert_cmpint(action_with("~/folder/b", "~/folder/a", false), ==, STEP_SKIP);
}

static void test_chain_of_renames_stays_if_its_start_is_taken(void) {
    make_file("~/a", "a");
    make_file("~/b", "bb");
    begin_run();
    run_renames("~/b", "~/c");
    run_renames("~/a", "~/b");
    end_run();
    g_assert_cmpint(action("~/c"), ==, STEP_RESTORE);

    overwrite("~/a", "mine");
    g_assert_cmpint(action("~/a"), ==, STEP_LEAVE_CHANGED);
    g_assert_cmpint(action("~/b"), ==, STEP_LEAVE_HOLDER);
    g_assert_cmpint(action("~/c"), ==, STEP_LEAVE_HOLDER);
}

static void test_git_directory_is_left_as_a_whole(void) {
    make_file("~/app/.git/HEAD", "old");
    make_file("~/app/.git/index", "old");
    make_file("~/app/.git/refs/heads/index", "old");
    make_file("~/app/.git/objects/aa/deleted", "old");
    begin_run();
    run_writes("~/app/.git/HEAD", "the run's");
    run_writes("~/app/.git/index", "the run's");
    run_writes("~/app/.git/refs/heads/index", "the run's");
    run_writes("~/app/.git/objects/aa/added", "the run's");
    run_deletes("~/app/.git/objects/aa/deleted");
    end_run();

    g_assert_cmpint(action("~/app/.git/HEAD"), ==, STEP_RESTORE);
    g_assert_cmpint(action("~/app/.git/objects/aa/added"), ==, STEP_SKIP);

    overwrite("~/app/.git/index", "mine");
    g_assert_cmpint(action("~/app/.git/index"), ==, STEP_LEAVE_CHANGED);
    g_assert_cmpint(action("~/app/.git/HEAD"), ==, STEP_LEAVE_REPOSITORY);
    g_assert_cmpint(action("~/app/.git/objects/aa/deleted"), ==, STEP_RESTORE);
}

static GitPart part_of(const char *path) {
    return git_dir_part(kept(git_dir_containing(path)), path);
}

static void test_parts_of_a_git_directory(void) {
    g_assert_cmpstr(kept(git_dir_containing("/app/.git")), ==, "/app/.git");
    g_assert_cmpstr(kept(git_dir_containing("/app/.git/x/.git/y")), ==, "/app/.git");
    g_assert_null(git_dir_containing("/app/.github/x"));

    g_assert_cmpint(part_of("/objects/.git"), ==, GIT_PART_OTHER);
    g_assert_cmpint(part_of("/app/.git/objects"), ==, GIT_PART_OBJECT_STORE);
    g_assert_cmpint(part_of("/app/.git/lfs/objects/aa/bb/cc"), ==, GIT_PART_OBJECT);
    g_assert_cmpint(part_of("/app/.git/modules/lib/objects/aa"), ==, GIT_PART_OBJECT);
    g_assert_cmpint(part_of("/app/.git/modules/lib/refs/heads/objects/x"), ==, GIT_PART_OTHER);
    g_assert_cmpint(part_of("/app/.git/worktrees/one/index"), ==, GIT_PART_INDEX);
}

void add_tests(void) {
    fixture_add("/undo/plan/later-work", test_later_work_is_left_unless_forced);
    fixture_add("/undo/plan/work-between", test_work_between_two_of_the_runs_writes_is_noticed);
    fixture_add("/undo/plan/selection", test_selected_file_brings_its_directory);
    fixture_add("/undo/plan/renames", test_chain_of_renames_stays_if_its_start_is_taken);
    fixture_add("/undo/plan/git-directory", test_git_directory_is_left_as_a_whole);
    fixture_add("/undo/plan/git-parts", test_parts_of_a_git_directory);
}
