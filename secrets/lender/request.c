/* A request's way from the client to the host. */
#include "secrets/lender/conversation_parts.h"

#include <string.h>

#define CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"

enum { MAX_SLOTS = 8 };

static bool refuse_as_malformed(GError **error, const GError *cause) {
    return refuse_with(error, HTTP_BAD_REQUEST, "the request was refused: %s", cause->message);
}

/* A server that many hosts share would route the request by these, whatever name its certificate was verified for. */
static bool check_destination(const ConversationPlan *plan, const Head *request, GError **error) {
    if (request->target[0] != '/' || g_str_equal(request->method, "CONNECT"))
        return fail(error, "its target is not a path");

    const char *field = head_value(request, "Host");
    if (!field)
        return fail(error, "it does not have exactly one Host");

    guint16 port = 0;
    g_autofree char *name = http_parse_authority(field, &port);
    if (g_strcmp0(name, plan->name) != 0 || (port != 0 && port != plan->port))
        return fail(error, "its Host is not %s, port %u, to which the connection was made", plan->name, plan->port);
    return true;
}

static bool take_head(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    /* Some clients send a line's end after a body. */
    GString *input = plan->client->input;
    if (g_str_has_prefix(input->str, "\r\n"))
        g_string_erase(input, 0, strlen("\r\n"));

    g_autoptr(GError) cause = NULL;
    Head *request = &exchange->request;
    gssize size = head_parse_request(input, request, &cause);
    if (size == 0)
        return true;
    if (size < 0 || !check_destination(plan, request, &cause))
        return refuse_as_malformed(error, cause);
    if (!body_of_request(request, &exchange->request_body, &cause))
        return refuse_as_malformed(error, cause);

    g_string_erase(input, 0, size);
    exchange->slots = credentials_find(request, plan->calls->is_stand_in, plan->data);
    exchange->request_stage = STAGE_HELD;
    return true;
}

/* Lending */

static bool body_is_inspected(const Exchange *exchange) {
    const Body *body = &exchange->request_body;
    if (body->framing != FRAMING_LENGTH || body->left > MAX_INSPECTED_BODY)
        return false;
    return purpose_depends_on_body(&exchange->request);
}

/* Whether enough of the body has come to judge the request: all of one that is inspected, or the start of chunks. */
static bool can_be_judged(const ConversationPlan *plan, Exchange *exchange) {
    const GString *input = plan->client->input;
    bool waits_for_leave = head_lists(&exchange->request, "Expect", "100-continue");
    if (exchange->request_body.framing == FRAMING_CHUNKS)
        return waits_for_leave || input->len > 0;
    if (!body_is_inspected(exchange))
        return true;

    if (waits_for_leave) {
        head_remove(&exchange->request, "Expect");
        g_string_append(plan->client->output, CONTINUE);

        /* The fields have moved. */
        g_array_unref(exchange->slots);
        exchange->slots = credentials_find(&exchange->request, plan->calls->is_stand_in, plan->data);
    }
    return input->len >= exchange->request_body.left;
}

static bool find_purpose(const ConversationPlan *plan, const Exchange *exchange, Purpose *purpose, GError **error) {
    if (exchange->slots->len > MAX_SLOTS)
        return fail(error, "it has more than %d credentials", MAX_SLOTS);

    Body ahead = exchange->request_body;
    g_autoptr(GString) content = g_string_new("");
    if (body_read(&ahead, plan->client->input, content, error) < 0)
        return false;
    return purpose_of(&exchange->request, body_is_inspected(exchange) ? content : NULL, purpose, error);
}

static void loan_clear(Loan *loan) {
    if (loan->value)
        explicit_bzero(loan->value, strlen(loan->value));
    g_free(loan->value);
    g_free(loan->user);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loan, loan_clear)

static bool fill_slot(const ConversationPlan *plan, Exchange *exchange, const Slot *slot, const Purpose *purpose,
                      GError **error) {
    g_auto(Loan) loan = {0};
    if (!plan->calls->borrow(plan->data, slot->stand_in, &exchange->request, purpose, &loan, error))
        return false;
    if (!credential_fill(&exchange->request, slot, loan.user, loan.value, exchange->scrubber))
        return refuse_with(error, HTTP_BAD_GATEWAY,
                           "the secret has a line break or another control character, so no header can carry it");
    return true;
}

/* A value that the host repeats has to come whole and in plain text, or it would not be found. */
static void ask_for_plain_reply(Head *request) {
    head_set(request, "Accept-Encoding", "identity");
    head_remove(request, "TE");
    head_remove(request, "Range");
    head_remove(request, "Request-Range");
    head_remove(request, "If-Range");
}

static bool lend(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    if (head_count(&exchange->request, "Upgrade") > 0)
        return refuse_with(error, HTTP_UPGRADE_REQUIRED,
                           "a secret is lent only to plain HTTP requests, and not to a WebSocket or another upgrade");

    g_autoptr(GError) cause = NULL;
    g_auto(Purpose) purpose = {0};
    if (!find_purpose(plan, exchange, &purpose, &cause))
        return refuse_as_malformed(error, cause);

    /* The user is not asked about a request that would fail anyway. */
    if (!plan->calls->reach_host(plan->data, error))
        return false;

    exchange->scrubber = scrubber_new();
    for (guint i = 0; i < exchange->slots->len; i++)
        if (!fill_slot(plan, exchange, &g_array_index(exchange->slots, Slot, i), &purpose, error))
            return false;

    ask_for_plain_reply(&exchange->request);
    return true;
}

/* Passing on */

static bool pass_head(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    bool has_stand_in = exchange->slots->len > 0;
    if (has_stand_in && !can_be_judged(plan, exchange))
        return true;
    if (has_stand_in && !lend(plan, exchange, error))
        return false;

    /* A host does not keep an idle connection for as long as a prompt may take. */
    if (!plan->calls->reach_host(plan->data, error))
        return false;

    head_write(&exchange->request, plan->host->output);
    exchange->request_stage = STAGE_BODY;
    return true;
}

static bool pass_body(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    Body *body = &exchange->request_body;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) content = g_string_new("");
    gssize size = body_read(body, plan->client->input, content, &cause);
    if (size < 0)
        return refuse_as_malformed(error, cause);

    g_string_erase(plan->client->input, 0, size);
    body_write(body, content->str, content->len, plan->host->output);
    if (body->state == BODY_DONE) {
        body_write_end(body, plan->host->output);
        exchange->request_stage = STAGE_DONE;
    }
    return true;
}

bool request_advance(const ConversationPlan *plan, Exchange *exchange, GError **error) {
    if (exchange->request_stage == STAGE_HEAD && !take_head(plan, exchange, error))
        return false;
    if (exchange->request_stage == STAGE_HELD && !pass_head(plan, exchange, error))
        return false;
    if (exchange->request_stage == STAGE_BODY && !pass_body(plan, exchange, error))
        return false;
    return true;
}
