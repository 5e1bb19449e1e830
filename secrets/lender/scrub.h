/* Takes lent values back out of a reply. Each gives way to a text of its own length, so no length changes. */
#pragma once

#include "base/base.h"

typedef struct Scrubber Scrubber;

Scrubber *scrubber_new(void);
void scrubber_free(Scrubber *scrubber);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scrubber, scrubber_free)

/* `real` has no control character. `stand_in` is cut or padded to its length. */
void scrubber_add(Scrubber *scrubber, const char *real, const char *stand_in);

void scrubber_apply(const Scrubber *scrubber, char *bytes, size_t size);

/* How many bytes at the end have to wait for those that follow, since a value might start among them. */
size_t scrubber_undecided(const Scrubber *scrubber, const char *bytes, size_t size);
