/* A page of the settings window as plain data, which any thread may put together, and the widgets for it. */
#pragma once

#include "ui/gtk/widgets.h"

/* All text is plain and safe to show. What follows `title` may be NULL. */
typedef struct {
    const char *icon;
    const char *title;
    const char *subtitle;
    const char *remark; /* a warning, on a line of its own */
    const char *tint;   /* a style class for the icon */
    const char *button; /* its label */
    const char *action; /* of the window, which the button calls */
    const char *id;     /* the action's argument */
} Row;

typedef struct Sheet Sheet;

/* `empty` fills the page if no row is added. */
Sheet *sheet_new(const Row *empty);

/* One that says only what went wrong. */
Sheet *sheet_new_failure(const char *title, const GError *error);

/* For a sheet that is not shown after all. */
void sheet_free(Sheet *sheet);

/* Adds a row under a heading, which may be NULL. Rows of one heading must follow each other. */
void sheet_add(Sheet *sheet, const char *heading, const Row *row);

/*
 * Makes a short sheet the content of `view`, and takes it. Its widgets are made anew only if it differs from the last.
 * Scrolling and focus stay if `name` is the same. row_list.h shows a long one.
 */
void sheet_show(Sheet *sheet, const char *name, AdwBin *view);

/* For whatever shows a sheet */

/* Takes the sheet, and returns an array with an entry for each row. `*empty` becomes the entry of its empty page. */
GVariant *sheet_end(Sheet *sheet, GVariant **empty);

/* The result is floating. */
GVariant *sheet_entry_new(const char *heading, const Row *row);

/* Returns the heading. All strings stay the entry's. */
const char *sheet_entry_get(GVariant *entry, Row *row);

/* A box with the row's icon, its text and its button. */
GtkWidget *sheet_line_new(const Row *row);

GtkWidget *sheet_empty_page_new(const Row *row);
