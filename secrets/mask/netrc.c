#include "secrets/mask/netrc.h"

#include "secrets/mask/harmless.h"
#include "secrets/mask/url.h"

#include <string.h>

#define SPACE " \t\r\n"

typedef struct {
    Spans *spans;
    const char *at;
    char *host; /* of the entry that is being read; NULL in the default one */
} Reader;

/* The next word, without its quotes. Unlike a keyword, an argument may start with "#". */
static Range take_word(Reader *reader) {
    const char *start = reader->at + strspn(reader->at, SPACE);
    const char *closing = *start == '"' ? range_closing_quote(start, range_line(start).end) : NULL;
    if (closing && strchr(SPACE, closing[1])) {
        reader->at = closing + 1;
        return (Range){start + 1, closing};
    }

    reader->at = start;
    while (!strchr(SPACE, *reader->at)) {
        bool is_escape = reader->at[0] == '\\' && !strchr("\r\n", reader->at[1]);
        reader->at += is_escape ? 2 : 1;
    }
    return (Range){start, reader->at};
}

static void hide(const Reader *reader, Range word, const char *key) {
    Span *span = spans_add_secret(reader->spans, word, key);
    if (!span)
        return;

    span->host = g_strdup(reader->host);
    span->is_whole = reader->host && !strchr(span->value, '\\');
}

/* A macro goes up to the next empty line, and may hold a login of its own. */
static void leave_out_macro(Reader *reader, const char *start) {
    Range line = range_line(start);
    while (range_length(line) > 0) {
        spans_add_unknown(reader->spans, line);
        reader->at = line.end;
        line = range_line(line.end + (line.end[0] == '\r') + (line.end[line.end[0] == '\r'] == '\n'));
    }
}

static void read_keyword(Reader *reader) {
    Range rest_of_line = range_line(reader->at);
    g_autofree char *keyword = range_dup(take_word(reader));

    if (g_ascii_strcasecmp(keyword, "machine") == 0) {
        g_autofree char *machine = range_dup(take_word(reader));
        g_free(reader->host);
        reader->host = url_host(machine);
    } else if (g_ascii_strcasecmp(keyword, "default") == 0) {
        g_clear_pointer(&reader->host, g_free);
    } else if (g_ascii_strcasecmp(keyword, "login") == 0 || g_ascii_strcasecmp(keyword, "user") == 0) {
        Range login = take_word(reader);
        if (harmless_has_token(login))
            hide(reader, login, "login");
    } else if (g_ascii_strcasecmp(keyword, "password") == 0 || g_ascii_strcasecmp(keyword, "account") == 0) {
        hide(reader, take_word(reader), keyword);
    } else if (g_ascii_strcasecmp(keyword, "protocol") == 0 || g_ascii_strcasecmp(keyword, "port") == 0) {
        take_word(reader);
    } else if (g_ascii_strcasecmp(keyword, "macdef") == 0) {
        leave_out_macro(reader, rest_of_line.start);
    } else {
        spans_add_unknown(reader->spans, rest_of_line);
        reader->at = rest_of_line.end;
    }
}

void netrc_find_spans(Spans *spans) {
    Reader reader = {.spans = spans, .at = spans->text + strspn(spans->text, SPACE)};
    while (*reader.at) {
        if (*reader.at == '#') {
            Range comment = range_line(reader.at);
            if (placeholder_is(comment) || !harmless_comment(comment))
                spans_add_comment(spans, comment);
            reader.at = comment.end;
        } else {
            read_keyword(&reader);
        }
        reader.at += strspn(reader.at, SPACE);
    }
    g_free(reader.host);
}
