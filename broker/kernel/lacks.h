/* What a run's floor cannot do, so that the filter has to make up for it. A set of these selects the run's filter. */
#pragma once

enum {
    LACKS_READ_FENCE = 1, /* the run is sealed */
    LACKS_TRUNCATE = 2,
    LACKS_SCOPES = 4,
    LACKS_SEND_FENCE = 8,
    LACKS_LIST_FENCE = 16,    /* it is sealed for a rule, which unlike a secret can close a directory */
    LACKS_SINGLE_DOMAIN = 32, /* each of the agent's commands has a Landlock domain of its own */
    LACKS_COMBINATIONS = 64,
};
