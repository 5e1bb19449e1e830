#include "broker/kernel/kernel.h"

#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define CONTAINER_CURE                                                                                                 \
    "probably by a container's seccomp profile; allow that call (Docker: --security-opt seccomp=unconfined)"

int kernel_landlock_abi(void) {
    int abi = (int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    const char *limit = g_getenv("ASKFIRST_LANDLOCK_ABI");
    gint64 lowered;
    if (limit && g_ascii_string_to_signed(limit, 10, 0, abi > 0 ? abi : 0, &lowered, NULL))
        return (int)lowered;
    return MAX(abi, 0);
}

bool kernel_opens_regular(void) {
    struct open_how how = {.flags = O_RDONLY | O_CLOEXEC | OPENAT2_REGULAR};
    AUTO_FD int fd = (int)syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof how);
    return fd < 0 && errno == EFTYPE && !g_getenv("ASKFIRST_LANDLOCK_ABI");
}

/* A filter that is missing fails with EFAULT, but only once the flags have been accepted. */
static int try_listener(void) {
    return negative_errno(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, LISTENER_FLAGS, NULL));
}

bool kernel_is_inside_run(void) {
    return try_listener() == -EBUSY;
}

static bool probe_listener(GError **error) {
    int result = try_listener();
    if (result == -EBUSY)
        return fail(error, "this is already inside an askfirst run, and runs do not nest; start the command without "
                           "askfirst here, or start the run from another terminal");
    if (result == -EPERM || result == -EACCES)
        return fail(error, "seccomp is refused here, " CONTAINER_CURE);
    if (result != -EFAULT)
        return fail(error, "this kernel cannot pause system calls safely (seccomp notifications with "
                           "WAIT_KILLABLE_RECV); use Linux 5.19 or later");
    return true;
}

static bool probe_landlock(GError **error) {
    errno = 0;
    int abi = kernel_landlock_abi();
    if (abi >= ABI_MINIMUM)
        return true;
    if (errno == EOPNOTSUPP)
        return fail(error, "Landlock is switched off in this kernel; add landlock to the lsm= boot option");
    if (errno == EPERM)
        return fail(error, "Landlock is refused here, " CONTAINER_CURE);
    if (abi == 0)
        return fail(error, "this kernel has no Landlock, or a container hides it; use Linux 5.19 or later, built with "
                           "CONFIG_SECURITY_LANDLOCK");
    return fail(error, "this kernel's Landlock is too old (ABI %d); use Linux 5.19 or later", abi);
}

static bool probe_yama(GError **error) {
    g_autofree char *scope = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL) || scope[0] < '2')
        return true;
    return fail(error, "kernel.yama.ptrace_scope is %c, so askfirst cannot read a paused call's arguments; %s",
                scope[0],
                scope[0] == '2' ? "lower it with: sudo sysctl kernel.yama.ptrace_scope=1"
                                : "set it to 1 in /etc/sysctl.d, and reboot");
}

static bool probe_process_access(GError **error) {
    char byte = 0;
    struct iovec one = {&byte, 1};
    AUTO_FD int self = pidfd_open(getpid(), 0);
    AUTO_FD int copy = self < 0 ? -1 : pidfd_getfd(self, self, 0);
    const char *refused = copy < 0                                              ? "pidfd_getfd"
                          : process_vm_readv(getpid(), &one, 1, &one, 1, 0) < 0 ? "process_vm_readv"
                          : unshare(CLONE_FS) < 0                               ? "unshare(CLONE_FS)"
                                                                                : NULL;
    if (refused)
        return fail(error, "%s is refused here (%s), " CONTAINER_CURE, refused, g_strerror(errno));
    return access("/proc/self/fd", F_OK) == 0 || fail(error, "/proc is not mounted; mount it");
}

/* A process whose capabilities cannot be read counts as having some. */
static bool has_capabilities(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {{.permitted = ~0U}};
    if (syscall(SYS_capget, &header, held) < 0)
        return true;

    return held[0].permitted != 0 || held[1].permitted != 0;
}

/*
 * The broker acts for the run, so it must not be able to do more than the run could. The result is read back, since a
 * seccomp profile can refuse the call or make it succeed with no effect.
 */
static bool drop_capabilities(GError **error) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capset, &header, none);

    if (has_capabilities())
        return fail(error, "this process has capabilities and cannot drop them: capset or capget is refused "
                           "here, " CONTAINER_CURE ", or start askfirst as an ordinary user");
    return true;
}

const Requirement kernel_requirements[] = {
    {"dropping capabilities", drop_capabilities},
    {"seccomp notifications", probe_listener},
    {"Landlock", probe_landlock},
    {"Yama", probe_yama},
    {"access to child processes", probe_process_access},
    {NULL, NULL},
};
