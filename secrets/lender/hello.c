#include "secrets/lender/hello.h"

#include <string.h>

/* RFC 8446, sections 4.1.2 and 5.1; RFC 6066, section 3; RFC 7301, section 3.1. */
enum { RECORD_HANDSHAKE = 22, MAJOR_VERSION = 3, CLIENT_HELLO = 1, VERSION_AND_RANDOM = 34 };
enum { EXTENSION_SERVER_NAME = 0, EXTENSION_PROTOCOLS = 16, BITS_IN_BYTE = 8 };

#define HTTP_1_1 "http/1.1"

/* Once it has been read past its end, it is bad, and gives only zeros and empty parts. */
typedef struct {
    const guint8 *bytes;
    size_t size;
    bool is_bad;
} Reader;

static Reader take(Reader *reader, size_t size) {
    if (reader->is_bad || size > reader->size) {
        *reader = (Reader){.is_bad = true};
        return *reader;
    }

    Reader part = {reader->bytes, size, false};
    reader->bytes += size;
    reader->size -= size;
    return part;
}

static size_t take_number(Reader *reader, size_t width) {
    Reader digits = take(reader, width);
    size_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = number << BITS_IN_BYTE | digits.bytes[i];
    return number;
}

/* A part that follows its own length, which is `width` bytes wide. */
static Reader take_vector(Reader *reader, size_t width) {
    return take(reader, take_number(reader, width));
}

static bool offers_http(Reader extension) {
    Reader protocols = take_vector(&extension, 2);
    while (protocols.size > 0) {
        Reader protocol = take_vector(&protocols, 1);
        if (protocol.size == strlen(HTTP_1_1) && memcmp(protocol.bytes, HTTP_1_1, protocol.size) == 0)
            return true;
    }
    return false;
}

static Reader server_name(Reader extension) {
    Reader names = take_vector(&extension, 2);
    take(&names, 1);
    return take_vector(&names, 2);
}

static Hello read_extensions(Reader extensions, char **name) {
    Reader found = {0};
    while (extensions.size > 0) {
        size_t type = take_number(&extensions, 2);
        Reader extension = take_vector(&extensions, 2);
        if (type == EXTENSION_PROTOCOLS && !offers_http(extension))
            return HELLO_OTHER;
        if (type == EXTENSION_SERVER_NAME)
            found = server_name(extension);
    }

    if (extensions.is_bad || found.is_bad)
        return HELLO_OTHER;
    if (found.size > 0 && memchr(found.bytes, '\0', found.size))
        return HELLO_OTHER;

    *name = found.size > 0 ? g_ascii_strdown((const char *)found.bytes, (gssize)found.size) : NULL;
    return HELLO_HTTPS;
}

Hello hello_read(const GString *input, char **name) {
    if (input->len > 0 && input->str[0] != RECORD_HANDSHAKE)
        return HELLO_OTHER;
    if (input->len > 1 && input->str[1] != MAJOR_VERSION)
        return HELLO_OTHER;

    Reader reader = {(const guint8 *)input->str, input->len, false};
    take(&reader, 3);
    Reader record = take_vector(&reader, 2);
    if (record.is_bad)
        return HELLO_INCOMPLETE;
    if (take_number(&record, 1) != CLIENT_HELLO)
        return HELLO_OTHER;

    /* After the random bytes come the session's ID, the cipher suites and the compression methods. */
    Reader hello = take_vector(&record, 3);
    take(&hello, VERSION_AND_RANDOM);
    take_vector(&hello, 1);
    take_vector(&hello, 2);
    take_vector(&hello, 1);
    return read_extensions(take_vector(&hello, 2), name);
}
