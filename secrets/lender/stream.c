#include "secrets/lender/stream.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum { READ_SIZE = 256 << 10, RECORD_SIZE = 16 << 10, MAX_UNPARSED = MAX_INSPECTED_BODY + MAX_HEAD_SIZE };

#define LINGER (2 * G_TIME_SPAN_SECOND)

Stream stream_make(int fd) {
    Stream stream = {.fd = fd, .side = side_make(), .received = g_string_new(""), .unsent = g_string_new("")};
    stream.is_at_end = fd < 0;
    stream.side.has_ended = fd < 0;
    return stream;
}

void stream_clear(Stream *stream) {
    g_clear_pointer(&stream->tls, gnutls_deinit);
    fd_clear(&stream->fd);
    side_clear(&stream->side);
    g_string_free(stream->received, TRUE);
    g_string_free(stream->unsent, TRUE);
}

/* Returns where that much more can be written. The caller then truncates the buffer to what it holds. */
static char *make_room(GString *buffer, size_t size) {
    size_t length = buffer->len;
    return g_string_set_size(buffer, length + size)->str + length;
}

/* The socket */

static void receive(Stream *stream, GString *buffer) {
    if (stream->is_at_end)
        return;

    size_t length = buffer->len;
    ssize_t size = read(stream->fd, make_room(buffer, READ_SIZE), READ_SIZE);
    stream->is_at_end = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    g_string_truncate(buffer, length + MAX(size, 0));
}

static void flush(Stream *stream) {
    GString *unsent = stream->unsent;
    if (unsent->len > 0) {
        ssize_t size = write(stream->fd, unsent->str, unsent->len);
        if (size < 0 && errno != EAGAIN && errno != EINTR)
            stream->is_broken = true;
        g_string_erase(unsent, 0, stream->is_broken ? -1 : MAX(size, 0));
    }

    if (stream->is_closing && unsent->len == 0 && !stream->is_shut) {
        shutdown(stream->fd, SHUT_WR);
        stream->is_shut = true;
    }
}

static struct pollfd interest(const Stream *stream, bool wants_input) {
    short events = 0;
    if (wants_input && !stream->is_at_end)
        events |= POLLIN;
    if (stream->unsent->len > 0)
        events |= POLLOUT;
    return (struct pollfd){.fd = events ? stream->fd : -1, .events = events};
}

static bool wait_for(const Stream *stream, bool wants_input, int timeout_ms) {
    struct pollfd wanted = interest(stream, wants_input);
    return wanted.events && TEMP_FAILURE_RETRY(poll(&wanted, 1, timeout_ms)) > 0;
}

/* TLS works on the buffers, so that many records take one system call. */

static ssize_t pull(gnutls_transport_ptr_t data, void *bytes, size_t size) {
    Stream *stream = data;
    size_t count = MIN(size, stream->received->len - stream->decrypted);
    if (count == 0 && !stream->is_at_end) {
        gnutls_transport_set_errno(stream->tls, EAGAIN);
        return -1;
    }

    memcpy(bytes, stream->received->str + stream->decrypted, count);
    stream->decrypted += count;
    return (ssize_t)count;
}

static ssize_t push(gnutls_transport_ptr_t data, const void *bytes, size_t size) {
    Stream *stream = data;
    g_string_append_len(stream->unsent, bytes, (gssize)size);
    return (ssize_t)size;
}

static bool has_undecrypted(const Stream *stream) {
    return stream->decrypted < stream->received->len;
}

static void receive_records(Stream *stream) {
    g_string_erase(stream->received, 0, (gssize)stream->decrypted);
    stream->decrypted = 0;
    receive(stream, stream->received);
}

int stream_start_tls(Stream *stream, gnutls_session_t tls) {
    stream_write(stream);
    g_string_append_len(stream->received, stream->side.input->str, (gssize)stream->side.input->len);
    g_string_truncate(stream->side.input, 0);

    stream->tls = tls;
    gnutls_transport_set_ptr(tls, stream);
    gnutls_transport_set_pull_function(tls, pull);
    gnutls_transport_set_push_function(tls, push);
    gnutls_handshake_set_timeout(tls, 0);

    for (;;) {
        int result = gnutls_handshake(tls);
        flush(stream);
        if (result == GNUTLS_E_SUCCESS || gnutls_error_is_fatal(result))
            return result;
        if (has_undecrypted(stream) || stream->is_at_end)
            continue;

        if (!wait_for(stream, true, STREAM_PATIENCE_MS))
            return GNUTLS_E_TIMEDOUT;
        receive_records(stream);
    }
}

static void decrypt_input(Stream *stream) {
    Side *side = &stream->side;
    while (!side->has_ended) {
        size_t length = side->input->len;
        ssize_t size = gnutls_record_recv(stream->tls, make_room(side->input, RECORD_SIZE), RECORD_SIZE);
        g_string_truncate(side->input, length + MAX(size, 0));
        if (size == GNUTLS_E_AGAIN && !has_undecrypted(stream) && !stream->is_at_end)
            return;

        /* A second handshake could bring another certificate. */
        side->was_cut = size < 0 && (gnutls_error_is_fatal((int)size) || size == GNUTLS_E_REHANDSHAKE);
        side->has_ended = size == 0 || side->was_cut;
    }
}

static void encrypt_output(Stream *stream) {
    const GString *output = stream->side.output;
    size_t done = 0;
    while (done < output->len && !stream->is_broken) {
        ssize_t size = gnutls_record_send(stream->tls, output->str + done, output->len - done);
        if (size >= 0)
            done += size;
        else if (size != GNUTLS_E_AGAIN)
            stream->is_broken = true;
    }
}

/* Plain text */

void stream_read(Stream *stream) {
    if (stream->tls) {
        receive_records(stream);
        decrypt_input(stream);
    } else {
        receive(stream, stream->side.input);
        stream->side.has_ended = stream->is_at_end;
    }

    if (stream->side.has_ended)
        stream->is_at_end = true;
}

void stream_write(Stream *stream) {
    GString *output = stream->side.output;
    if (stream->tls)
        encrypt_output(stream);
    else
        g_string_append_len(stream->unsent, output->str, (gssize)output->len);

    g_string_truncate(output, 0);
    flush(stream);
}

/* The end may lie behind records that hold no text, such as session tickets. */
bool stream_is_idle(Stream *stream) {
    while (stream->side.input->len == 0 && wait_for(stream, true, 0) && !stream->is_broken) {
        flush(stream);
        stream_read(stream);
    }
    return stream->side.input->len == 0 && !stream->side.has_ended && !stream->is_broken;
}

bool stream_await(Stream *stream, int timeout_ms) {
    size_t length = stream->side.input->len;
    while (stream->side.input->len == length) {
        stream_write(stream);
        if (stream->is_at_end || !wait_for(stream, true, timeout_ms))
            return false;
        stream_read(stream);
    }
    return true;
}

void stream_close(Stream *stream, bool is_whole) {
    if (stream->is_closing)
        return;

    stream_write(stream);
    if (stream->tls && is_whole)
        gnutls_bye(stream->tls, GNUTLS_SHUT_WR);
    stream->is_closing = true;
    flush(stream);
}

static void discard_input(Stream *stream) {
    g_string_truncate(stream->received, 0);
    receive(stream, stream->received);
}

void stream_linger(Stream *stream) {
    while (stream->unsent->len > 0 && wait_for(stream, true, STREAM_FOREVER)) {
        discard_input(stream);
        flush(stream);
    }

    gint64 deadline = g_get_monotonic_time() + LINGER;
    while (g_get_monotonic_time() < deadline && wait_for(stream, true, LINGER / G_TIME_SPAN_MILLISECOND))
        discard_input(stream);
}

static bool can_take_input(const Stream *stream, const Stream *other) {
    return other->unsent->len < READ_SIZE && stream->side.input->len < MAX_UNPARSED;
}

void streams_step(Stream *one, Stream *other) {
    Stream *streams[] = {one, other};
    struct pollfd wanted[] = {interest(one, can_take_input(one, other)), interest(other, can_take_input(other, one))};
    TEMP_FAILURE_RETRY(poll(wanted, G_N_ELEMENTS(wanted), STREAM_FOREVER));

    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        if ((wanted[i].events & POLLIN) && (wanted[i].revents & ~POLLOUT))
            stream_read(streams[i]);
}

/* False once this direction is over. */
static bool pass_on(Stream *from, Stream *to) {
    g_string_append_len(to->side.output, from->side.input->str, (gssize)from->side.input->len);
    g_string_truncate(from->side.input, 0);
    stream_write(to);
    if (from->side.has_ended)
        stream_close(to, !from->side.was_cut);
    return !to->is_shut && !to->is_broken;
}

void streams_relay(Stream *one, Stream *other) {
    for (;;) {
        bool goes_forth = pass_on(one, other);
        bool goes_back = pass_on(other, one);
        if (!goes_forth && !goes_back)
            return;
        streams_step(one, other);
    }
}
