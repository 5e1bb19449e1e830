#include "broker/trap/table.h"

#include "broker/inside/channel.h"
#include "broker/launcher/entry.h"
#include "broker/opener/request.h"
#include "shim/mark.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* clang-format off */
const char table_passed[] =
    /* Descriptors that the run already holds */
    "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range dup dup2 dup3 "
    "pipe pipe2 sendfile splice tee vmsplice copy_file_range fsync fdatasync sync syncfs sync_file_range "
    "ftruncate fallocate fadvise64 readahead cachestat getdents getdents64 memfd_create memfd_secret eventfd eventfd2 "
    "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 "
    "io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents "
    "accept accept4 shutdown getsockname getpeername getsockopt recvmmsg "
    /* Names and metadata, which are not hidden */
    "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getcwd chdir "
    "fchdir umask getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr name_to_handle_at "
    "inotify_init inotify_init1 inotify_add_watch inotify_rm_watch "
    /* Memory */
    "brk mmap munmap mremap mprotect madvise mincore msync mlock mlock2 munlock mlockall munlockall remap_file_pages "
    "mbind get_mempolicy set_mempolicy set_mempolicy_home_node membarrier map_shadow_stack pkey_alloc pkey_free "
    "pkey_mprotect shmdt "
    /* The caller itself */
    "fork vfork exit exit_group wait4 waitid getpid getppid gettid getpgid getpgrp setpgid getsid setsid getuid "
    "geteuid getgid getegid getresuid getresgid getgroups setuid setgid setreuid setregid setresuid setresgid setfsuid "
    "setfsgid setgroups capget capset arch_prctl personality set_tid_address set_robust_list rseq futex futex_waitv "
    "futex_wake futex_wait futex_requeue getrlimit getrusage getpriority ioprio_get getcpu sched_yield "
    "sched_getaffinity sched_getparam sched_getscheduler sched_getattr sched_get_priority_max sched_get_priority_min "
    "sched_rr_get_interval restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend "
    "rt_sigtimedwait sigaltstack signalfd signalfd4 pause "
    /* Other processes, where Landlock's ptrace check keeps the call inside the run */
    "ptrace process_vm_readv process_vm_writev process_madvise pidfd_open pidfd_getfd kcmp get_robust_list move_pages "
    "migrate_pages "
    /* Time and the machine */
    "time times gettimeofday clock_gettime clock_getres clock_nanosleep nanosleep alarm getitimer setitimer adjtimex "
    "clock_adjtime timer_create timer_settime timer_gettime timer_getoverrun timer_delete timerfd_create "
    "timerfd_settime timerfd_gettime uname sysinfo getrandom";

/* The kernel reads only 32 bits of an int, so the upper half must not decide. */
#define BITS(index, mask, value) {index, SCMP_CMP_MASKED_EQ, (uint32_t)(mask), (uint32_t)(value)}
#define IS(index, value) BITS(index, ~0U, value)
#define HAS(index, flag) BITS(index, flag, flag)
#define NONZERO(index) {index, SCMP_CMP_NE, 0, 0}
#define ZERO(index) {index, SCMP_CMP_EQ, 0, 0}
#define ABOVE(index, value) {index, SCMP_CMP_GT, value, 0}
#define UNMARKED {5, SCMP_CMP_NE, ASKFIRST_MARK, 0}

/* A handler, its family, and when it may hand a call back to the kernel; continuing.h gives each reason in full. */
#define BY(family, handler, may_continue) {#family, #handler, CONTINUE_##may_continue}

#define ONLY(name, ...) {.action = ROW_ONLY, .call = #name, .conditions = {__VA_ARGS__}}
#define TRAP_IF(lacks, name, by, ...) {.action = ROW_TRAP, .call = #name, .handler = by, .when = lacks, .conditions = {__VA_ARGS__}}
#define TRAP(name, by, ...) {.action = ROW_TRAP, .call = #name, .handler = by, .conditions = {__VA_ARGS__}}
#define REFUSE_IF(lacks, name, with, ...) {.action = ROW_REFUSE, .call = #name, .error = with, .when = lacks, .conditions = {__VA_ARGS__}}
#define REFUSE(name, with, ...) REFUSE_IF(0, name, with, __VA_ARGS__)

/* The broker always carries these out itself, in the handler of the same name. */
#define FILE_CALL(name) TRAP(name, BY(files, name, NEVER))
#define SOCKET_CALL(name, ...) TRAP(name, BY(network, name, NEVER), __VA_ARGS__)

/* A marked open goes to the kernel, except with the flags that Landlock would let through against the policy. */
#define OPEN_IF(lacks, name, ...) TRAP_IF(lacks, name, BY(files, name, READ_IN_FLOOR), __VA_ARGS__)
#define OPEN(name, flags) \
    OPEN_IF(0, name, BITS(flags, O_PATH, 0), UNMARKED), \
    OPEN_IF(0, name, BITS(flags, O_PATH | O_ACCMODE, O_ACCMODE)), \
    OPEN_IF(LACKS_TRUNCATE, name, BITS(flags, O_PATH | O_TRUNC, O_TRUNC)), \
    OPEN_IF(LACKS_READ_FENCE, name, BITS(flags, O_PATH | O_ACCMODE | O_DIRECTORY, O_RDONLY)), \
    OPEN_IF(LACKS_LIST_FENCE, name, BITS(flags, O_PATH | O_ACCMODE | O_DIRECTORY, O_RDONLY | O_DIRECTORY)), \
    OPEN_IF(LACKS_READ_FENCE, name, BITS(flags, O_PATH | O_ACCMODE, O_RDWR))

#define IOCTL(...) TRAP(ioctl, BY(files, ioctl, HARMLESS_IOCTL), __VA_ARGS__)
#define IOCTL_FAMILY(type) IOCTL(BITS(1, 0xff00, (type) << 8))

#define ON_PROCESS(lacks, name, handler, ...) TRAP_IF(lacks, name, BY(processes, handler, PROCESS_IN_REGISTER), __VA_ARGS__)

#define IPC_GET(name) TRAP(name, BY(ipc, name, NEVER))
#define IPC_USE(name, handler) TRAP(name, BY(ipc, handler, IPC_ID_IN_REGISTER))

/* These are refused too, but by a handler, which tells the user. */
#define UNAVAILABLE(name, handler, ...) TRAP(name, BY(unavailable, handler, NEVER), __VA_ARGS__)
#define PING(family, protocol) \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_DGRAM), IS(2, protocol)), \
    UNAVAILABLE(socket, ping_socket, IS(0, family), BITS(1, 0xf, SOCK_DGRAM), IS(2, protocol))
#define NAMESPACE(name, flag) UNAVAILABLE(name, namespace, HAS(0, flag))
#define NAMESPACES(name) \
    NAMESPACE(name, CLONE_NEWUSER), NAMESPACE(name, CLONE_NEWNS), NAMESPACE(name, CLONE_NEWNET), \
    NAMESPACE(name, CLONE_NEWPID), NAMESPACE(name, CLONE_NEWIPC), NAMESPACE(name, CLONE_NEWUTS), \
    NAMESPACE(name, CLONE_NEWCGROUP)

#define INTERNET(family) \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_STREAM), IS(2, 0)), \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_STREAM), IS(2, IPPROTO_TCP)), \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_DGRAM), IS(2, 0)), \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_DGRAM), IS(2, IPPROTO_UDP)), \
    REFUSE(socket, EPERM, IS(0, family), BITS(1, 0xf, SOCK_RAW)), \
    REFUSE(socket, EPROTONOSUPPORT, IS(0, family), BITS(1, 0xf, SOCK_STREAM), ABOVE(2, IPPROTO_TCP))

const Row table_rows[] = {
    OPEN(open, 1), OPEN(openat, 2), FILE_CALL(openat2), FILE_CALL(creat),
    FILE_CALL(mkdir), FILE_CALL(mkdirat), FILE_CALL(mknod), FILE_CALL(mknodat),
    FILE_CALL(symlink), FILE_CALL(symlinkat), FILE_CALL(link), FILE_CALL(linkat),
    FILE_CALL(rename), FILE_CALL(renameat), FILE_CALL(renameat2),
    FILE_CALL(unlink), FILE_CALL(unlinkat), FILE_CALL(rmdir), FILE_CALL(truncate),
    FILE_CALL(chmod), FILE_CALL(fchmod), FILE_CALL(fchmodat), FILE_CALL(fchmodat2),
    FILE_CALL(chown), FILE_CALL(lchown), FILE_CALL(fchown), FILE_CALL(fchownat),
    FILE_CALL(utime), FILE_CALL(utimes), FILE_CALL(futimesat), FILE_CALL(utimensat),
    FILE_CALL(setxattr), FILE_CALL(lsetxattr), FILE_CALL(fsetxattr),
    FILE_CALL(removexattr), FILE_CALL(lremovexattr), FILE_CALL(fremovexattr),
    TRAP(flock, BY(files, flock, NEEDS_NO_CAPABILITY), HAS(1, LOCK_NB)),
    TRAP(execve, BY(programs, execve, EXEC_IN_FLOOR)),
    TRAP(execveat, BY(programs, execveat, EXEC_IN_FLOOR)),

    /* A run can make no ruleset, so this call is of use only to askfirst-command, which gets one from the broker. */
    TRAP(landlock_restrict_self, BY(programs, enter_command, NEVER), IS(0, ENTRY_REQUEST)),

    /* This limit is the label that tells the agent and each command apart. The handler sees to other processes' labels. */
    REFUSE_IF(LACKS_SINGLE_DOMAIN, setrlimit, EPERM, IS(0, RLIMIT_LOCKS)),
    REFUSE_IF(LACKS_SINGLE_DOMAIN, prlimit64, EPERM, ZERO(0), IS(1, RLIMIT_LOCKS), NONZERO(2)),

    /* File systems change a file through a read-only descriptor: generic and ext4, XFS, FAT, btrfs, f2fs, bcachefs. */
    IOCTL_FAMILY('f'), IOCTL_FAMILY('v'), IOCTL_FAMILY('X'), IOCTL_FAMILY('r'), IOCTL_FAMILY(0x94), IOCTL_FAMILY(0xf5),
    IOCTL_FAMILY(0xbc),
    IOCTL(IS(1, TIOCGPTPEER)),

    /* These type into a terminal. */
    REFUSE(ioctl, EPERM, IS(1, TIOCSTI)),
    REFUSE(ioctl, EPERM, IS(1, TIOCLINUX)),

    INTERNET(AF_INET), INTERNET(AF_INET6),
    ONLY(socket, IS(0, AF_UNIX)),
    PING(AF_INET, IPPROTO_ICMP), PING(AF_INET6, IPPROTO_ICMPV6),

    /* Without capabilities, these two only list what /proc/net lists too. */
    ONLY(socket, IS(0, AF_NETLINK), IS(2, NETLINK_ROUTE)),
    ONLY(socket, IS(0, AF_NETLINK), IS(2, NETLINK_SOCK_DIAG)),
    REFUSE(socket, EPROTONOSUPPORT, IS(0, AF_NETLINK), ABOVE(2, NETLINK_SOCK_DIAG)),

    REFUSE(socket, EAFNOSUPPORT, ABOVE(0, AF_NETLINK)),
    ONLY(socketpair, IS(0, AF_UNIX)),
    SOCKET_CALL(connect), SOCKET_CALL(bind), SOCKET_CALL(listen),
    TRAP(recvfrom, BY(network, recvfrom, NEEDS_NO_CAPABILITY), NONZERO(4)),
    TRAP(recvmsg, BY(network, recvmsg, NEEDS_NO_CAPABILITY), UNMARKED),

    /* The filter sees whether sendto has an address, but not whether a message has. */
    SOCKET_CALL(sendto, BITS(3, MSG_FASTOPEN, 0), NONZERO(4)),
    SOCKET_CALL(sendmmsg, BITS(3, MSG_FASTOPEN, 0)),
    TRAP(sendmsg, BY(network, sendmsg, SEND_IS_FENCED), BITS(2, MSG_FASTOPEN, 0), UNMARKED),
    TRAP_IF(LACKS_SEND_FENCE, sendmsg, BY(network, sendmsg, SEND_IS_FENCED), BITS(2, MSG_FASTOPEN, 0)),

    /* Fast open would connect in passing. */
    REFUSE(sendto, EOPNOTSUPP, HAS(3, MSG_FASTOPEN)),
    REFUSE(sendmmsg, EOPNOTSUPP, HAS(3, MSG_FASTOPEN)),
    REFUSE(sendmsg, EOPNOTSUPP, HAS(2, MSG_FASTOPEN)),
    REFUSE(setsockopt, ENOPROTOOPT, IS(1, IPPROTO_TCP), IS(2, TCP_FASTOPEN_CONNECT)),

    /* The broker keeps a UDP port to this computer with a socket filter, which the run must not replace. */
    REFUSE(setsockopt, EPERM, IS(1, SOL_SOCKET), IS(2, SO_ATTACH_FILTER)),
    REFUSE(setsockopt, EPERM, IS(1, SOL_SOCKET), IS(2, SO_ATTACH_BPF)),
    REFUSE(setsockopt, EPERM, IS(1, SOL_SOCKET), IS(2, SO_DETACH_FILTER)),

    /* A source route sends a packet to another host first. */
    REFUSE(setsockopt, EPERM, IS(1, IPPROTO_IP), IS(2, IP_OPTIONS), NONZERO(4)),
    REFUSE(setsockopt, EPERM, IS(1, IPPROTO_IPV6), IS(2, IPV6_RTHDR)),
    REFUSE(setsockopt, EPERM, IS(1, IPPROTO_IPV6), IS(2, IPV6_2292PKTOPTIONS)),

    /* These reach any process of the user. */
    ON_PROCESS(0, prlimit64, prlimit, NONZERO(0)),
    ON_PROCESS(0, sched_setaffinity, process, NONZERO(0)), ON_PROCESS(0, sched_setparam, process, NONZERO(0)),
    ON_PROCESS(0, sched_setscheduler, process, NONZERO(0)), ON_PROCESS(0, sched_setattr, process, NONZERO(0)),
    ON_PROCESS(0, setpriority, setpriority, NONZERO(0)), ON_PROCESS(0, setpriority, setpriority, NONZERO(1)),
    ON_PROCESS(0, ioprio_set, ioprio_set),

    /* Landlock's ptrace check keeps counting inside the run, unless it is of a whole CPU or cgroup. */
    REFUSE(perf_event_open, EACCES, HAS(1, INT32_MIN)),
    REFUSE(perf_event_open, EACCES, HAS(4, PERF_FLAG_PID_CGROUP)),

    /* Signal 0 only asks whether a process is there, which Landlock would not tell of an outsider. */
    ON_PROCESS(0, kill, kill, IS(1, 0)),
    TRAP(pidfd_send_signal, BY(processes, pidfd_probe, NEVER), IS(1, 0)),

    /* Landlock keeps a command's signals to that command, but one command may end another. */
    ON_PROCESS(LACKS_SINGLE_DOMAIN, kill, kill),

    /* These reach any process of the user too, where Landlock cannot scope signals. */
    ON_PROCESS(LACKS_SCOPES, kill, kill),
    ON_PROCESS(LACKS_SCOPES, tkill, process), ON_PROCESS(LACKS_SCOPES, tgkill, process),
    ON_PROCESS(LACKS_SCOPES, rt_sigqueueinfo, process), ON_PROCESS(LACKS_SCOPES, rt_tgsigqueueinfo, process),
    ON_PROCESS(LACKS_SCOPES, fcntl, set_owner, IS(1, F_SETOWN)),
    REFUSE_IF(LACKS_SCOPES, fcntl, EPERM, IS(1, F_SETOWN_EX)),
    REFUSE_IF(LACKS_SCOPES, ioctl, EPERM, IS(1, FIOSETOWN)),
    REFUSE_IF(LACKS_SCOPES, ioctl, EPERM, IS(1, SIOCSPGRP)),
    REFUSE_IF(LACKS_SCOPES, pidfd_send_signal, ENOSYS),

    IPC_GET(shmget), IPC_USE(shmat, shmat), IPC_USE(shmctl, shmctl),
    IPC_GET(semget), IPC_USE(semop, semop), IPC_USE(semtimedop, semop), IPC_USE(semctl, semctl),
    IPC_GET(msgget), IPC_USE(msgsnd, msgop), IPC_USE(msgrcv, msgop), IPC_USE(msgctl, msgctl),
    UNAVAILABLE(mq_open, mq_open),

    NAMESPACES(clone), NAMESPACES(unshare),
    REFUSE(setns, EPERM), REFUSE(mount, EPERM), REFUSE(umount2, EPERM), REFUSE(chroot, EPERM), REFUSE(pivot_root, EPERM),

    /* Once the broker is gone, a newer listener would take the traps. */
    REFUSE(seccomp, EBUSY, IS(0, SECCOMP_SET_MODE_FILTER), HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)),
    /* Success, with no effect: the broker could not read an undumpable caller's arguments. */
    REFUSE(prctl, 0, IS(0, PR_SET_DUMPABLE), IS(1, 0)),
    TRAP(prctl, BY(prctls, prctl, NEVER), IS(0, OPENER_PRCTL)),
    TRAP(prctl, BY(prctls, prctl, NEVER), IS(0, INSIDE_PRCTL)),
    {.action = ROW_END},
};
/* clang-format on */
