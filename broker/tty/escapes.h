/* Follows a run's output just far enough to know what a prompt would be drawn over. */
#pragma once

#include "base/base.h"

typedef enum {
    ESCAPES_TEXT,
    ESCAPES_ESCAPE,  /* after ESC */
    ESCAPES_CONTROL, /* after ESC [ */
} EscapesState;

/* What has been read of a control sequence. */
typedef struct {
    bool is_private;   /* it has a '?' */
    bool names_screen; /* one of its parameters is a mode that switches screens */
    unsigned parameter;
} ControlSequence;

/* All zeros is the start of a line on the main screen. */
typedef struct {
    bool is_alternate; /* the alternate screen is showing */
    bool is_mid_line;  /* the cursor of the main screen stands after text on its line */
    EscapesState state;
    ControlSequence control;
} Escapes;

void escapes_feed(Escapes *escapes, const guint8 *bytes, size_t size);
