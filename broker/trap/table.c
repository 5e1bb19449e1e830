#include "broker/trap/table.h"

#include "broker/opener/request.h"
#include "shim/mark.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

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
    "pkey_mprotect "
    /* The caller itself */
    "fork vfork exit exit_group wait4 waitid getpid getppid gettid getpgid getpgrp setpgid getsid setsid getuid "
    "geteuid getgid getegid getresuid getresgid getgroups setuid setgid setreuid setregid setresuid setresgid setfsuid "
    "setfsgid setgroups capget capset arch_prctl personality set_tid_address set_robust_list rseq futex futex_waitv "
    "futex_wake futex_wait futex_requeue getrlimit setrlimit getrusage getpriority ioprio_get getcpu sched_yield "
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
#define ABOVE(index, value) {index, SCMP_CMP_GT, value, 0}
#define UNMARKED {5, SCMP_CMP_NE, ASKFIRST_MARK, 0}

#define ONLY(call, ...) {ROW_ONLY, #call, NULL, 0, 0, {__VA_ARGS__}}
#define TRAP_IF(when, call, handler, ...) {ROW_TRAP, #call, #handler, 0, when, {__VA_ARGS__}}
#define TRAP_AS(call, handler, ...) TRAP_IF(0, call, handler, __VA_ARGS__)
#define TRAP(call, ...) TRAP_AS(call, call, __VA_ARGS__)
#define REFUSE_IF(when, call, error, ...) {ROW_REFUSE, #call, NULL, error, when, {__VA_ARGS__}}
#define REFUSE(call, error, ...) REFUSE_IF(0, call, error, __VA_ARGS__)

/* A marked open goes to the kernel, except with the flags that Landlock would let through against the policy. */
#define OPEN(call, flags) \
    TRAP(call, BITS(flags, O_PATH, 0), UNMARKED), \
    TRAP(call, BITS(flags, O_PATH | O_ACCMODE, O_ACCMODE)), \
    TRAP_IF(LACKS_TRUNCATE, call, call, BITS(flags, O_PATH | O_TRUNC, O_TRUNC)), \
    TRAP_IF(LACKS_READ_FENCE, call, call, BITS(flags, O_PATH | O_ACCMODE | O_DIRECTORY, O_RDONLY)), \
    TRAP_IF(LACKS_LIST_FENCE, call, call, BITS(flags, O_PATH | O_ACCMODE | O_DIRECTORY, O_RDONLY | O_DIRECTORY)), \
    TRAP_IF(LACKS_READ_FENCE, call, call, BITS(flags, O_PATH | O_ACCMODE, O_RDWR))

/* The user namespace is the one that needs no privilege, and the sign of a sandbox inside the run. */
#define NAMESPACES(call) \
    TRAP_AS(call, namespace, HAS(0, CLONE_NEWUSER)), TRAP_AS(call, namespace, HAS(0, CLONE_NEWNS)), \
    TRAP_AS(call, namespace, HAS(0, CLONE_NEWNET)), TRAP_AS(call, namespace, HAS(0, CLONE_NEWPID)), \
    TRAP_AS(call, namespace, HAS(0, CLONE_NEWIPC)), TRAP_AS(call, namespace, HAS(0, CLONE_NEWUTS)), \
    TRAP_AS(call, namespace, HAS(0, CLONE_NEWCGROUP))

#define IOCTL_FAMILY(type) TRAP(ioctl, BITS(1, 0xff00, (type) << 8))

#define INTERNET(family) \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_STREAM), IS(2, 0)), \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_STREAM), IS(2, IPPROTO_TCP)), \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_DGRAM), IS(2, 0)), \
    ONLY(socket, IS(0, family), BITS(1, 0xf, SOCK_DGRAM), IS(2, IPPROTO_UDP)), \
    REFUSE(socket, EPERM, IS(0, family), BITS(1, 0xf, SOCK_RAW)), \
    REFUSE(socket, EPROTONOSUPPORT, IS(0, family), BITS(1, 0xf, SOCK_STREAM), ABOVE(2, IPPROTO_TCP))

const Row table_rows[] = {
    OPEN(open, 1), OPEN(openat, 2), TRAP(creat), TRAP(flock, HAS(1, LOCK_NB)),
    TRAP(mkdir), TRAP(mkdirat), TRAP(mknod), TRAP(mknodat), TRAP(symlink), TRAP(symlinkat), TRAP(link), TRAP(linkat),
    TRAP(rename), TRAP(renameat), TRAP(renameat2), TRAP(unlink), TRAP(unlinkat), TRAP(rmdir),
    TRAP(truncate), TRAP(chmod), TRAP(fchmod), TRAP(fchmodat), TRAP(fchmodat2),
    TRAP(chown), TRAP(lchown), TRAP(fchown), TRAP(fchownat),
    TRAP(utime), TRAP(utimes), TRAP(futimesat), TRAP(utimensat),
    TRAP(setxattr), TRAP(lsetxattr), TRAP(fsetxattr), TRAP(removexattr), TRAP(lremovexattr), TRAP(fremovexattr),
    TRAP(execve), TRAP(execveat),

    /* File systems change a file through a read-only descriptor: generic and ext4, XFS, FAT, btrfs, f2fs, bcachefs. */
    IOCTL_FAMILY('f'), IOCTL_FAMILY('v'), IOCTL_FAMILY('X'), IOCTL_FAMILY('r'), IOCTL_FAMILY(0x94), IOCTL_FAMILY(0xf5),
    IOCTL_FAMILY(0xbc),
    TRAP(ioctl, IS(1, TIOCGPTPEER)),
    REFUSE(ioctl, EPERM, IS(1, TIOCSTI)),
    REFUSE(ioctl, EPERM, IS(1, TIOCLINUX)),

    INTERNET(AF_INET), INTERNET(AF_INET6),
    ONLY(socket, IS(0, AF_UNIX)),
    ONLY(socket, IS(0, AF_NETLINK), IS(2, NETLINK_ROUTE)),
    REFUSE(socket, EPROTONOSUPPORT, IS(0, AF_NETLINK), NONZERO(2)),
    REFUSE(socket, EAFNOSUPPORT, ABOVE(0, AF_NETLINK)),
    ONLY(socketpair, IS(0, AF_UNIX)),
    TRAP(connect), TRAP(bind), TRAP(listen),
    TRAP(recvfrom, NONZERO(4)), TRAP(recvmsg, UNMARKED),
    /* Fast open would connect in passing. The filter cannot see whether a message has an address. */
    TRAP(sendto, BITS(3, MSG_FASTOPEN, 0), NONZERO(4)), REFUSE(sendto, EOPNOTSUPP, HAS(3, MSG_FASTOPEN)),
    TRAP(sendmmsg, BITS(3, MSG_FASTOPEN, 0)), REFUSE(sendmmsg, EOPNOTSUPP, HAS(3, MSG_FASTOPEN)),
    TRAP(sendmsg, BITS(2, MSG_FASTOPEN, 0), UNMARKED), REFUSE(sendmsg, EOPNOTSUPP, HAS(2, MSG_FASTOPEN)),
    TRAP_IF(LACKS_SEND_FENCE, sendmsg, sendmsg, BITS(2, MSG_FASTOPEN, 0)),
    REFUSE(setsockopt, ENOPROTOOPT, IS(1, IPPROTO_TCP), IS(2, TCP_FASTOPEN_CONNECT)),
    /* A source route sends a packet to another host first. */
    REFUSE(setsockopt, EPERM, IS(1, IPPROTO_IP), IS(2, IP_OPTIONS), NONZERO(4)),
    REFUSE(setsockopt, EPERM, IS(1, IPPROTO_IPV6), IS(2, IPV6_RTHDR)),
    REFUSE(setsockopt, EPERM, IS(1, IPPROTO_IPV6), IS(2, IPV6_2292PKTOPTIONS)),

    /* These reach any process of the user. */
    TRAP_AS(prlimit64, process, NONZERO(0)),
    TRAP_AS(sched_setaffinity, process, NONZERO(0)), TRAP_AS(sched_setparam, process, NONZERO(0)),
    TRAP_AS(sched_setscheduler, process, NONZERO(0)), TRAP_AS(sched_setattr, process, NONZERO(0)),
    TRAP(setpriority, NONZERO(0)), TRAP(setpriority, NONZERO(1)), TRAP(ioprio_set),

    /* So do these, where Landlock cannot scope signals. */
    TRAP_IF(LACKS_SCOPES, kill, kill),
    TRAP_IF(LACKS_SCOPES, tkill, process), TRAP_IF(LACKS_SCOPES, tgkill, process),
    TRAP_IF(LACKS_SCOPES, rt_sigqueueinfo, process), TRAP_IF(LACKS_SCOPES, rt_tgsigqueueinfo, process),
    TRAP_IF(LACKS_SCOPES, fcntl, set_owner, IS(1, F_SETOWN)),
    REFUSE_IF(LACKS_SCOPES, fcntl, EPERM, IS(1, F_SETOWN_EX)),
    REFUSE_IF(LACKS_SCOPES, ioctl, EPERM, IS(1, FIOSETOWN)),
    REFUSE_IF(LACKS_SCOPES, ioctl, EPERM, IS(1, SIOCSPGRP)),
    REFUSE_IF(LACKS_SCOPES, pidfd_send_signal, ENOSYS),

    NAMESPACES(clone), NAMESPACES(unshare),
    REFUSE(setns, EPERM), REFUSE(mount, EPERM), REFUSE(umount2, EPERM), REFUSE(chroot, EPERM), REFUSE(pivot_root, EPERM),

    /* Once the broker is gone, a newer listener would take the traps. */
    REFUSE(seccomp, EBUSY, IS(0, SECCOMP_SET_MODE_FILTER), HAS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)),
    /* Success, with no effect: the broker could not read an undumpable caller's arguments. */
    REFUSE(prctl, 0, IS(0, PR_SET_DUMPABLE), IS(1, 0)),
    TRAP_AS(prctl, open_url, IS(0, OPENER_PRCTL)),
    {.action = ROW_END},
};
/* clang-format on */
