/* The window that puts one request to the user, and sends the answer. Closing it answers nothing. */
#pragma once

#include "protocol/request.h"

#include <gtk/gtk.h>

/* Copies the request. `parent` may be NULL. */
GtkWindow *dialog_open(const Request *request, GtkWindow *parent);

/* The ID of the request that such a window shows. */
const char *dialog_request_id(GtkWindow *window);
