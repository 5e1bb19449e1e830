/* A page of the settings window as plain data. Its widgets are made anew only when that data changes. */
#pragma once

#include "ui/gtk/widgets.h"

/* All text is plain and safe to show. What follows `title` may be NULL. */
typedef struct {
    const char *icon;
    const char *title;
    const char *subtitle;
    const char *tint;   /* a style class for the icon */
    const char *button; /* its label */
    const char *action; /* of the window, which the button calls */
    const char *id;     /* the action's argument */
} Row;

typedef struct Sheet Sheet;

/* `empty` fills the page if no row is added. */
Sheet *sheet_new(const Row *empty);

/* Adds a row under a heading, which may be NULL. Rows of one heading must follow each other. */
void sheet_add(Sheet *sheet, const char *heading, const Row *row);

/* Makes the sheet the content of `view`, and takes it. Scrolling and focus stay if `name` is that of the last one. */
void sheet_show(Sheet *sheet, const char *name, AdwBin *view);
