/* What a run sends to its agent socket, and the keys and payloads in that. */
#include "secrets/gpg/payload.h"
#include "secrets/ssh/message.h"
#include "secrets/ssh/public_key.h"
#include "tests/fuzz/fuzz.h"

static void check_key(SshBytes key) {
    g_autoptr(GBytes) plain = ssh_key_without_certificate(key);
    SshCertificate certificate;
    if (ssh_certificate_parse(key, &certificate))
        g_assert_false(ssh_certificate_parse(ssh_bytes_of(plain), &certificate));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    AgentRequest request = agent_request_parse((SshBytes){data, size});
    if (request.type == AGENT_REQUEST_OTHER)
        return 0;

    /* No part of a message that is understood goes unread. */
    g_assert_true(data[0] == AGENT_LIST || data[0] == AGENT_SIGN || data[0] == AGENT_EXTENSION);
    g_assert_cmpint(agent_request_parse((SshBytes){data, size - 1}).type, ==, AGENT_REQUEST_OTHER);

    if (request.type == AGENT_REQUEST_LOG_IN)
        g_assert_true(request.session.size > 0 && agent_login_fits_bind(&request, &request));
    check_key(request.host_key);

    if (gpg_payload_type(request.payload) != PAYLOAD_OTHER) {
        g_assert_true(request.payload.data[0] == 't' || request.payload.data[0] == 'o');
        g_assert_false(gpg_is_armored_signature(request.payload));
    }
    return 0;
}
