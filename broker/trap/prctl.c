#include "broker/trap/prctl.h"

#include "broker/inside/channel.h"
#include "broker/opener/request.h"

Result handle_prctl(const Prctls *prctls, Call *call) {
    switch ((int)call->args[0]) {
    case OPENER_PRCTL:
        return handle_open_url(&prctls->browser, call);
    case INSIDE_PRCTL:
        return handle_inside(&prctls->inside, call);
    default:
        return result_of(-EINVAL);
    }
}
