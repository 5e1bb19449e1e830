/* What a person would call a change. */
#pragma once

#include "undo/changes.h"

typedef enum {
    CHANGE_NONE, /* nothing happened, or another change says it: a rename is told at its new path */
    CHANGE_CREATED,
    CHANGE_CHANGED,
    CHANGE_RENAMED,
    CHANGE_DELETED,
} ChangeKind;

ChangeKind change_kind(const Changes *changes, const Change *change);

/* "created"; NULL for CHANGE_NONE. */
const char *change_kind_name(ChangeKind kind);
