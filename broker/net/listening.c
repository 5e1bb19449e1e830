#include "broker/net/listening.h"

#include "broker/net/loopback_only.h"
#include "broker/report/notices.h"
#include "protocol/wording/words.h"

static bool may_listen(const Network *network, Call *call, const Listening *listening, const char *target) {
    Facts facts = {
        .address = &listening->address,
        .port = listening->port,
        .may_be_client = listening->may_be_client,
        .is_unattended = listening->is_unattended,
    };
    Inquiry inquiry = {.capability = {ACTION_LISTEN, target}, .facts = facts};
    return access_inquire(network->access, call, &inquiry);
}

Result listening_judge(const Network *network, Call *call, const Socket *socket, Listening *listening) {
    g_autofree char *local = net_listen_locally(listening->port);
    if (may_listen(network, call, listening, net_listen_port(local)))
        return result_of(0);

    /* A program that names an outer address or device would be reached by nobody on loopback. */
    if (!address_is_wildcard(&listening->address) || !loopback_only_is_possible(socket))
        return result_refused();

    refusal_clear(&call->pass.refusal);
    if (!may_listen(network, call, listening, local))
        return result_refused();

    listening->is_local = true;
    return result_of(loopback_only_apply(socket));
}

void listening_say_unattended(const Asker *asker, guint16 port) {
    g_autofree char *target = g_strdup_printf("%u", port);
    g_autofree char *command = words_grant_command(asker->agent, asker->subject->project, KIND_LISTEN, target);
    notice_once("port %u is open to this computer only, since nobody can be asked; to open it to the network: %s", port,
                command);
}

static bool asks_for_local_port(const Refusal *refusal) {
    if (!refusal->target || refusal->outcome.verdict != VERDICT_ASK)
        return false;
    return net_listen_is_local(refusal->target);
}

/* The dispatcher would deny a call that nobody can be asked about, where the judge may have a better answer. */
Result listening_prepare(const Network *network, Call *call, const Socket *socket, Listening *listening) {
    Result judged = listening_judge(network, call, socket, listening);
    if (judged.type != RESULT_REFUSED || !asks_for_local_port(&call->pass.refusal))
        return judged;

    AskResult result;
    int r = asker_ask(network->asker, call, &result);
    if (r < 0)
        return result_of(r);
    if (result == ASK_CHANGED)
        return result_again();
    if (!ask_result_is_unattended(result)) {
        asker_count_unanswered(network->asker, call, result);
        return result_of(-EACCES);
    }

    listening->is_unattended = true;
    refusal_clear(&call->pass.refusal);
    judged = listening_judge(network, call, socket, listening);
    if (result_succeeded(judged) && listening->is_local)
        listening_say_unattended(network->asker, listening->port);
    return judged;
}
