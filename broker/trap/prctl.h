/* The prctl options that askfirst's own programs use to reach the broker. */
#pragma once

#include "broker/inside/inside.h"
#include "broker/trap/browser.h"

typedef struct {
    Browser browser;
    Inside inside;
} Prctls;

Result handle_prctl(const Prctls *prctls, Call *call);
