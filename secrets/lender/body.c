#include "secrets/lender/body.h"

#include <string.h>

#define CRLF "\r\n"

enum { DECIMAL = 10, HEXADECIMAL = 16, MAX_SIZE_DIGITS = 16, MAX_LINE = 8192 };
enum { HTTP_OK = 200, HTTP_NO_CONTENT = 204, HTTP_NOT_MODIFIED = 304 };

static bool frame_by_chunks(const Head *head, Body *body, GError **error) {
    const char *coding = head_value(head, "Transfer-Encoding");
    if (!coding || g_ascii_strcasecmp(coding, "chunked") != 0 || head->is_old)
        return fail(error, "its Transfer-Encoding is not simply chunked");
    if (head_count(head, "Content-Length") > 0)
        return fail(error, "it has both a Content-Length and a Transfer-Encoding");

    *body = (Body){.framing = FRAMING_CHUNKS, .state = BODY_AT_CHUNK_SIZE};
    return true;
}

static bool frame_by_length(const Head *head, Body *body, GError **error) {
    const char *text = head_value(head, "Content-Length");
    guint64 length;
    if (!text || !g_ascii_string_to_unsigned(text, DECIMAL, 0, G_MAXINT64, &length, NULL))
        return fail(error, "its Content-Length is not one number");

    *body = (Body){.framing = FRAMING_LENGTH, .state = length > 0 ? BODY_AT_CONTENT : BODY_DONE, .left = length};
    return true;
}

/* Leaves `body` as it is if the head says nothing of it. */
static bool frame(const Head *head, Body *body, GError **error) {
    if (head_count(head, "Transfer-Encoding") > 0)
        return frame_by_chunks(head, body, error);
    if (head_count(head, "Content-Length") > 0)
        return frame_by_length(head, body, error);
    return true;
}

bool body_of_request(const Head *request, Body *body, GError **error) {
    *body = (Body){0};
    return frame(request, body, error);
}

bool body_of_reply(const Head *reply, const char *method, Body *body, GError **error) {
    *body = (Body){0};
    if (reply->status < HTTP_OK || reply->status == HTTP_NO_CONTENT || reply->status == HTTP_NOT_MODIFIED)
        return true;
    if (g_str_equal(method, "HEAD"))
        return true;

    *body = (Body){.framing = FRAMING_UNTIL_CLOSE, .state = BODY_AT_CONTENT, .left = G_MAXUINT64};
    return frame(reply, body, error);
}

static size_t read_content(Body *body, const char *bytes, size_t size, GString *content) {
    size_t taken = MIN(size, body->left);
    g_string_append_len(content, bytes, (gssize)taken);
    body->left -= taken;
    if (body->left == 0)
        body->state = body->framing == FRAMING_CHUNKS ? BODY_AT_CHUNK_END : BODY_DONE;
    return taken;
}

/* `line` ends in CRLF. */
static bool read_chunk_size(Body *body, const char *line) {
    size_t digits = strspn(line, G_CSET_DIGITS "abcdefABCDEF");
    char next = line[digits + strspn(line + digits, " \t")];
    if (digits == 0 || digits > MAX_SIZE_DIGITS || (next != '\r' && next != ';'))
        return false;

    body->left = g_ascii_strtoull(line, NULL, HEXADECIMAL);
    body->state = body->left > 0 ? BODY_AT_CONTENT : BODY_AT_TRAILER;
    return true;
}

static gssize read_line(Body *body, const char *bytes, size_t size) {
    gssize line = http_line_size(bytes, MIN(size, MAX_LINE));
    if (line == 0 && size >= MAX_LINE)
        return -1;
    if (line <= 0)
        return line;

    bool is_empty = line == strlen(CRLF);
    switch (body->state) {
    case BODY_AT_CHUNK_SIZE:
        return read_chunk_size(body, bytes) ? line : -1;
    case BODY_AT_CHUNK_END:
        body->state = BODY_AT_CHUNK_SIZE;
        return is_empty ? line : -1;
    default:
        body->state = is_empty ? BODY_DONE : BODY_AT_TRAILER;
        return line;
    }
}

gssize body_read(Body *body, const GString *input, GString *content, GError **error) {
    size_t taken = 0;
    while (body->state != BODY_DONE && taken < input->len) {
        if (body->state == BODY_AT_CONTENT) {
            taken += read_content(body, input->str + taken, input->len - taken, content);
            continue;
        }

        gssize line = read_line(body, input->str + taken, input->len - taken);
        if (line < 0) {
            (void)fail(error, "a chunk of its body is malformed");
            return -1;
        }
        if (line == 0)
            break;
        taken += line;
    }
    return (gssize)taken;
}

void body_write(const Body *body, const char *content, size_t size, GString *output) {
    bool is_chunk = body->framing == FRAMING_CHUNKS && size > 0;
    if (is_chunk)
        g_string_append_printf(output, "%zx" CRLF, size);
    g_string_append_len(output, content, (gssize)size);
    if (is_chunk)
        g_string_append(output, CRLF);
}

void body_write_end(const Body *body, GString *output) {
    if (body->framing == FRAMING_CHUNKS)
        g_string_append(output, "0" CRLF CRLF);
}
