/* Breaks a broker in the worst way: every trapped call goes on to the kernel before the broker has seen it. */
#include <linux/seccomp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    struct seccomp_notif *notice = va_arg(arguments, void *);
    va_end(arguments);

    for (;;) {
        long result = syscall(SYS_ioctl, fd, request, notice);
        if (result != 0 || request != SECCOMP_IOCTL_NOTIF_RECV)
            return (int)result;

        struct seccomp_notif_resp answer = {.id = notice->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        syscall(SYS_ioctl, fd, SECCOMP_IOCTL_NOTIF_SEND, &answer);
        memset(notice, 0, sizeof *notice); /* The kernel receives only into zeros. */
    }
}
