/* A notifier or a dialog exits with this plus a PopupResult, so that no crash or 0 reads as an allow. */
#pragma once

typedef enum {
    POPUP_ALLOW,    /* for this run */
    POPUP_REMEMBER, /* allow, for the project */
    POPUP_DENY,
    POPUP_DISMISSED,   /* it was shown, and went away unanswered */
    POPUP_UNAVAILABLE, /* it could not be shown */

    /* These lead to the dialog, and never reach a PopupFunc. */
    POPUP_CLICKED,
    POPUP_WANTS_DIALOG, /* the server has no actions */
} PopupResult;

enum { NOTIFIER_EXIT_BASE = 80 };
