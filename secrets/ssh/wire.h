/* The encoding of ssh's messages (RFC 4251), and the frames that carry them to and from an agent. */
#pragma once

#include "base/base.h"

/* The largest frame, as in OpenSSH's agent. */
enum { SSH_MAX_FRAME = 256 * 1024 };

enum { SSH_PORT = 22 };

/* Bytes that belong to somebody else. */
typedef struct {
    const guint8 *data;
    size_t size;
} SshBytes;

SshBytes ssh_bytes_of_array(const GByteArray *array);
SshBytes ssh_bytes_of(GBytes *bytes);
SshBytes ssh_bytes_of_text(const char *text);
bool ssh_bytes_equal(SshBytes a, SshBytes b);
bool ssh_bytes_is(SshBytes bytes, const char *text);

/* NULL if the bytes hold a NUL. */
char *ssh_bytes_to_text(SshBytes bytes);

/* A read past the end gives zero or no bytes, and marks the reader. So one check at the end is enough. */
typedef struct {
    SshBytes rest;
    bool has_failed;
} SshReader;

SshBytes ssh_take(SshReader *reader, size_t size);
guint8 ssh_take_byte(SshReader *reader);
guint32 ssh_take_u32(SshReader *reader);
guint64 ssh_take_u64(SshReader *reader);
SshBytes ssh_take_string(SshReader *reader);

/* Whether every read succeeded, and nothing is left. */
bool ssh_reader_is_done(const SshReader *reader);

void ssh_put_byte(GByteArray *message, guint8 value);
void ssh_put_u32(GByteArray *message, guint32 value);
void ssh_put_string(GByteArray *message, SshBytes value);

/* These block. They give NULL at the end of the stream, and for a frame that is empty or over the limit. */
bool ssh_send_frame(int socket, SshBytes message);
GByteArray *ssh_receive_frame(int socket);
GByteArray *ssh_exchange(int socket, SshBytes request);
