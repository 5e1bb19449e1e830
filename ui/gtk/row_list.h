/* Shows a sheet that may be long. Only the rows near the view have widgets, and rows can be searched and selected. */
#pragma once

#include "ui/gtk/sheet.h"

typedef struct RowList RowList;

typedef enum {
    ROW_LIST_ACTIVATES, /* Enter does what the row's button does. */
    ROW_LIST_SELECTS,   /* Any number of the rows that have an ID can be selected. */
} RowListMode;

/* `name` is for screen readers. The list lives as long as the process. */
RowList *row_list_new(const char *name, RowListMode mode);
GtkWidget *row_list_widget(const RowList *list);

/* Takes the sheet. The rows that stay keep their selection, the focus and their place in the view. */
void row_list_show(RowList *list, Sheet *sheet);

/* Empties the list, and shows that its rows are on their way. */
void row_list_show_loading(RowList *list);

/* An entry that narrows the list to the rows which hold all its words. */
GtkWidget *row_list_search_new(RowList *list, const char *name);

/* The IDs of the rows that the search leaves, and of those among them that are selected. */
GStrv row_list_shown_ids(const RowList *list);
GStrv row_list_selected_ids(const RowList *list);

/* It emits "selection-changed" and "items-changed". */
GtkSelectionModel *row_list_selection(const RowList *list);

/* Puts the focus on the row that Enter was last pressed on, or else on the first, now or as soon as there is one. */
void row_list_focus(RowList *list);
