/* A socket that never blocks, with TLS on it or not. Its plain text comes and goes through a Side. */
#pragma once

#include "secrets/lender/conversation.h"

#include <gnutls/gnutls.h>

enum { STREAM_PATIENCE_MS = 60000, STREAM_FOREVER = -1 };

typedef struct {
    int fd; /* -1 while there is no connection */
    gnutls_session_t tls;
    Side side;

    /* As on the wire. */
    GString *received;
    size_t decrypted; /* how much of that TLS has taken */
    GString *unsent;

    bool is_at_end;
    bool is_closing; /* Nothing more will be written. */
    bool is_shut;    /* Nothing more can be sent. */
    bool is_broken;  /* The peer did not take what was sent. */
} Stream;

/* It takes `fd`. A stream must not be moved once it has TLS. */
Stream stream_make(int fd);
void stream_clear(Stream *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

/* Takes the session, and shakes hands, starting with the side's input. Returns GnuTLS's result. */
int stream_start_tls(Stream *stream, gnutls_session_t tls);

/* Each does what it can without waiting: the first adds to the side's input, and the second takes its output. */
void stream_read(Stream *stream);
void stream_write(Stream *stream);

/* Whether the peer is still there, and has sent nothing that is yet to be read. */
bool stream_is_idle(Stream *stream);

/* Sends the side's output, and then waits for more input. False if none has come. */
bool stream_await(Stream *stream, int timeout_ms);

/* Ends the output. With `is_whole`, TLS vouches that nothing is missing. */
void stream_close(Stream *stream, bool is_whole);

/* Waits until either stream can go on, and reads. Neither is read while the other is behind with sending. */
void streams_step(Stream *one, Stream *other);

/* Sends what is left, and waits briefly for the peer to close, since unread input would make the kernel reset. */
void stream_linger(Stream *stream);

/* Passes bytes both ways until both have ended. */
void streams_relay(Stream *one, Stream *other);
