#include "broker/exec/exec.h"

#include "base/path.h"
#include "broker/call/resolve.h"
#include "broker/exec/after_drafts.h"
#include "broker/exec/obstacles.h"
#include "broker/exec/restart.h"
#include "broker/kernel/process.h"
#include "shim/mark.h"

#include <string.h>

typedef struct {
    int dirfd;
    guint64 path; /* This and the next two are addresses in the caller. */
    guint64 argv;
    guint64 envp;
    int at_flags;
    char spelled[PATH_MAX]; /* the broker's copy of the path */
} Exec;

static bool is_executable(const Target *file) {
    return S_ISREG(file->st.st_mode) && target_check_permissions(file, X_OK) == 0;
}

/* Returns 0, or the errno of an exec that is bound to fail. */
static int resolve_program(Call *call, Exec *exec, Target *file) {
    int flags = resolve_flags(exec->at_flags);
    if (flags < 0)
        return flags;

    int r = call_read_string(call, exec->path, exec->spelled, sizeof exec->spelled);
    if (r < 0)
        return r;

    /* A program that starts itself again may name the text that it read from /proc/self/exe. */
    char program[IMAGE_LINK_SIZE];
    bool names_image = image_link_to_program(exec->spelled, program);
    r = resolve_object(call, exec->dirfd, names_image ? program : exec->spelled, flags, file);
    if (r < 0)
        return r;

    if (names_image)
        call->pass.lookup.is_brokers_alone = true;
    if (S_ISLNK(file->st.st_mode))
        return -ELOOP;
    return is_executable(file) ? 0 : -EACCES;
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

static bool spelling_leads_there(const Exec *exec) {
    return exec->spelled[0] == '/' || (exec->spelled[0] && exec->dirfd == AT_FDCWD);
}

/* A script sees its name as it was spelled. A loader needs the real one, for $ORIGIN. */
static const char *name_to_start(const Exec *exec, const Program *program, const Target *file) {
    return program->type == PROGRAM_SCRIPT && spelling_leads_there(exec) ? exec->spelled : file->path;
}

static Result restart(Call *call, const Exec *exec, int image) {
    if (image < 0)
        return result_of(image);

    guint64 empty_string = exec->path + strlen(exec->spelled);
    return restart_as_exec(call, image, empty_string, exec->argv, exec->envp);
}

/* A way through /proc/self leads elsewhere once the process runs askfirst-command. */
static const char *path_after_exec(const Exec *exec, const Target *file) {
    if (file->has_no_path)
        return NULL;

    bool is_through_self = path_within(exec->spelled, "/proc") || path_within(exec->spelled, "/dev");
    return spelling_leads_there(exec) && !is_through_self ? exec->spelled : file->path;
}

/* `agent` is the caller's process if that is the agent's, in a run of two subjects; else 0. */
static Result start_program(const Programs *programs, Call *call, const Exec *exec, const Judged *file, pid_t agent) {
    const Target *target = file->target;
    AUTO_FD int fd = judged_open(call, file, O_RDONLY);
    Program program;
    program_inspect(fd, &program);
    int r = obstacles_check(target, &program);
    if (r < 0)
        return result_of(r);

    bool interpreter_is_in_floor = false;
    Result checked = check_interpreter(programs->access, call, &program, &interpreter_is_in_floor);
    if (!result_succeeded(checked))
        return checked;

    AgentExec by_agent = {{call, target, &program, exec->argv, exec->envp}, agent, path_after_exec(exec, target), fd};
    if (agent && !boundary_stays_inside(programs->boundary, &by_agent))
        return restart(call, exec, boundary_prepare_command(programs->boundary, &by_agent));

    /* A program that may be executed but not read can be started by the kernel alone. */
    if (fd < 0 || target->has_no_path)
        return result_continue();

    bool is_in_floor = interpreter_is_in_floor && floor_executes(programs->access->sources.floor, target->path);
    if (is_in_floor && !call->pass.lookup.is_brokers_alone)
        return result_continue();

    AUTO_FD int image = program_image(fd, &program, name_to_start(exec, &program, target));
    if (agent && image >= 0)
        boundary_expect_images(programs->boundary, agent, program_count_images(&program));
    return restart(call, exec, image);
}

/* The caller's process if it is the agent's, in a run of two subjects. Otherwise 0, or a negative errno. */
static pid_t find_agents_process(const Programs *programs, const Call *call) {
    if (!programs->boundary || call_actor(call)->role != ROLE_AGENT)
        return 0;

    ProcessStatus status;
    int r = process_status(call->tid, &status);
    return r < 0 ? r : status.tgid;
}

static Result execute(const Programs *programs, Call *call, Exec *exec) {
    pid_t agent = find_agents_process(programs, call);
    if (agent < 0)
        return result_of(agent);

    /*
     * The kernel has the exact errno for an exec that fails, and its floor holds whatever the path has become. But a
     * program that a command had put there meanwhile would run as the agent.
     */
    g_auto(Target) target = TARGET_INIT;
    int r = resolve_program(call, exec, &target);
    if (r < 0)
        return agent ? result_of(r) : result_continue();

    /* A memfd needs no rule. */
    if (target.has_no_path && (!agent || boundary_take_image(programs->boundary, agent)))
        return result_continue();

    call->pass.meets_draft = exec_meets_draft(programs->access, call, &target, exec->argv);
    if (call->pass.meets_draft)
        return result_refused();

    Judged file;
    if (!access_file(programs->access, call, (FileUse){.action = ACTION_EXECUTE}, &target, &file))
        return result_refused();

    keys_before_exec(programs->keys, target.path);
    return start_program(programs, call, exec, &file, agent);
}

Result handle_execve(const Programs *programs, Call *call) {
    const guint64 *args = call->args;
    caches_before_exec(programs->caches, call, args[0], args[1]);
    return execute(programs, call, &(Exec){AT_FDCWD, args[0], args[1], args[2], 0, ""});
}

Result handle_execveat(const Programs *programs, Call *call) {
    const guint64 *args = call->args;
    caches_before_exec(programs->caches, call, args[1], args[2]);
    return execute(programs, call, &(Exec){(int)args[0], args[1], args[2], args[3], (int)args[4], ""});
}

Result handle_enter_command(const Programs *programs, Call *call) {
    if (!programs->boundary)
        return result_of(-ENOSYS);
    return boundary_enter(programs->boundary, call);
}
