/* Looks at the first bytes of a connection, to tell whether it is HTTPS, and for which name. */
#pragma once

#include "base/base.h"

typedef enum { HELLO_INCOMPLETE, HELLO_HTTPS, HELLO_OTHER } Hello;

/* For HELLO_HTTPS, `*name` is the server's name in lower case, or NULL if the client gave none. */
Hello hello_read(const GString *input, char **name);
