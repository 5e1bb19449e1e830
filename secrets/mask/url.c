#include "secrets/mask/url.h"

#include "secrets/mask/harmless.h"

#include <string.h>

#define AFTER_SCHEME "://"

static const char *find_any(Range range, const char *characters) {
    const char *at = range.start;
    while (at < range.end && !strchr(characters, *at))
        at++;
    return at;
}

static bool is_port(Range range) {
    for (const char *at = range.start; at < range.end; at++) {
        if (!g_ascii_isdigit(*at))
            return false;
    }
    return range.start < range.end;
}

/* People leave "/", "#" and "@" unescaped in passwords, so after "USER:" the last "@" of all ends the login. */
static const char *find_login_end(Range url) {
    Range authority = {url.start, find_any(url, "/?#")};
    const char *at_sign = memrchr(authority.start, '@', range_length(authority));
    if (at_sign)
        return at_sign;

    const char *colon = find_any(authority, ":");
    if (colon == authority.end || url.start[0] == '[' || is_port((Range){colon + 1, authority.end}))
        return NULL;
    return memrchr(url.start, '@', range_length(url));
}

/* `before` ends with the scheme. Redis's clients read a login of one part as the password. */
static bool takes_lone_secret(Range before) {
    size_t length = MIN(range_length(before), strlen("rediss"));
    g_autofree char *scheme = g_strndup(before.end - length, length);
    return g_regex_match_simple("(http|redis)s?$", scheme, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

bool url_find(Range text, Url *url) {
    const char *mark = memmem(text.start, range_length(text), AFTER_SCHEME, strlen(AFTER_SCHEME));
    if (!mark)
        return false;

    Range whole = {mark + strlen(AFTER_SCHEME), text.end};
    whole.end = find_any(whole, " \t\r\n\"");
    Range none = {whole.start, whole.start};
    *url = (Url){.user = none, .password = none, .host = whole};

    const char *at_sign = find_login_end(whole);
    if (at_sign) {
        url->user.end = find_any((Range){whole.start, at_sign}, ":");
        url->password = (Range){MIN(url->user.end + 1, at_sign), at_sign};
        url->host.start = at_sign + 1;
    }

    url->host.end = find_any(url->host, "/?#'");
    url->rest = (Range){url->host.end, whole.end};

    /* Registries and forges take a token in place of the user, with no password or with a fixed one. */
    bool is_alone = range_length(url->password) == 0 && takes_lone_secret((Range){text.start, mark});
    url->user_is_token = range_length(url->user) > 0 && (is_alone || harmless_has_token(url->user));
    return true;
}

Range url_bare_password(Range text) {
    const char *at_sign = memrchr(text.start, '@', range_length(text));
    const char *colon = at_sign ? memchr(text.start, ':', at_sign - text.start) : NULL;
    if (!colon || memmem(text.start, range_length(text), AFTER_SCHEME, strlen(AFTER_SCHEME)))
        return (Range){text.end, text.end};
    return (Range){colon + 1, at_sign};
}

char *url_host(const char *text) {
    const char *start = strstr(text, "//");
    g_autofree char *full = g_strconcat("https:", start ? "" : "//", start ? start : text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(full, G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (!uri || !g_uri_get_host(uri) || !g_uri_get_host(uri)[0])
        return NULL;

    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    if (host[strspn(host, G_CSET_a_2_z G_CSET_DIGITS "._-")] != '\0')
        return NULL;
    if (g_uri_get_port(uri) <= 0)
        return g_steal_pointer(&host);
    return g_strdup_printf("%s:%d", host, g_uri_get_port(uri));
}

void url_unescape(Span *span) {
    char *unescaped = g_uri_unescape_string(span->value, NULL);
    if (!unescaped)
        return;

    g_free(span->value);
    span->value = unescaped;
}

void url_hide_credential(Spans *spans, const Url *url, Range credential) {
    Span *span = spans_add_secret(spans, credential, "url");
    if (!span)
        return;

    /* git writes the colon before a port as an escape. */
    g_autofree char *written = range_dup(url->host);
    g_autofree char *host = g_uri_unescape_string(written, "/@");
    span->host = host ? url_host(host) : NULL;
    span->is_whole = span->host != NULL;
    url_unescape(span);
}
