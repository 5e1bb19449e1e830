#include "broker/kernel/kernel.h"

#include "base/disk.h"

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

#define ABI_LIMIT_VARIABLE "ASKFIRST_LANDLOCK_ABI"

/* The kernel's own Landlock ABI, or a negative errno. */
static int query_landlock_abi(void) {
    return negative_errno(syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION));
}

/* A limit above the kernel's ABI has no effect. */
static int apply_abi_limit(int abi) {
    const char *text = g_getenv(ABI_LIMIT_VARIABLE);
    if (!text)
        return abi;

    gint64 limit;
    if (!g_ascii_string_to_signed(text, 10, 0, abi, &limit, NULL))
        return abi;
    return (int)limit;
}

int kernel_landlock_abi(void) {
    int abi = query_landlock_abi();
    if (abi < 0)
        return 0;
    return apply_abi_limit(abi);
}

bool kernel_opens_regular(void) {
    if (g_getenv(ABI_LIMIT_VARIABLE))
        return false;

    /* A kernel that knows the flag refuses a directory with an errno of its own. */
    struct open_how how = {.flags = O_RDONLY | O_CLOEXEC | OPENAT2_REGULAR};
    AUTO_FD int fd = (int)syscall(SYS_openat2, AT_FDCWD, "/", &how, sizeof how);
    return fd < 0 && errno == EFTYPE;
}

/*
 * Asks for a listener without giving a filter, so that nothing is installed. A kernel that accepts the flags says
 * EFAULT, and the filter of a run says EBUSY.
 */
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
    int result = query_landlock_abi();
    if (result == -EOPNOTSUPP)
        return fail(error, "Landlock is switched off in this kernel; add landlock to the lsm= boot option");
    if (result == -EPERM)
        return fail(error, "Landlock is refused here, " CONTAINER_CURE);

    int abi = result < 0 ? 0 : apply_abi_limit(result);
    if (abi == 0)
        return fail(error, "this kernel has no Landlock, or a container hides it; use Linux 5.19 or later, built with "
                           "CONFIG_SECURITY_LANDLOCK");
    if (abi < ABI_MINIMUM)
        return fail(error, "this kernel's Landlock is too old (ABI %d); use Linux 5.19 or later", abi);
    return true;
}

static bool probe_yama(GError **error) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL))
        return true; /* This kernel has no Yama. */

    char scope = text[0];
    if (scope < '2')
        return true;

    /* The kernel does not let a scope of 3 be lowered. */
    const char *cure = scope == '2' ? "lower it with: sudo sysctl kernel.yama.ptrace_scope=1"
                                    : "set it to 1 in /etc/sysctl.d, and reboot";
    return fail(error, "kernel.yama.ptrace_scope is %c, so askfirst cannot read a paused call's arguments; %s", scope,
                cure);
}

static bool fail_refused(GError **error, const char *call) {
    return fail(error, "%s is refused here (%s), " CONTAINER_CURE, call, g_strerror(errno));
}

/* Tries on this process what the broker will do to those of the run. */
static bool probe_process_access(GError **error) {
    AUTO_FD int self = pidfd_open(getpid(), 0);
    if (self < 0)
        return fail_refused(error, "pidfd_open");

    AUTO_FD int copy = pidfd_getfd(self, self, 0);
    if (copy < 0)
        return fail_refused(error, "pidfd_getfd");

    char byte = 0;
    struct iovec one_byte = {&byte, 1};
    if (process_vm_readv(getpid(), &one_byte, 1, &one_byte, 1, 0) < 0)
        return fail_refused(error, "process_vm_readv");

    if (unshare(CLONE_FS) < 0)
        return fail_refused(error, "unshare(CLONE_FS)");
    if (access("/proc/self/fd", F_OK) < 0)
        return fail(error, "/proc is not mounted; mount it");
    return true;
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

/*
 * The listener comes first, since inside a run it is the only thing worth saying. Capabilities go before the rest, so
 * that those probes are made with no more than the broker will have.
 */
const Requirement kernel_requirements[] = {
    {"seccomp notifications", probe_listener},
    {"dropping capabilities", drop_capabilities},
    {"Landlock", probe_landlock},
    {"Yama", probe_yama},
    {"access to child processes", probe_process_access},
    {NULL, NULL},
};
