/* The targets that a prompt may offer in place of the one that was asked for. */
#pragma once

#include "protocol/request.h"

/* From narrow to wide: the `path` that the call named, its folder, the `target`, and `wider`, which may be NULL. */
GStrv choices_list(Kind kind, const char *path, const char *target, const char *wider);

/* The same for a request, with the target of its quick answer among them. */
GStrv choices_of_request(const Request *request);

/* The choice that lies this many steps wider than the quick answer's. After the widest comes the narrowest. */
char *choices_step(const Request *request, guint steps);
