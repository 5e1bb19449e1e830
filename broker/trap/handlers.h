/* The handlers that filter/table.c names. Each returns the call's result, a negative errno, or a CALL_* outcome. */
#pragma once

#include "broker/trap/filter.h"

typedef long HandlerFunction(Call *call);

/* open.c */
HandlerFunction handle_open, handle_openat, handle_creat, handle_flock;

/* entry.c */
HandlerFunction handle_mkdir, handle_mkdirat, handle_mknod, handle_mknodat, handle_symlink, handle_symlinkat,
    handle_unlink, handle_unlinkat, handle_rmdir;

/* move.c */
HandlerFunction handle_link, handle_linkat, handle_rename, handle_renameat, handle_renameat2;

/* attribute.c */
HandlerFunction handle_truncate, handle_chmod, handle_fchmod, handle_fchmodat, handle_fchmodat2, handle_chown,
    handle_lchown, handle_fchown, handle_fchownat, handle_utime, handle_utimes, handle_futimesat, handle_utimensat,
    handle_setxattr, handle_lsetxattr, handle_fsetxattr, handle_removexattr, handle_lremovexattr, handle_fremovexattr,
    handle_ioctl;

/* exec.c */
HandlerFunction handle_execve, handle_execveat;

/* process.c */
HandlerFunction handle_process, handle_setpriority, handle_ioprio_set, handle_kill, handle_set_owner, handle_namespace;

/* socket.c, send.c and receive.c */
HandlerFunction handle_connect, handle_bind, handle_listen, handle_sendto, handle_sendmsg, handle_sendmmsg,
    handle_recvfrom, handle_recvmsg;

/* browser.c */
HandlerFunction handle_open_url;
