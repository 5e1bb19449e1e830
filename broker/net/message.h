/* A caller's struct msghdr, copied into the broker. */
#pragma once

#include "broker/net/endpoint.h"

typedef struct {
    struct msghdr remote; /* its pointers are the caller's */
    struct iovec *pieces; /* likewise */
    size_t size;          /* of all pieces */
} Message;

void message_clear(Message *message);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Message, message_clear)

int message_read(const Call *call, guint64 address, Message *message);

/* The message of a sendto or recvfrom. `name_length` is that of the address at `name`. */
void message_of_buffer(Message *message, guint64 buffer, size_t size, guint64 name, socklen_t name_length);

bool message_has_name(const Message *message);

/* Copy `size` bytes between `buffer` and the pieces, starting `offset` bytes into those. */
int message_gather(const Call *call, const Message *message, size_t offset, char *buffer, size_t size);
int message_scatter(const Call *call, const Message *message, const char *buffer, size_t size);

/* Appends the control messages, with the broker's own duplicates, which go to `fds`, for the caller's descriptors. */
int message_control(Call *call, const Message *message, GByteArray *control, GArray *fds);
