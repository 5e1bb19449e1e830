/* The question before something is taken away. Enter and Escape both decline it. */
#pragma once

#include <adwaita.h>

/* All text is plain and safe to show. */
typedef struct {
    const char *heading;
    const char *body;
    const char *listing; /* what it is about, in lines; or NULL */
    const char *decline; /* the label of the button that changes nothing */
    const char *accept;  /* NULL where there is nothing to accept */
} Confirmation;

/* Calls `accepted` with `data` if the user accepts. `data` is freed when the question has gone. */
void confirm(GtkWindow *window, const Confirmation *confirmation, void (*accepted)(gpointer data), gpointer data,
             GDestroyNotify free_data);
