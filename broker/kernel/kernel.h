/* What this kernel provides, found by probing; and the constants that older headers lack. */
#pragma once

#include "base/base.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/pidfd.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL
#endif

#ifndef EFTYPE
#define EFTYPE 134
#endif

#define LISTENER_FLAGS (SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)

/* The Landlock ABI that first has each of these. */
enum {
    ABI_MINIMUM = 2,
    ABI_TRUNCATE = 3,
    ABI_TCP = 4,
    ABI_IOCTL = 5,
    ABI_SCOPES = 6,
    ABI_UNIX = 9,
    ABI_UDP = 10,
};

/* The Landlock ABI to use, or 0. ASKFIRST_LANDLOCK_ABI can lower it, to try what an older kernel would do. */
int kernel_landlock_abi(void);

/* Whether openat2() can refuse all but regular files. A lowered ABI does without, as older kernels must. */
bool kernel_opens_regular(void);

/* Whether this process is itself confined by askfirst. */
bool kernel_is_inside_run(void);

/* The kernel gives a process one seccomp listener, and says so only when a second one is installed. */
#define KERNEL_HAS_LISTENER                                                                                            \
    "another program's seccomp listener already watches this process (an outer sandbox, or WSL2 with mirrored "        \
    "networking); start askfirst outside it, or set networkingMode=nat"

/* Something without which no run starts. A failed probe's message names the cause and the cure. */
typedef struct {
    const char *name;
    bool (*probe)(GError **error);
} Requirement;

/* Ends with a NULL name. */
extern const Requirement kernel_requirements[];
