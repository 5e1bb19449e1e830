#include "broker/exec/exec.h"

#include "broker/call/resolve.h"
#include "broker/exec/after_drafts.h"
#include "broker/exec/obstacles.h"
#include "broker/exec/restart.h"
#include "shim/mark.h"

#include <string.h>

typedef struct {
    int dirfd;
    guint64 path; /* This and the next two are addresses in the caller. */
    guint64 argv;
    guint64 envp;
    int at_flags;
} Exec;

static bool is_executable(const Target *file) {
    return S_ISREG(file->st.st_mode) && target_check_permissions(file, X_OK) == 0;
}

/* False where there is nothing to judge: the exec is bound to fail, or is of a memfd, which needs no rule. */
static bool resolve_program(Call *call, const Exec *exec, char path[static PATH_MAX], Target *file) {
    int flags = resolve_flags(exec->at_flags);
    if (flags < 0)
        return false;
    if (call_read_string(call, exec->path, path, PATH_MAX) < 0)
        return false;

    /* A program that starts itself again may name the text that it read from /proc/self/exe. */
    char program[IMAGE_LINK_SIZE];
    bool names_image = image_link_to_program(path, program);
    if (resolve_object(call, exec->dirfd, names_image ? program : path, flags, file) < 0)
        return false;

    if (names_image)
        call->pass.lookup.is_brokers_alone = true;
    return !file->has_no_path && is_executable(file);
}

static int check_obstacles_of(const Call *call, const Judged *interpreter) {
    AUTO_FD int fd = judged_open(call, interpreter, O_RDONLY);
    Program program;
    program_inspect(fd, &program);
    return obstacles_check(interpreter->target, &program);
}

/* Judges a script's interpreter or a program's loader while the call can still fail as it would unconfined. */
static Result check_interpreter(const Access *access, Call *call, const Program *program, bool *is_in_floor) {
    if (program->type != PROGRAM_SCRIPT && program->type != PROGRAM_DYNAMIC) {
        *is_in_floor = true;
        return result_of(0);
    }

    g_auto(Target) target = TARGET_INIT;
    int r = resolve_object(call, AT_FDCWD, program->interpreter, LOOKUP_FOLLOW, &target);
    if (r < 0)
        return result_of(r);
    if (!is_executable(&target))
        return result_of(-EACCES);

    Judged interpreter;
    if (!access_file(access, call, (FileUse){.action = ACTION_EXECUTE}, &target, &interpreter))
        return result_refused();

    r = program->type == PROGRAM_SCRIPT ? check_obstacles_of(call, &interpreter) : 0;
    if (r < 0)
        return result_of(r);

    *is_in_floor = floor_executes(access->sources.floor, target.path);
    return result_of(0);
}

/* A script sees its name as it was spelled. A loader needs the real one, for $ORIGIN. */
static const char *name_to_start(const Exec *exec, const Program *program, const char *spelled, const Target *file) {
    bool spelling_leads_there = spelled[0] == '/' || (spelled[0] && exec->dirfd == AT_FDCWD);
    return program->type == PROGRAM_SCRIPT && spelling_leads_there ? spelled : file->path;
}

static Result execute(const Programs *programs, Call *call, const Exec *exec) {
    const Access *access = programs->access;

    /* The kernel has the exact errno for an exec that fails, and its floor holds whatever the path has become. */
    char path[PATH_MAX];
    g_auto(Target) target = TARGET_INIT;
    if (!resolve_program(call, exec, path, &target))
        return result_continue();

    call->pass.meets_draft = exec_meets_draft(access, call, &target, exec->argv);
    if (call->pass.meets_draft)
        return result_refused();

    Judged file;
    if (!access_file(access, call, (FileUse){.action = ACTION_EXECUTE}, &target, &file))
        return result_refused();

    keys_before_exec(programs->keys, target.path);

    /* A program that may be executed but not read can be started by the kernel alone. */
    AUTO_FD int fd = judged_open(call, &file, O_RDONLY);
    if (fd < 0)
        return result_continue();

    Program program;
    program_inspect(fd, &program);
    int r = obstacles_check(&target, &program);
    if (r < 0)
        return result_of(r);

    bool interpreter_is_in_floor = false;
    Result checked = check_interpreter(access, call, &program, &interpreter_is_in_floor);
    if (!result_succeeded(checked))
        return checked;

    bool is_in_floor = interpreter_is_in_floor && floor_executes(access->sources.floor, target.path);
    if (is_in_floor && !call->pass.lookup.is_brokers_alone)
        return result_continue();

    AUTO_FD int image = program_image(fd, &program, name_to_start(exec, &program, path, &target));
    if (image < 0)
        return result_of(image);

    guint64 empty_string = exec->path + strlen(path);
    return restart_as_exec(call, image, empty_string, exec->argv, exec->envp);
}

Result handle_execve(const Programs *programs, Call *call) {
    const guint64 *args = call->args;
    caches_before_exec(programs->caches, call, args[0], args[1]);
    return execute(programs, call, &(Exec){AT_FDCWD, args[0], args[1], args[2], 0});
}

Result handle_execveat(const Programs *programs, Call *call) {
    const guint64 *args = call->args;
    caches_before_exec(programs->caches, call, args[1], args[2]);
    return execute(programs, call, &(Exec){(int)args[0], args[1], args[2], args[3], (int)args[4]});
}
