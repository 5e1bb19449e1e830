/*
 * In a call's sixth argument, this asks the filter to let the kernel decide. It is no secret: the filter honours it
 * only where Landlock alone gives the policy's answer.
 */
#pragma once

#define ASKFIRST_MARK 0x61736b6669727374UL

/* The shim carries this when it expects to pause. It would repeat a call after EINTR, so Ctrl-C gives it ECANCELED. */
#define ASKFIRST_MAY_PAUSE (ASKFIRST_MARK + 1)

/* With that, an open's fifth argument may be this plus the caller's umask. */
#define ASKFIRST_HAS_UMASK 0x756d61736b000000UL
