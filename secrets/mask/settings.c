#include "secrets/mask/settings.h"

#include "policy/rules/secrets.h"
#include "secrets/mask/harmless.h"
#include "secrets/mask/hosts.h"
#include "secrets/mask/url.h"

#include <fnmatch.h>
#include <string.h>

#define KEY_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

/* Finding a credential's host takes a search of the file. Those past this many get none. */
enum { MAX_HOSTS = 256 };

/* Likewise each URL takes a search of its line. A line that has more is left out from there. */
enum { MAX_URLS = 64 };

typedef struct {
    Spans *spans;
    SecretForm form;
    const GArray *entries;
    const GArray *companion;
} Settings;

static Syntax syntax_of(SecretForm form) {
    switch (form) {
    case FORM_YARNRC:
    case FORM_GH_HOSTS:
        return SYNTAX_YAML;
    case FORM_PYPIRC:
    case FORM_PIP:
        return SYNTAX_PYTHON;
    case FORM_CARGO:
        return SYNTAX_TOML;
    default:
        return SYNTAX_NPM;
    }
}

static bool key_matches(const char *key, const char *pattern) {
    return fnmatch(pattern, key, FNM_CASEFOLD) == 0;
}

/* Only a key's end counts, since auth-type and credential-provider hold no credential. */
static bool is_credential(const char *key, Range value) {
    static const char *const patterns[] = {"*token",  "*password", "*passwd",    "*passphrase",
                                           "*secret", "*_auth",    "*authident", "*apikey",
                                           "key",     "*[:_-]key", "otp",        "*authorization"};
    g_autofree char *text = range_dup(value);
    if (g_str_equal(text, "true") || g_str_equal(text, "false"))
        return false;

    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (key_matches(key, patterns[i]))
            return true;
    }

    /* Cargo's [env] and Yarn's plugins hold variables. */
    return !strpbrk(key, G_CSET_a_2_z) && secrets_by_name(key, text);
}

/* npm and Yarn read such a value from the environment, which has a stand-in of its own. */
static bool is_reference(Range value) {
    if (!g_str_has_prefix(value.start, "${"))
        return false;

    const char *end = value.start + 2 + strspn(value.start + 2, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    end += strspn(end, "?:-");
    return *end == '}' && end + 1 == value.end;
}

/* The client sends what the base64 holds, so that is what needs a stand-in. `has_user` says that USER: comes first. */
static void decode(Span *span, bool has_user) {
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(span->value, &size);
    g_autofree char *again = g_base64_encode(bytes, size);
    if (size == 0 || !g_str_equal(again, span->value) || memchr(bytes, '\0', size))
        return;

    g_autofree char *plain = g_strndup((char *)bytes, size);
    const char *colon = has_user ? strchr(plain, ':') : NULL;
    bool keeps_user = colon && colon[1] && !harmless_has_token((Range){plain, colon});
    if (has_user && !keeps_user)
        return;

    const char *secret = keeps_user ? colon + 1 : plain;
    span->login = range_dup((Range){plain, secret});
    g_free(span->value);
    span->value = g_strdup(secret);
}

static Span *hide_credential(const Settings *settings, const char *key, Range value) {
    if (is_reference(value))
        return NULL;

    /* Yarn takes USER:PASSWORD as it is, or in base64. */
    bool is_ident = key_matches(key, "*authident");
    const char *colon = is_ident ? memchr(value.start, ':', range_length(value)) : NULL;
    if (colon && !harmless_has_token((Range){value.start, colon}))
        value.start = colon + 1;
    if (settings->form == FORM_CARGO && range_length(value) > strlen("Bearer ") &&
        g_str_has_prefix(value.start, "Bearer "))
        value.start += strlen("Bearer ");

    Span *span = spans_add_secret(settings->spans, value, key);
    if (!span)
        return NULL;

    if (key_matches(key, "*_auth") || (is_ident && !colon))
        decode(span, true);
    else if (settings->form == FORM_NPMRC && key_matches(key, "*_password"))
        decode(span, false);
    return span;
}

static void hide_in_url(const Settings *settings, const Url *url, Range credential) {
    if (!is_reference(credential))
        url_hide_credential(settings->spans, url, credential);
}

/* Some registries put the token in the path. Their other long names are mostly words, and have no digit. */
static void hide_path_tokens(const Settings *settings, Range path) {
    for (const char *at = path.start; at < path.end && *at == '/';) {
        Range segment = {at + 1, at + 1 + strspn(at + 1, KEY_CHARACTERS ".@%+")};
        segment.end = MIN(segment.end, path.end);
        g_autofree char *text = range_dup(segment);
        if (harmless_has_token(segment) && strpbrk(text, G_CSET_DIGITS))
            spans_add_secret(settings->spans, segment, "url");
        at = segment.end;
    }
}

static void hide_logins(const Settings *settings, Range text) {
    Url url;
    for (int count = 0; url_find(text, &url); count++) {
        if (count == MAX_URLS) {
            spans_add_unknown(settings->spans, text);
            return;
        }

        if (url.user_is_token)
            hide_in_url(settings, &url, url.user);
        hide_in_url(settings, &url, url.password);
        hide_path_tokens(settings, url.rest);

        /* In a list with no spaces, the next URL lies in what was taken for this one's host or path. */
        text.start = url.host.start;
    }
}

static Range inner_value(const char *start, const char *limit) {
    const char *closing = *start == '"' || *start == '\'' ? range_closing_quote(start, limit) : NULL;
    if (closing)
        return (Range){start + 1, closing};
    return range_trim((Range){start, MIN(start + strcspn(start, ",}&\r\n"), limit)});
}

/* A value may hold settings of its own: an inline table, a flow mapping, or a URL's query. */
static void hide_inner_credentials(const Settings *settings, Range text) {
    const char *at = text.start;
    while (at < text.end) {
        Range name = {at, at + strspn(at, KEY_CHARACTERS)};
        const char *separator = name.end + strspn(name.end, "\"'");
        separator += strspn(separator, " \t");
        at = MAX(separator, at + 1);
        if (range_length(name) == 0 || separator >= text.end || !strchr("=:", *separator))
            continue;

        g_autofree char *key = range_dup(name);
        const char *start = separator + 1 + strspn(separator + 1, " \t");
        if (start >= text.end || !is_credential(key, range_of("")))
            continue;

        Range value = inner_value(start, text.end);
        if (is_credential(key, value))
            hide_credential(settings, key, value);
        at = MAX(value.end, at);
    }
}

/* A comment is often a setting that is switched off, or a note of an old token. */
static bool could_hold_secret(Range comment) {
    g_autofree char *text = range_dup(comment);
    if (harmless_has_token(comment) || secrets_in_settings(text))
        return true;

    g_strcanon(text, G_CSET_a_2_z G_CSET_A_2_Z, '_');
    return !harmless_name(text, "");
}

/* A token on a line by itself has been pasted or wrapped there. */
static bool is_stray(const Entry *entry) {
    if (entry->key || strchr("[\"'-", entry->value.start[0]))
        return false;
    return harmless_has_token(entry->value) || memchr(entry->value.start, ' ', range_length(entry->value));
}

static void hide_proxy_password(const Settings *settings, const Entry *entry) {
    Range password = url_bare_password(entry->value);
    if (entry->key && key_matches(entry->key, "*proxy") && !is_reference(password))
        spans_add_secret(settings->spans, password, "proxy");
}

static void hide_in_entry(const Settings *settings, const Entry *entry) {
    if (placeholder_is(entry->comment) || could_hold_secret(entry->comment))
        spans_add_comment(settings->spans, entry->comment);

    if (is_stray(entry)) {
        spans_add_unknown(settings->spans, entry->value);
        return;
    }
    if (!entry->key || !is_credential(entry->key, entry->value)) {
        hide_logins(settings, entry->value);
        hide_proxy_password(settings, entry);
        hide_inner_credentials(settings, entry->value);
        return;
    }

    Span *span = hide_credential(settings, entry->key, entry->value);
    if (!span || settings->spans->list->len > MAX_HOSTS)
        return;

    span->host = hosts_find(settings->form, entry, settings->entries, settings->companion);
    span->is_whole = span->host && !key_matches(entry->key, "*key");
}

void settings_find_spans(Spans *spans, SecretForm form, const char *companion) {
    g_autoptr(GArray) entries = entries_read(spans->text, syntax_of(form));
    g_autoptr(GArray) companion_entries = entries_read(companion ? companion : "", syntax_of(form));
    Settings settings = {spans, form, entries, companion_entries};

    for (guint i = 0; i < entries->len; i++)
        hide_in_entry(&settings, &g_array_index(entries, Entry, i));
}
