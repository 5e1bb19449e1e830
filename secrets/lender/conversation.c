#include "secrets/lender/conversation_parts.h"

#include <string.h>

struct Conversation {
    ConversationPlan plan;
    Exchange exchange;
    bool has_had_exchange;
};

Side side_make(void) {
    return (Side){.input = g_string_new(""), .output = g_string_new("")};
}

void side_clear(Side *side) {
    g_string_free(side->input, TRUE);
    g_string_free(side->output, TRUE);
}

static Exchange exchange_make(void) {
    return (Exchange){.undecided = g_string_new("")};
}

static void exchange_clear(Exchange *exchange) {
    head_clear(&exchange->request);
    g_clear_pointer(&exchange->slots, g_array_unref);
    g_clear_pointer(&exchange->scrubber, scrubber_free);
    g_string_free(exchange->undecided, TRUE);
}

Conversation *conversation_new(const ConversationPlan *plan) {
    Conversation *conversation = g_new0(Conversation, 1);
    conversation->plan = *plan;
    conversation->exchange = exchange_make();
    return conversation;
}

void conversation_free(Conversation *conversation) {
    exchange_clear(&conversation->exchange);
    g_free(conversation);
}

static const char *status_name(int status) {
    switch (status) {
    case HTTP_BAD_REQUEST:
        return "Bad Request";
    case HTTP_FORBIDDEN:
        return "Forbidden";
    case HTTP_UPGRADE_REQUIRED:
        return "Upgrade Required";
    default:
        return "Bad Gateway";
    }
}

static Course refuse(Conversation *conversation, const GError *refusal) {
    const Exchange *exchange = &conversation->exchange;
    g_string_truncate(conversation->plan.host->output, 0);
    if (exchange->reply_stage != STAGE_HEAD)
        return COURSE_CUT;

    GString *output = conversation->plan.client->output;
    g_autofree char *text = g_strdup_printf("askfirst: %s\n", refusal->message);
    g_string_append_printf(output,
                           "HTTP/1.1 %d %s\r\n"
                           "Content-Type: text/plain; charset=utf-8\r\n"
                           "Content-Length: %zu\r\n"
                           "Connection: close\r\n\r\n",
                           refusal->code, status_name(refusal->code), strlen(text));
    if (g_strcmp0(exchange->request.method, "HEAD") != 0)
        g_string_append(output, text);
    return COURSE_ENDED;
}

/* While the host has been sent nothing of a request. Its closing is passed on, unless the client has begun one. */
static Course course_between_exchanges(const Conversation *conversation) {
    const Side *client = conversation->plan.client;
    const Side *host = conversation->plan.host;
    if (client->has_ended)
        return COURSE_ENDED;

    bool has_begun = client->input->len > 0 || conversation->exchange.request_stage == STAGE_HELD;
    bool host_has_left = host->has_ended || host->input->len > 0;
    if (conversation->has_had_exchange && host_has_left && !has_begun)
        return COURSE_ENDED;
    return COURSE_GOES_ON;
}

/* A client retries by itself where a connection that it has kept turns out to be closed. */
static Course course_after_hosts_end(Conversation *conversation) {
    const Exchange *exchange = &conversation->exchange;
    if (exchange->reply_stage == STAGE_DONE)
        return conversation->plan.host->was_cut ? COURSE_CUT : COURSE_ENDED;
    if (conversation->has_had_exchange)
        return COURSE_CUT;

    g_autoptr(GError) refusal =
        g_error_new(REFUSAL_ERROR, HTTP_BAD_GATEWAY, "%s closed the connection with no reply", conversation->plan.name);
    return refuse(conversation, refusal);
}

Course conversation_advance(Conversation *conversation) {
    const ConversationPlan *plan = &conversation->plan;
    Exchange *exchange = &conversation->exchange;
    for (;;) {
        g_autoptr(GError) refusal = NULL;
        if (!request_advance(plan, exchange, &refusal))
            return refuse(conversation, refusal);
        if (exchange->request_stage < STAGE_BODY)
            return course_between_exchanges(conversation);

        if (!reply_advance(plan, exchange, &refusal))
            return refuse(conversation, refusal);
        if (exchange->is_upgraded)
            return COURSE_UPGRADED;
        if (exchange->reply_stage == STAGE_DONE && exchange->is_last && !plan->host->was_cut)
            return COURSE_ENDED;
        if (plan->host->has_ended)
            return course_after_hosts_end(conversation);
        if (exchange->request_stage != STAGE_DONE)
            return plan->client->has_ended ? COURSE_CUT : COURSE_GOES_ON;
        if (exchange->reply_stage != STAGE_DONE)
            return COURSE_GOES_ON;

        exchange_clear(exchange);
        *exchange = exchange_make();
        conversation->has_had_exchange = true;
    }
}
