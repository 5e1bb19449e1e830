#include "broker/inside/inside_parts.h"

#include "broker/inside/channel.h"

#include <sys/mman.h>

typedef struct {
    const char *name;
    guint operands;
    Method *method;
} Row;

/* This is all that a run may ask of askfirst. */
static const Row rows[] = {
    {"status", 0, method_status},
    {"why", 2, method_why},               /* KIND TARGET */
    {"request", 3, method_request},       /* KIND TARGET REASON */
    {"checkpoint", 1, method_checkpoint}, /* LABEL */
};

static void exchange_clear(Exchange *exchange) {
    g_strfreev(exchange->operands);
    g_variant_builder_clear(&exchange->records);
    g_clear_error(&exchange->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exchange, exchange_clear)

static const Row *find_row(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_str_equal(rows[i].name, name))
            return &rows[i];
    return NULL;
}

static int read_operands(const Call *call, guint count, GStrv *operands) {
    g_assert(count <= INSIDE_MAX_OPERANDS);
    *operands = g_new0(char *, count + 1);

    for (guint i = 0; i < count; i++) {
        char text[INSIDE_OPERAND_SIZE];
        int r = call_read_string(call, call->args[2 + i], text, sizeof text);
        if (r < 0)
            return r;
        (*operands)[i] = g_strdup(text);
    }
    return 0;
}

static GBytes *encode_reply(Exchange *exchange) {
    if (exchange->error)
        return wire_encode(0, WIRE_ERROR, g_variant_new("(^ay)", exchange->error->message));
    return wire_encode(0, "", g_variant_new("(aa{sv})", &exchange->records));
}

static Result send_reply(Exchange *exchange) {
    AUTO_FD int fd = memfd_create("askfirst-reply", MFD_CLOEXEC);
    if (fd < 0)
        return result_of(-errno);

    g_autoptr(GBytes) frame = encode_reply(exchange);
    gsize size;
    const void *bytes = g_bytes_get_data(frame, &size);
    if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
        return result_of(-ENOMEM);
    return call_return_fd(exchange->call, fd_steal(&fd), O_CLOEXEC);
}

Result handle_inside(const Inside *inside, Call *call) {
    if (!call->args[1])
        return result_of(0);

    char name[NAME_MAX];
    int r = call_read_string(call, call->args[1], name, sizeof name);
    if (r < 0)
        return result_of(r);

    const Row *row = find_row(name);
    if (!row)
        return result_of(-EOPNOTSUPP);

    g_auto(Exchange) exchange = {.inside = inside, .call = call};
    g_variant_builder_init(&exchange.records, G_VARIANT_TYPE("aa{sv}"));
    r = read_operands(call, row->operands, &exchange.operands);
    if (r < 0)
        return result_of(r);
    if (!call_is_live(call))
        return result_of(-ESRCH);

    Result result = row->method(&exchange);
    return result_succeeded(result) ? send_reply(&exchange) : result;
}
