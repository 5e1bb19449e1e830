/*
 * Shows a request on the desktop: as a notification, and as a dialog after a click on that or where it cannot be
 * answered. Each is a process of its own: libnotify blocks, knows only one bus, and confuses notifications when their
 * server restarts, and GTK exits when its display does.
 */
#pragma once

#include "base/base.h"
#include "protocol/notifier.h"
#include "protocol/request.h"
#include "protocol/run_info.h"

typedef struct Popup Popup;
typedef void (*PopupFunc)(PopupResult result, void *data);

/* Whether the run names a desktop on which it can be asked about. */
bool popup_can_show(const RunInfo *run);

/*
 * Shows the request on the run's desktop, and copies what it keeps of both. `done` is called once, from the main loop;
 * the popup is gone by then.
 */
Popup *popup_show(const RunInfo *run, const Request *request, PopupFunc done, void *data);

/* Takes the popup off the screen. `done` is not called. */
void popup_close(Popup *popup);
