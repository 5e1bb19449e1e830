/* A notifier or a dialog exits with this plus a PopupResult, so that no crash or 0 reads as an allow. */
#pragma once

enum { NOTIFIER_EXIT_BASE = 80 };
