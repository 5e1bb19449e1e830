/* The small parts that the windows share. No label here reads markup. */
#pragma once

#include "policy/rules/capability.h"

#include <adwaita.h>

#define APP_ID "org.askfirst.Settings"
#define APP_NAME "Agent Permissions"

void widgets_load_style(void);

/* Adds the style classes, which are separated by spaces, and returns the widget. */
GtkWidget *widget_styled(GtkWidget *widget, const char *classes);

/* A label that takes as many lines as it needs, and never widens its window. */
GtkWidget *label_wrapped(const char *text, const char *classes);

/* A label of one line, which keeps both ends of its text in view. */
GtkWidget *label_line(const char *text, const char *classes);

/* A tinted box with an icon and a sentence. It is hidden while the sentence is NULL. */
GtkWidget *notice_new(const char *text);
void notice_set(GtkWidget *notice, const char *text);

GtkWidget *boxed_list_new(void);

/* A view of `child` that scrolls up and down only. */
GtkWidget *scroller_new(GtkWidget *child);

/*
 * A box that shows one of its children at a time, at first the first. The list ends with NULL. This is no GtkStack,
 * since that lets a screen reader read its hidden pages too.
 */
GtkWidget *switcher_new(GtkWidget *const *children);
void switcher_show(GtkWidget *shown);

/* A line of controls above or below a list. */
GtkWidget *bar_new(void);

/* For each of these, `name` is what a screen reader says. */
GtkWidget *icon_button_new(const char *icon, const char *name);
GtkWidget *search_entry_new(const char *name);
GtkDropDown *drop_down_new(const char *name, const char *const *choices);

/* The key works while the focus is in the widget. This takes the action. */
void widget_add_key(GtkWidget *widget, const char *key, GtkShortcutAction *action);

const char *icon_for(Kind kind, const char *target);
