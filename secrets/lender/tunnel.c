#include "secrets/lender/tunnel.h"

#include "secrets/lender/body.h"

#include <string.h>

#define START "CONNECT "

enum { STATUS_CLASS = 100, CLASS_SUCCESS = 2 };

void tunnel_clear(Tunnel *tunnel) {
    g_free(tunnel->name);
    if (tunnel->request)
        g_string_free(tunnel->request, TRUE);
    *tunnel = (Tunnel){0};
}

bool tunnel_read_request(Stream *client, Tunnel *tunnel) {
    const GString *input = client->side.input;
    g_auto(Head) request = {0};
    gssize size = 0;
    while (size == 0) {
        if (memcmp(input->str, START, MIN(input->len, strlen(START))) != 0)
            return false;

        size = head_parse_request(input, &request, NULL);
        if (size == 0 && !stream_await(client, STREAM_PATIENCE_MS))
            return false;
    }
    if (size < 0)
        return false;

    tunnel_clear(tunnel);
    tunnel->name = http_parse_authority(request.target, &tunnel->port);
    tunnel->request = g_string_new_len(input->str, size);
    return tunnel->name && tunnel->port != 0;
}

static void move_input(Stream *proxy, gssize size, GString *reply) {
    g_string_append_len(reply, proxy->side.input->str, size);
    g_string_erase(proxy->side.input, 0, size);
}

static TunnelResult read_refusal(Stream *proxy, const Head *head, GString *reply) {
    Body body;
    if (!body_of_reply(head, "CONNECT", &body, NULL) || body.framing == FRAMING_UNTIL_CLOSE)
        return TUNNEL_FAILED;

    for (;;) {
        g_autoptr(GString) ignored = g_string_new("");
        gssize size = body_read(&body, proxy->side.input, ignored, NULL);
        if (size < 0)
            return TUNNEL_FAILED;

        move_input(proxy, size, reply);
        if (body.state == BODY_DONE)
            return TUNNEL_REFUSED;
        if (reply->len > MAX_INSPECTED_BODY || !stream_await(proxy, STREAM_PATIENCE_MS))
            return TUNNEL_FAILED;
    }
}

TunnelResult tunnel_open(const Tunnel *tunnel, Stream *proxy, GString *reply) {
    g_string_append_len(proxy->side.output, tunnel->request->str, (gssize)tunnel->request->len);

    g_auto(Head) head = {0};
    gssize size = 0;
    while (size == 0 && stream_await(proxy, STREAM_PATIENCE_MS))
        size = head_parse_reply(proxy->side.input, &head, NULL);
    if (size <= 0)
        return TUNNEL_FAILED;

    move_input(proxy, size, reply);
    if (head.status / STATUS_CLASS == CLASS_SUCCESS)
        return TUNNEL_OPEN;
    return read_refusal(proxy, &head, reply);
}
