/* The lines that a run changed. They come from diff(1), for each regular file outside a git directory. */
#pragma once

#include "undo/review.h"
#include "undo/versions.h"

bool diff_print_review(const Changes *changes, const Review *review, GError **error);

typedef struct {
    bool are_known; /* false for what is no text file, and for content that is not to be had */
    guint added;
    guint removed;
} LineCounts;

bool diff_count_lines(const Changes *changes, Versions *versions, const Change *change, LineCounts *counts,
                      GError **error);
