#include "secrets/mask/span.h"

#include <string.h>

#define PLACEHOLDER "# hidden by askfirst, "
#define SHORT_PLACEHOLDER "#~"

size_t range_length(Range range) {
    return range.end - range.start;
}

char *range_dup(Range range) {
    return g_strndup(range.start, range_length(range));
}

Range range_of(const char *text) {
    return (Range){text, text + strlen(text)};
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

Range range_trim(Range range) {
    while (range.start < range.end && is_blank(range.start[0]))
        range.start++;
    while (range.start < range.end && is_blank(range.end[-1]))
        range.end--;
    return range;
}

Range range_line(const char *start) {
    return (Range){start, start + strcspn(start, "\r\n")};
}

const char *range_next_line(Range line) {
    return line.end + strspn(line.end, "\r\n");
}

const char *range_closing_quote(const char *opening, const char *limit) {
    for (const char *at = opening + 1; at < limit; at++) {
        if (*at == *opening)
            return at;
        if (*at == '\\' && *opening == '"')
            at++;
    }
    return NULL;
}

static void span_free(gpointer data) {
    Span *span = data;
    g_free(span->key);
    g_free(span->value);
    g_free(span->host);
    g_free(span->login);
    g_free(span);
}

Spans spans_new(const char *text) {
    return (Spans){text, g_ptr_array_new_with_free_func(span_free)};
}

static Span *add(Spans *spans, SpanType type, Range range) {
    if (range.start >= range.end)
        return NULL;

    Span *span = g_new0(Span, 1);
    *span = (Span){.type = type, .start = range.start - spans->text, .length = range_length(range)};
    span->value = range_dup(range);
    g_ptr_array_add(spans->list, span);
    return span;
}

Span *spans_add_secret(Spans *spans, Range range, const char *key) {
    Span *span = add(spans, SPAN_SECRET, range);
    if (!span)
        return NULL;

    span->key = g_strdup(key);
    return span;
}

void spans_add_comment(Spans *spans, Range comment) {
    add(spans, SPAN_COMMENT, comment);
}

void spans_add_unknown(Spans *spans, Range lines) {
    const char *at = lines.start;
    while (at < lines.end) {
        Range line = range_line(at);
        add(spans, SPAN_UNKNOWN, (Range){range_trim(line).start, line.end});
        at = range_next_line(line);
    }
}

static int earlier_first(gconstpointer one, gconstpointer other) {
    size_t one_start = (*(Span *const *)one)->start;
    size_t other_start = (*(Span *const *)other)->start;
    return (one_start > other_start) - (one_start < other_start);
}

/* Two readings of the same bytes disagree, so all that either would hide is hidden, and none of it is lent. */
static void absorb(const Spans *spans, Span *span, const Span *next) {
    if (next->start + next->length <= span->start + span->length)
        return;

    span->length = next->start + next->length - span->start;
    span->is_whole = false;
    g_clear_pointer(&span->login, g_free);
    g_free(span->value);
    span->value = g_strndup(spans->text + span->start, span->length);
}

GPtrArray *spans_finish(Spans *spans) {
    g_ptr_array_sort(spans->list, earlier_first);

    for (guint i = 1; i < spans->list->len;) {
        Span *last = spans->list->pdata[i - 1];
        const Span *span = spans->list->pdata[i];
        if (span->start >= last->start + last->length) {
            i++;
            continue;
        }

        absorb(spans, last, span);
        g_ptr_array_remove_index(spans->list, i);
    }
    return g_steal_pointer(&spans->list);
}

char *placeholder_new(const char *tag, size_t room) {
    if (strlen(PLACEHOLDER) + strlen(tag) <= room)
        return g_strconcat(PLACEHOLDER, tag, NULL);

    g_autofree char *brief = g_strconcat(SHORT_PLACEHOLDER, tag, NULL);
    return g_strndup(brief, room);
}

static bool is_numbered(const char *text, const char *start) {
    if (!g_str_has_prefix(text, start))
        return false;

    const char *number = text + strlen(start);
    return number[strspn(number, G_CSET_DIGITS)] == '\0';
}

bool placeholder_is(Range comment) {
    g_autofree char *text = range_dup(range_trim(comment));
    return g_str_equal(text, "#") || is_numbered(text, PLACEHOLDER) || is_numbered(text, SHORT_PLACEHOLDER);
}
