/* What two grants mean for each other. This is pure. */
#pragma once

#include "protocol/grant.h"
#include "protocol/opposition.h"

/* What becomes of a grant when another is made for the same agent, project, run, kind and target. */
typedef enum {
    OVERLAP_SAME,      /* The earlier grant says all that the later one does, and stands for it. */
    OVERLAP_REPLACES,  /* The later one lasts at least as long, and the earlier one is revoked. */
    OVERLAP_REDUNDANT, /* Both stay. The later one has the same verdict and ends first, so it adds nothing. */
    OVERLAP_OPPOSED,   /* Both stay. The deny decides while both hold, and the earlier one after that. */
} Overlap;

Overlap overlap_of(const Grant *later, const Grant *earlier);
