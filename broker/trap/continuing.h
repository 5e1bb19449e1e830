/*
 * When a trapped call may be handed back to the kernel. The kernel then reads its arguments anew, so the reason has to
 * hold whatever the caller's memory and descriptors have become. Each row of table.c names one, and dispatch.c lets no
 * handler continue a call unless that reason holds.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CONTINUE_NEVER,

    /* The flags, which are in a register, only read; and the run is not sealed, so its floor opens only what may be. */
    CONTINUE_READ_IN_FLOOR,

    /* Landlock executes only what lies in the floor, which the run may read and so could start through the loader. */
    CONTINUE_EXEC_IN_FLOOR,

    /* This kernel's Landlock refuses every address that a message could name. */
    CONTINUE_SEND_IS_FENCED,

    /* The command, which is in a register, changes no file that the run could not write anyway. */
    CONTINUE_HARMLESS_IOCTL,

    /*
     * The call names its process in a register, and the handler has seen that this is one of the run's. Or it names a
     * group there, and this kernel's Landlock scopes signals.
     */
    CONTINUE_PROCESS_IN_REGISTER,

    /* The call names a System V object and its command in registers, and the handler has seen that it is the run's. */
    CONTINUE_IPC_ID_IN_REGISTER,

    /* The call only receives on, or locks, a descriptor that the run holds. It was trapped for another reason. */
    CONTINUE_NEEDS_NO_CAPABILITY,
} Continuing;

/* Whether the reason holds for this call. `lacks` is the run's set of LACKS_* values. */
bool continuing_holds(Continuing reason, int number, const uint64_t args[static 6], unsigned lacks);
