/* Finds the refs that git has moved from files of their own into a repository's packed-refs. */
#pragma once

#include "undo/opener.h"

typedef struct PackedRefs PackedRefs;

/* `opener` must outlive the result. */
PackedRefs *packed_refs_new(Opener *opener);
void packed_refs_free(PackedRefs *refs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackedRefs, packed_refs_free)

/* Whether the path is that of a ref's own file, and that ref is packed. */
bool packed_refs_contain(PackedRefs *refs, const char *path);
