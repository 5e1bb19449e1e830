/*
 * How askfirst's commands reach the broker from inside its run, where the daemon's socket is out of reach:
 *
 *   prctl(INSIDE_PRCTL, name, first, second, third)
 *
 * The name is that of a row in inside.c, and the rest are its operands; all are strings. The kernel knows no such
 * option, so outside a run this gives EINVAL. Inside, it returns a descriptor from which to read the reply: one frame
 * of protocol/wire.h, which is "(aa{sv})" or an error. With NULL for the name it only returns 0.
 */
#pragma once

enum {
    INSIDE_PRCTL = 0x61736b69,
    INSIDE_MAX_OPERANDS = 3,
    INSIDE_OPERAND_SIZE = 4096, /* bytes, with the NUL */
};
