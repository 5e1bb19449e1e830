/* What the shim tells the filter and the broker, in arguments that a system call does not use. */
#pragma once

/*
 * In a call's sixth argument, this mark asks the filter to let the kernel decide. It is no secret: the filter honours
 * it only where Landlock alone gives the policy's answer.
 */
#define ASKFIRST_MARK 0x61736b6669727374UL

/*
 * In the same place, this says that the shim expects the call to pause. The shim would repeat a call after EINTR, so
 * the broker answers Ctrl-C with ECANCELED instead.
 */
#define ASKFIRST_MAY_PAUSE (ASKFIRST_MARK + 1)

/* With ASKFIRST_MAY_PAUSE, an open's fifth argument may be this plus the caller's umask. */
#define ASKFIRST_HAS_UMASK 0x756d61736b000000UL
