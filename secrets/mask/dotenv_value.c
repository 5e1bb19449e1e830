#include "secrets/mask/dotenv_value.h"

#include "secrets/mask/harmless.h"
#include "secrets/mask/url.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define SCHEME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+.:-"

/* In a shape, these stand for the bytes of a reference to another variable, and of a line break. */
enum { REFERENCE = '\001', BREAK = '\002' };

typedef struct {
    Spans *spans;
    const char *name;
    Range text;        /* in the file */
    const char *shape; /* a copy of that, in which what gives the value its structure is blanked out */
} Value;

static bool is_structure(char c) {
    return c == REFERENCE || c == BREAK;
}

/* A password may have a dollar sign too, so a name without braces counts only if something defines it. */
static bool is_defined(Range name, GHashTable *defined) {
    static const char *const usual[] = {"HOME", "PWD", "USER", "PATH", "HOSTNAME", "TMPDIR", "PORT", NULL};
    g_autofree char *text = range_dup(name);
    return g_hash_table_contains(defined, text) || g_strv_contains(usual, text);
}

/* Blanks out the reference at `at`, and returns what follows. The default in ${NAME:-default} stays. */
static char *blank_reference(char *at, char quote, GHashTable *defined) {
    bool has_braces = at[1] == '{';
    char *name = at + (has_braces ? 2 : 1);
    char *end = name + strspn(name, NAME_CHARACTERS);
    if (end == name)
        return at + 1;

    /* Most readers take what is in single quotes as it is. */
    bool is_surely_reference = has_braces && quote != '\'';
    if (!is_surely_reference && !is_defined((Range){name, end}, defined))
        return end;

    if (has_braces) {
        size_t operator_length = strspn(end, ":") + strspn(end + strspn(end, ":"), "-");
        char *closing = end + strcspn(end, "}$\r\n");
        if (*closing != '}' || (closing != end && operator_length == 0))
            return end;

        *closing = REFERENCE;
        end += MIN(operator_length, strlen(":-"));
    }

    memset(at, REFERENCE, end - at);
    return end;
}

static char *shape_of(const Assignment *assignment, GHashTable *defined) {
    char *shape = range_dup(assignment->value);
    g_strdelimit(shape, (char[]){REFERENCE, BREAK, '\0'}, '?');
    if (!defined)
        return shape;

    for (char *at = shape; *at;) {
        if (*at == '$') {
            at = blank_reference(at, assignment->quote, defined);
        } else if (*at == '\\' && at[1] && assignment->quote == '"') {
            if (at[1] == 'n' || at[1] == 'r')
                memset(at, BREAK, 2);
            at += 2;
        } else {
            at++;
        }
    }
    return g_strdelimit(shape, "\r\n", BREAK);
}

static Range in_file(const Value *value, Range part) {
    return (Range){value->text.start + (part.start - value->shape), value->text.start + (part.end - value->shape)};
}

/* The first stretch of `part` that holds no structure. It is empty if there is none. */
static Range first_piece(Range part) {
    while (part.start < part.end && is_structure(*part.start))
        part.start++;

    const char *end = part.start;
    while (end < part.end && !is_structure(*end))
        end++;
    return (Range){part.start, end};
}

static Range next_piece(Range part, Range piece) {
    return first_piece((Range){piece.end, part.end});
}

/* Such as the ":" in ${USER}:${PASSWORD}. */
static bool is_separator(Range piece) {
    return range_length(piece) == 1 && !g_ascii_isalnum(piece.start[0]);
}

/* `part` is of the shape. */
static void hide(const Value *value, Range part, bool is_credential) {
    for (Range piece = first_piece(part); range_length(piece) > 0; piece = next_piece(part, piece)) {
        bool is_all = range_length(piece) == range_length(part);
        if (!is_all && is_separator(piece))
            continue;

        Span *span = spans_add_secret(value->spans, in_file(value, piece), value->name);
        span->is_whole = is_credential && is_all;
    }
}

/* Whether `test` passes each stretch between the references. */
static bool all_pieces_pass(Range part, bool (*test)(Range piece)) {
    if (memchr(part.start, BREAK, range_length(part)))
        return false;

    for (Range piece = first_piece(part); range_length(piece) > 0; piece = next_piece(part, piece)) {
        if (!test(piece))
            return false;
    }
    return true;
}

static bool is_plain_piece(Range piece) {
    g_autofree char *text = range_dup(piece);
    bool is_suffix = strchr("-_.:", text[0]) && harmless_value(text + 1);
    return is_separator(piece) || is_suffix || harmless_value(text);
}

static bool is_host_piece(Range piece) {
    return strspn(piece.start, NAME_CHARACTERS ".:,[]-") >= range_length(piece);
}

static Range up_to(const char *start, const char *limit, const char *characters) {
    return (Range){start, MIN(start + strcspn(start, characters), limit)};
}

static void hide_in_parameter(const Value *value, Range parameter) {
    Range key = up_to(parameter.start, parameter.end, "=");
    if (key.end == parameter.end || !harmless_segment(key)) {
        hide(value, parameter, false);
        return;
    }

    Range argument = {key.end + 1, parameter.end};
    g_autofree char *key_text = range_dup(key);
    g_autofree char *argument_text = range_dup(argument);
    if (!harmless_name(key_text, argument_text) || !all_pieces_pass(argument, is_plain_piece))
        hide(value, argument, false);
}

/* A webhook has its secret in its path, and a signed link in its query. */
static void hide_after_host(const Value *value, Range rest) {
    const char *at = rest.start;
    while (at < rest.end && *at == '/') {
        Range segment = up_to(at + 1, rest.end, "/?#");
        if (!all_pieces_pass(segment, harmless_segment))
            hide(value, segment, false);
        at = segment.end;
    }

    while (at < rest.end) {
        Range parameter = up_to(at + 1, rest.end, "&");
        hide_in_parameter(value, parameter);
        at = parameter.end;
    }
}

/* Whether the value is one URL and no more. */
static bool parse_url(const Value *value, Url *url) {
    Range whole = range_of(value->shape);
    if (!url_find(whole, url) || url->rest.end != whole.end)
        return false;

    Range scheme = up_to(whole.start, whole.end, "/");
    if (scheme.end + strlen("//") != url->user.start || harmless_has_token(scheme))
        return false;
    if (scheme.start[0] != REFERENCE && strspn(scheme.start, SCHEME_CHARACTERS) != range_length(scheme))
        return false;
    return all_pieces_pass(url->host, is_host_piece) && !memchr(url->rest.start, '@', range_length(url->rest));
}

/* A client sends a URL's login with its escapes decoded. */
static void hide_login(const Value *value, Range part) {
    GPtrArray *list = value->spans->list;
    guint before = list->len;
    hide(value, part, true);
    if (list->len > before)
        url_unescape(list->pdata[before]);
}

static void hide_in_url(const Value *value, const Url *url, bool has_secret_name, bool is_known) {
    bool has_credential = url->user_is_token || range_length(url->password) > 0;

    /* The scheme stays, so that the value still parses. */
    if (has_secret_name && !has_credential) {
        hide(value, (Range){url->user.start, url->rest.end}, false);
        return;
    }

    if (url->user_is_token)
        hide_login(value, url->user);
    hide_login(value, url->password);
    if (!is_known)
        hide_after_host(value, url->rest);
}

static bool has_login(const char *text) {
    const char *url = strstr(text, "://");
    return url && strchr(url, '@');
}

void dotenv_value_find_spans(Spans *spans, const Assignment *assignment, GHashTable *defined, bool is_example) {
    g_autofree char *name = range_dup(assignment->name);
    g_autofree char *shape = shape_of(assignment, defined);
    Value value = {spans, name, assignment->value, shape};
    bool has_secret_name = !harmless_name(name, shape);
    bool is_known = !has_secret_name && (is_example || harmless_is_public(name));

    if (!has_secret_name && harmless_value(shape))
        return;

    Url url;
    if (parse_url(&value, &url)) {
        hide_in_url(&value, &url, has_secret_name, is_known);
        return;
    }

    if (is_known && !has_login(shape))
        return;
    if (has_secret_name || !all_pieces_pass(range_of(shape), is_plain_piece))
        hide(&value, range_of(shape), true);
}
