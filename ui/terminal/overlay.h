/* Puts a prompt's lines on the run's screen, and afterwards brings back what they covered. */
#pragma once

#include "broker/tty/relay.h"

typedef struct {
    Relay *relay;
    ScreenUse use; /* by the run, when the overlay was opened */
    guint height;  /* of the lines that were drawn last */
} Overlay;

/* Borrows the terminal, until overlay_close(). */
void overlay_open(Overlay *overlay, Relay *relay);

/* Replaces the lines that were drawn before. */
void overlay_draw(Overlay *overlay, GStrv lines, guint rows);

void overlay_close(Overlay *overlay, guint rows);
