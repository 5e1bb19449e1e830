#include "broker/trap/continuing.h"

#include "broker/fs/files.h"

#include <sys/syscall.h>

static bool open_only_reads(int number, const uint64_t args[static 6]) {
    int flags = (int)(number == SYS_openat ? args[2] : args[1]);
    return (flags & O_ACCMODE) == O_RDONLY && !(flags & (O_CREAT | O_TRUNC));
}

bool continuing_holds(Continuing reason, int number, const uint64_t args[static 6], unsigned lacks) {
    switch (reason) {
    case CONTINUE_NEVER:
        return false;
    case CONTINUE_READ_IN_FLOOR:
        return !(lacks & LACKS_READ_FENCE) && open_only_reads(number, args);
    case CONTINUE_SEND_IS_FENCED:
        return !(lacks & LACKS_SEND_FENCE);
    case CONTINUE_HARMLESS_IOCTL:
        return ioctl_is_harmless((unsigned)args[1]);
    case CONTINUE_EXEC_IN_FLOOR:
    case CONTINUE_PROCESS_IN_REGISTER:
    case CONTINUE_IPC_ID_IN_REGISTER:
    case CONTINUE_NEEDS_NO_CAPABILITY:
        return true;
    }
    return false;
}
