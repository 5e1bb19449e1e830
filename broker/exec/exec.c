/* execve and execveat. Inside the floor the kernel does it; beyond, the call is restarted on a memfd. */
#include "broker/exec/program.h"
#include "broker/exec/restart.h"
#include "broker/judge/access.h"
#include "broker/kernel/floor.h"
#include "broker/trap/handlers.h"

#include <fcntl.h>
#include <string.h>

static bool is_executable(const Target *file) {
    return S_ISREG(file->st.st_mode) && faccessat(file->fd, "", X_OK, AT_EMPTY_PATH | AT_EACCESS) == 0;
}

/* Judges a script's interpreter or a program's loader while the call can still fail as it would unconfined. */
static int check_interpreter(Call *call, const Program *program, bool *in_floor) {
    if (program->type != PROGRAM_SCRIPT && program->type != PROGRAM_DYNAMIC)
        return 0;
    g_auto(Target) file = TARGET_INIT;
    int r = resolve_object(call, AT_FDCWD, program->interpreter, RESOLVE_LAST_LINK, &file);
    if (r < 0 || !is_executable(&file))
        return r ?: -EACCES;
    *in_floor = *in_floor && floor_executes(call->broker->floor, file.path);
    return access_file(call, KIND_EXEC, &file);
}

static long execute(Call *call, int dirfd, guint64 address, guint64 argv, guint64 envp, int at_flags) {
    char path[PATH_MAX];
    g_auto(Target) file = TARGET_INIT;
    int how = resolve_flags(at_flags);
    /* The kernel has the exact errno for all of these, and its floor holds whatever the path has become. */
    if (how < 0 || call_read_string(call, address, path, sizeof path) < 0 ||
        resolve_object(call, dirfd, path, how, &file) < 0 || file.anonymous || !is_executable(&file))
        return CALL_CONTINUE;
    int r = access_file(call, KIND_EXEC, &file);
    if (r < 0)
        return r;

    bool in_floor = floor_executes(call->broker->floor, file.path);
    AUTO_FD int fd = target_open(call, &file, O_RDONLY);
    if (fd < 0)
        return CALL_CONTINUE;
    Program program;
    program_inspect(fd, &program);
    r = check_interpreter(call, &program, &in_floor);
    if (r < 0 || in_floor)
        return r ?: CALL_CONTINUE;

    /* A script sees its name as it was spelled. A loader needs the real one, for $ORIGIN. */
    bool as_spelled = program.type == PROGRAM_SCRIPT && (dirfd == AT_FDCWD || path[0] == '/') && path[0];
    AUTO_FD int image = program_image(fd, &program, as_spelled ? path : file.path);
    return image < 0 ? image : restart_as_exec(call, image, address + strlen(path), argv, envp);
}

long handle_execve(Call *call) {
    return execute(call, AT_FDCWD, call->args[0], call->args[1], call->args[2], 0);
}

long handle_execveat(Call *call) {
    return execute(call, (int)call->args[0], call->args[1], call->args[2], call->args[3], (int)call->args[4]);
}
