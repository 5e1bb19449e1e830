#include "secrets/lender/calls.h"

#include "secrets/lender/channel.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum { PROMPT_IS_UP_MS = 500 };

static bool take_reply(int channel, const char *type, Packet *reply, GError **error) {
    bool has_reply = channel_receive(channel, reply);
    if (has_reply && packet_is(reply, "", type))
        return true;
    if (!has_reply || !packet_is(reply, CHANNEL_REFUSAL, "(us)"))
        return refuse_with(error, HTTP_BAD_GATEWAY, "the run's broker did not answer");

    guint32 status;
    const char *reason;
    g_variant_get(reply->tuple, "(u&s)", &status, &reason);
    return refuse_with(error, (int)status, "%s", reason);
}

static bool call(int channel, const char *name, GVariant *arguments, const char *type, Packet *reply, GError **error) {
    if (!channel_send(channel, name, arguments, -1))
        return refuse_with(error, HTTP_BAD_GATEWAY, "the run's broker cannot be reached");
    return take_reply(channel, type, reply, error);
}

static int call_for_socket(int channel, const char *name, GError **error) {
    g_auto(Packet) reply = PACKET_INIT;
    if (!call(channel, name, NULL, "()", &reply, error))
        return -1;
    if (reply.fd < 0)
        (void)refuse_with(error, HTTP_BAD_GATEWAY, "the lender has too many connections");
    return fd_steal(&reply.fd);
}

static bool call_for_truth(int channel, const char *name, GVariant *arguments) {
    g_auto(Packet) reply = PACKET_INIT;
    gboolean is_true = FALSE;
    if (call(channel, name, arguments, "(b)", &reply, NULL))
        g_variant_get(reply.tuple, "(b)", &is_true);
    return is_true;
}

int broker_take_client(int channel) {
    return call_for_socket(channel, "Client", NULL);
}

int broker_dial(int channel, GError **error) {
    return call_for_socket(channel, "Dial", error);
}

bool broker_choose(int channel, const char *name, guint16 port) {
    return call_for_truth(channel, "Choose", g_variant_new("(sq)", name, port));
}

bool broker_knows(int channel, const char *stand_in) {
    return call_for_truth(channel, "Find", g_variant_new("(^ay)", stand_in));
}

bool broker_lend(int channel, int client, const char *stand_in, const Head *request, const Purpose *purpose, Loan *loan,
                 GError **error) {
    g_autofree char *path = g_utf8_make_valid(request->target, (gssize)strcspn(request->target, "?"));
    GVariant *arguments = g_variant_new("(^ayssbsb)", stand_in, request->method, path, purpose->changes, purpose->path,
                                        purpose->is_repository);
    if (!channel_send(channel, "Lend", arguments, -1))
        return refuse_with(error, HTTP_BAD_GATEWAY, "the run's broker cannot be reached");

    /* A client may close its sending half and still wait, so that counts only once a prompt must be up. */
    struct pollfd wanted[] = {{.fd = channel, .events = POLLIN}, {.fd = client, .events = POLLRDHUP}};
    if (poll(wanted, 1, PROMPT_IS_UP_MS) <= 0)
        TEMP_FAILURE_RETRY(poll(wanted, G_N_ELEMENTS(wanted), -1));
    if (!wanted[0].revents) {
        shutdown(channel, SHUT_RDWR);
        return refuse_with(error, HTTP_FORBIDDEN, "the client left before the user had answered");
    }

    g_auto(Packet) reply = PACKET_INIT;
    if (!take_reply(channel, "(ayay)", &reply, error))
        return false;

    g_variant_get(reply.tuple, "(^ay^ay)", &loan->user, &loan->value);
    return true;
}

void broker_forget(int channel, const char *stand_in) {
    g_auto(Packet) reply = PACKET_INIT;
    call(channel, "Forget", g_variant_new("(^ay)", stand_in), "()", &reply, NULL);
}

void broker_report_distrust(int channel) {
    g_auto(Packet) reply = PACKET_INIT;
    call(channel, "Distrusted", NULL, "()", &reply, NULL);
}
