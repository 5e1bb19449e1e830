/* prctl(OPENER_PRCTL, url) asks the broker to open a URL in the user's browser. The kernel knows no such option. */
#pragma once

enum { OPENER_PRCTL = 0x61736b66 };
