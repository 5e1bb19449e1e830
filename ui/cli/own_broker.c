#include "ui/cli/own_broker.h"

#include "broker/inside/channel.h"
#include "protocol/wire.h"

#include <string.h>
#include <sys/prctl.h>

bool own_broker_exists(void) {
    if (prctl(INSIDE_PRCTL, NULL, NULL, NULL, NULL) != 0)
        return false;

    /* A container's seccomp filter may feign success for calls that it does not know. Only a broker reads the name. */
    return prctl(INSIDE_PRCTL, "no such method", NULL, NULL, NULL) < 0;
}

static bool read_frame(int fd, Frame *frame) {
    g_autoptr(GByteArray) received = g_byte_array_new();
    while (!wire_take(received, false, frame))
        if (!wire_receive(fd, received))
            return false;
    return true;
}

static bool receive_reply(int fd, GVariant **records, GError **error) {
    g_auto(Frame) frame = {0};
    if (!read_frame(fd, &frame))
        return fail(error, "this run's reply was cut short");

    if (g_variant_is_of_type(frame.tuple, G_VARIANT_TYPE("(ay)"))) {
        const char *message;
        g_variant_get(frame.tuple, "(^&ay)", &message);
        return fail(error, "%s", message);
    }
    if (!g_variant_is_of_type(frame.tuple, G_VARIANT_TYPE("(aa{sv})")))
        return fail(error, "this run was started by another release of askfirst; start it again");

    *records = g_variant_get_child_value(frame.tuple, 0);
    return true;
}

GVariant *own_broker_call(const char *method, const char *const *operands, GError **error) {
    const char *texts[INSIDE_MAX_OPERANDS] = {0};
    for (size_t i = 0; i < INSIDE_MAX_OPERANDS && operands[i]; i++) {
        if (strlen(operands[i]) >= INSIDE_OPERAND_SIZE) {
            (void)fail(error, "an argument is longer than %d bytes", INSIDE_OPERAND_SIZE - 1);
            return NULL;
        }
        texts[i] = operands[i];
    }

    AUTO_FD int fd = prctl(INSIDE_PRCTL, method, texts[0], texts[1], texts[2]);
    if (fd < 0) {
        (void)fail_errno(error, "this run does not answer to %s", method);
        return NULL;
    }

    GVariant *records = NULL;
    return receive_reply(fd, &records, error) ? records : NULL;
}
