/* A run's changes as a person reads them: commits by their subjects, and one row for what is only bulk. */
#pragma once

#include "undo/commits.h"

typedef struct {
    ChangeKind kind;
    char *path;
    const Change *change; /* NULL in a row that stands for all the changes in a folder */
    guint count;          /* how many those are */
} ReviewRow;

typedef struct {
    GArray *rows;    /* of ReviewRow, sorted by path */
    GArray *commits; /* of Commit: the run's own */
} Review;

/* With `is_folded`, a git directory or a folder of dependencies is one row, or none if commits tell of it. */
Review *review_new(const Changes *changes, bool is_folded);
void review_free(Review *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Review, review_free)

/* The number of changes that a person would count. */
static inline guint review_count(const Review *review) {
    return review->rows->len + review->commits->len;
}
