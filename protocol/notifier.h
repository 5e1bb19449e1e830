/* What the daemon shares with the two programs that show a prompt for it: the notifier and the dialog. */
#pragma once

typedef enum {
    POPUP_ALLOW,    /* for this run */
    POPUP_REMEMBER, /* allow, for the project */
    POPUP_DENY,
    POPUP_DISMISSED,   /* the prompt was shown, and went away unanswered */
    POPUP_UNAVAILABLE, /* the prompt could not be shown */

    /* These lead to the dialog, and never reach a PopupFunc. */
    POPUP_CLICKED,
    POPUP_WANTS_DIALOG, /* the notification server has no actions */
} PopupResult;

/* Both programs exit with this plus a PopupResult, so that no crash or 0 reads as an allow. */
enum { NOTIFIER_EXIT_BASE = 80 };

/* As its last argument, this makes the notifier offer the dialog in place of the buttons that allow. */
#define NOTIFIER_NO_ALLOW "--no-allow"

/* In the same place, this makes it offer the dialog too, beside one button that allows: "This Computer Only". */
#define NOTIFIER_LOCAL_PORT "--local-port"

/* In the same place, this makes its buttons allow only the masked view of a secret file. */
#define NOTIFIER_MASKED "--masked"
