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

/* The notifier's options. This one makes it offer the dialog in place of the buttons that allow. */
#define NOTIFIER_NO_ALLOW "--no-allow"

/* This makes it offer the dialog too, beside one button that keeps a port to this computer. */
#define NOTIFIER_LOCAL_PORT "--local-port"

/* This makes its buttons allow only the masked view of a secret file. */
#define NOTIFIER_MASKED "--masked"

/* The label of the button that allows follows this, in the same argument. */
#define NOTIFIER_ALLOW_LABEL "--allow-label="

/* Likewise, the line that says how to answer without a button. */
#define NOTIFIER_COMMAND "--command="
