/* Finds the path that was probably meant by one that does not exist. */
#pragma once

#include "base/base.h"

/* Serves many searches: it lists each folder once, and bounds the work of all of them together. */
typedef struct NearMatcher NearMatcher;

NearMatcher *near_matcher_new(void);
void near_matcher_free(NearMatcher *matcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NearMatcher, near_matcher_free)

/* The absolute `path` as far as its first name that does not exist. */
char *near_match_first_missing(const char *path);

/* `path` with the name at the end of `missing`, from the function above, changed to a similar one there; or NULL. */
char *near_match_find(NearMatcher *matcher, const char *path, const char *missing);
