/* A reply's way from the host to the client. No message here quotes the reply, which may hold a secret. */
#include "secrets/lender/conversation_parts.h"

enum { HTTP_SWITCHING = 101, HTTP_OK = 200, HTTP_UNAUTHORIZED = 401 };

static bool refuse_reply(const ConversationPlan *plan, GError **error, const char *cause) {
    return refuse_with(error, HTTP_BAD_GATEWAY, "the reply from %s was refused: %s", plan->name, cause);
}

static bool is_encoded(const Head *reply) {
    const char *coding = head_value(reply, "Content-Encoding");
    if (!coding)
        return head_count(reply, "Content-Encoding") > 0;
    return coding[0] && g_ascii_strcasecmp(coding, "identity") != 0;
}

static bool check_head(Exchange *exchange, const Head *reply, GError **error) {
    if (reply->status == HTTP_SWITCHING && head_count(&exchange->request, "Upgrade") == 0)
        return fail(error, "it switches protocols unasked");
    if (!body_of_reply(reply, exchange->request.method, &exchange->reply_body, error))
        return false;

    bool has_body = exchange->reply_body.state != BODY_DONE;
    if (exchange->scrubber && has_body && is_encoded(reply))
        return fail(error, "it is compressed although it was asked not to be, so it cannot be searched for the secret");
    return true;
}

static void write_head(const Exchange *exchange, const Head *reply, GString *output) {
    size_t start = output->len;
    head_write(reply, output);
    if (exchange->scrubber)
        scrubber_apply(exchange->scrubber, output->str + start, output->len - start);
}

static void report_rejection(const ConversationPlan *plan, const Exchange *exchange) {
    for (guint i = 0; i < exchange->slots->len; i++)
        plan->calls->report_rejected(plan->data, g_array_index(exchange->slots, Slot, i).stand_in);
}

/* Passes interim replies on, and then the head of the final one. */
static bool pass_heads(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    while (exchange->reply_stage == STAGE_HEAD) {
        g_autoptr(GError) cause = NULL;
        g_auto(Head) reply = {0};
        gssize size = head_parse_reply(plan->host->input, &reply, &cause);
        if (size == 0)
            return true;
        if (size < 0 || !check_head(exchange, &reply, &cause))
            return refuse_reply(plan, error, cause->message);

        g_string_erase(plan->host->input, 0, size);
        write_head(exchange, &reply, plan->client->output);
        if (reply.status == HTTP_UNAUTHORIZED)
            report_rejection(plan, exchange);

        exchange->is_upgraded = reply.status == HTTP_SWITCHING;
        exchange->is_last = head_lists(&reply, "Connection", "close");
        if (reply.status >= HTTP_OK || exchange->is_upgraded)
            exchange->reply_stage = STAGE_BODY;
    }
    return true;
}

static bool pass_body(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    Body *body = &exchange->reply_body;
    GString *content = exchange->undecided;
    g_autoptr(GError) cause = NULL;
    gssize size = body_read(body, plan->host->input, content, &cause);
    if (size < 0)
        return refuse_reply(plan, error, cause->message);
    g_string_erase(plan->host->input, 0, size);

    bool is_closed = body->framing == FRAMING_UNTIL_CLOSE && plan->host->has_ended;
    bool is_whole = body->state == BODY_DONE || is_closed;
    size_t ready = content->len;
    if (exchange->scrubber)
        scrubber_apply(exchange->scrubber, content->str, content->len);
    if (exchange->scrubber && !is_whole)
        ready -= scrubber_undecided(exchange->scrubber, content->str, content->len);

    body_write(body, content->str, ready, plan->client->output);
    g_string_erase(content, 0, (gssize)ready);
    if (is_whole) {
        body_write_end(body, plan->client->output);
        exchange->reply_stage = STAGE_DONE;
    }
    return true;
}

bool reply_advance(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    if (!pass_heads(plan, exchange, error))
        return false;
    return exchange->reply_stage != STAGE_BODY || pass_body(plan, exchange, error);
}
