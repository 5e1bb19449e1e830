/* The records of a run's journal. docs/undo.md gives the format. */
#pragma once

#include "undo/blob.h"

/* The values of these two enums are stored. */
typedef enum {
    RECORD_BEFORE = 'B',     /* what a call found at a path; it is written before the call acts */
    RECORD_AFTER = 'A',      /* what the call left there, or how a file was when the run had closed it */
    RECORD_CHECKPOINT = 'C', /* no call is under way at one */
} RecordType;

typedef enum {
    RECORD_IS_OPEN = 1 << 0,   /* the run goes on writing the file, and a later record says how it ends up */
    RECORD_IS_SHARED = 1 << 1, /* someone else has written the file meanwhile, or may have */
    RECORD_IS_HELD = 1 << 2,   /* the run has the file open, but is held still */
    RECORD_IS_MOVED = 1 << 3,  /* a directory has come here with all that it holds */
    RECORD_IS_CLOSED = 1 << 4, /* this is that later record */
} RecordFlags;

/* The path of a record that is about a file wherever it is, and goes by its identity. */
#define RECORD_NO_PATH ""

typedef struct {
    guint32 number; /* 0 is the run's start */
    gint64 time;    /* microseconds since the epoch */
    char *command;  /* what ran next, or NULL */
    char *label;    /* may be NULL */
} Checkpoint;

/* It owns none of its strings. */
typedef struct {
    RecordType type;

    RecordFlags flags;
    const char *path;
    State state;
    Blob blob;

    Checkpoint checkpoint;
} Record;

/* The record lasts only for the call. */
typedef void (*RecordFunc)(const Record *record, void *data);

/* Paths in `project` are stored relative to it, so that it can be moved. It may be NULL. */
void record_format(GString *text, const Record *record, const char *project);

/* A record is two strings. If they are whole and sound, this calls `func` and returns true. */
bool record_parse(const char *first, const char *second, const char *project, RecordFunc func, void *data);

/* Whether a path is absolute, and has no empty name, "." or "..". */
bool record_path_is_plain(const char *path);
