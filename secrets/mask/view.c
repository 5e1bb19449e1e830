#include "secrets/mask/view.h"

#include "base/text.h"
#include "policy/rules/secrets.h"
#include "secrets/mask/dotenv.h"
#include "secrets/mask/dotenv_value.h"
#include "secrets/mask/git_credentials.h"
#include "secrets/mask/netrc.h"
#include "secrets/mask/settings.h"

#include <string.h>

/* These mean nothing to any of the parsers, inside quotes or outside. */
#define INERT_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+/=~-"

/* Stands for a NUL while a text is parsed. */
enum { SUBSTITUTE = '\032' };

static char *text_of(GBytes *content) {
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    char *text = g_malloc0(size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(bytes[i] ? bytes[i] : SUBSTITUTE);
    return text;
}

static void find_spans(Spans *spans, SecretForm form, const char *companion) {
    /* In UTF-16, or in a file that is no text, no parser would know a credential when it saw one. */
    if (strchr(spans->text, SUBSTITUTE))
        spans_add_unknown(spans, range_of(spans->text));
    else if (form == FORM_DOTENV || form == FORM_UNKNOWN)
        dotenv_find_spans(spans, companion);
    else if (form == FORM_NETRC)
        netrc_find_spans(spans);
    else if (form == FORM_GIT_CREDENTIALS)
        git_credentials_find_spans(spans);
    else
        settings_find_spans(spans, form, companion);
}

GPtrArray *view_find_spans(SecretForm form, GBytes *content, const char *companion) {
    g_autofree char *text = text_of(content);
    Spans spans = spans_new(text_after_mark(text));
    find_spans(&spans, form, text_after_mark(companion));

    GPtrArray *list = spans_finish(&spans);
    for (guint i = 0; i < list->len; i++)
        ((Span *)list->pdata[i])->start += spans.text - text;
    return list;
}

Range view_range(GBytes *content, const Span *span) {
    const char *bytes = g_bytes_get_data(content, NULL);
    return (Range){bytes + span->start, bytes + span->start + span->length};
}

static guint count_line_ends(const char *start, const char *end) {
    guint count = 0;
    for (const char *at = start; at < end; at++)
        count += *at == '\n';
    return count;
}

/* A URL's password may be longer as it is written than as it is sent. Escapes then make up the difference. */
static char *escape_to_length(const char *text, size_t length) {
    GString *escaped = g_string_new("");
    for (const char *at = text; *at; at++) {
        if (escaped->len + strlen("%00") + strlen(at + 1) <= length)
            g_string_append_printf(escaped, "%%%02X", (guchar)*at);
        else
            g_string_append_c(escaped, *at);
    }
    return g_string_free(escaped, FALSE);
}

static char *written_form(const Span *span, const char *stand_in) {
    if (span->login) {
        g_autofree char *plain = g_strconcat(span->login, stand_in, NULL);
        return g_base64_encode((guchar *)plain, strlen(plain));
    }

    g_autofree char *inert = g_strcanon(g_strdup(stand_in), INERT_CHARACTERS, 'x');
    return escape_to_length(inert, span->length);
}

static void fill(char *place, size_t length, const char *text, char padding) {
    memset(place, padding, length);
    memcpy(place, text, strnlen(text, length));
}

static void hide_spans(char *text, const GPtrArray *spans, StandInFunc stand_in, void *data) {
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        bool is_secret = span->type == SPAN_SECRET;
        g_autofree char *given = stand_in(span, data);
        g_autofree char *written = is_secret ? written_form(span, given) : placeholder_new(given, span->length);
        fill(text + span->start, span->length, written, is_secret ? 'x' : ' ');
    }
}

View *view_new(SecretForm form, GBytes *real, const char *companion, StandInFunc stand_in, void *data) {
    View *view = g_atomic_rc_box_new0(View);
    *view = (View){.form = form, .real = g_bytes_ref(real), .spans = view_find_spans(form, real, companion)};

    char *masked = text_of(real);
    hide_spans(masked, view->spans, stand_in, data);
    view->masked = g_bytes_new_take(masked, g_bytes_get_size(real));
    return view;
}

View *view_ref(View *view) {
    return g_atomic_rc_box_acquire(view);
}

static void view_clear(gpointer data) {
    View *view = data;
    g_bytes_unref(view->real);
    g_bytes_unref(view->masked);
    g_ptr_array_unref(view->spans);
}

void view_unref(View *view) {
    g_atomic_rc_box_release_full(view, view_clear);
}

char *view_of_variable(const char *name, const char *value, StandInFunc stand_in, void *data) {
    Spans found = spans_new(value);
    dotenv_value_find_spans(&found, &(Assignment){.name = range_of(name), .value = range_of(value)}, NULL, false);
    g_autoptr(GPtrArray) spans = spans_finish(&found);
    if (spans->len == 0)
        return NULL;

    /* Such as a list of options, of which one has a password. A program would choke on a stand-in for all of it. */
    const Span *first = spans->pdata[0];
    if (first->length == strlen(value) && !secrets_by_name(name, value))
        return NULL;

    char *masked = g_strdup(value);
    hide_spans(masked, spans, stand_in, data);
    return masked;
}

guint view_count_unknown(const View *view, guint *first) {
    guint count = 0;
    for (guint i = 0; i < view->spans->len; i++) {
        const Span *span = view->spans->pdata[i];
        if (span->type != SPAN_UNKNOWN)
            continue;

        if (count++ == 0)
            *first = 1 + count_line_ends(g_bytes_get_data(view->real, NULL), view_range(view->real, span).start);
    }
    return count;
}
