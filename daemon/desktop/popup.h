/*
 * Shows a request on the desktop: as a notification, and as a dialog after a click on that or where it cannot be
 * answered. Each is a process of its own: libnotify blocks, knows only one bus, and confuses notifications when their
 * server restarts, and GTK exits when its display does.
 */
#pragma once

#include "base/base.h"
#include "protocol/notifier.h"

typedef struct Popup Popup;
typedef void (*PopupFunc)(PopupResult result, void *data);

/* Whether the a{sv} `run`, as it was registered, names a desktop. */
bool popup_is_possible(GVariant *run);

/* Shows the a{sv} `request` there. `done` is called once, from the main loop; the popup is gone by then. */
Popup *popup_open(GVariant *run, GVariant *request, PopupFunc done, void *data);

/* Takes it off the screen. `done` is not called. */
void popup_close(Popup *popup);
