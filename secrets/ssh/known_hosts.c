#include "secrets/ssh/known_hosts.h"

#include "base/text.h"
#include "secrets/ssh/command_line.h"
#include "secrets/ssh/public_key.h"

#include <string.h>

#define HASH_PREFIX "|1|"
#define BLANKS " \t\r"

enum { SHA1_SIZE = 20 };

typedef enum { MARKER_NONE, MARKER_AUTHORITY, MARKER_REVOKED } Marker;

typedef struct {
    Marker marker;
    char *names; /* one hashed name, or patterns in lower case with commas between them */
    GBytes *key;
} Line;

struct KnownHosts {
    GPtrArray *lines;
};

SshHost *ssh_host_new(const char *name, guint16 port) {
    SshHost *host = g_new0(SshHost, 1);
    host->name = g_ascii_strdown(name, -1);
    host->port = port;
    return host;
}

void ssh_host_free(gpointer host) {
    g_free(((SshHost *)host)->name);
    g_free(host);
}

static void line_free(gpointer data) {
    Line *line = data;
    g_free(line->names);
    g_bytes_unref(line->key);
    g_free(line);
}

KnownHosts *known_hosts_new(void) {
    KnownHosts *known = g_new0(KnownHosts, 1);
    known->lines = g_ptr_array_new_with_free_func(line_free);
    return known;
}

void known_hosts_free(KnownHosts *known) {
    g_ptr_array_unref(known->lines);
    g_free(known);
}

static bool is_hashed(const char *names) {
    return g_str_has_prefix(names, HASH_PREFIX);
}

static void add_line(KnownHosts *known, char *text) {
    char *position = NULL;
    const char *names = strtok_r(text, BLANKS, &position);
    Marker marker = MARKER_NONE;
    if (g_strcmp0(names, "@cert-authority") == 0)
        marker = MARKER_AUTHORITY;
    if (g_strcmp0(names, "@revoked") == 0)
        marker = MARKER_REVOKED;
    if (marker != MARKER_NONE)
        names = strtok_r(NULL, BLANKS, &position);
    if (!names || names[0] == '#' || names[0] == '@')
        return;

    GBytes *key = ssh_key_of_public_file(position);
    if (!key)
        return;

    Line *line = g_new0(Line, 1);
    line->marker = marker;
    line->names = is_hashed(names) ? g_strdup(names) : g_ascii_strdown(names, -1);
    line->key = key;
    g_ptr_array_add(known->lines, line);
}

void known_hosts_add(KnownHosts *known, const char *text) {
    g_auto(GStrv) lines = g_strsplit(text_after_mark(text), "\n", -1);
    for (char **line = lines; *line; line++)
        add_line(known, *line);
}

/* A hashed name is |1|SALT|HMAC, both in base64. */
static bool hash_matches(const char *hashed, const char *name) {
    g_auto(GStrv) parts = g_strsplit(hashed + strlen(HASH_PREFIX), "|", -1);
    if (g_strv_length(parts) != 2)
        return false;

    gsize salt_size = 0;
    g_autofree guchar *salt = g_base64_decode(parts[0], &salt_size);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA1, salt, salt_size);
    g_hmac_update(hmac, (const guchar *)name, -1);

    guint8 digest[SHA1_SIZE];
    gsize size = sizeof digest;
    g_hmac_get_digest(hmac, digest, &size);
    g_autofree char *base64 = g_base64_encode(digest, size);
    return g_str_equal(base64, parts[1]);
}

/* GLib's patterns have the same two wildcards as ssh's, but are defined only for UTF-8. */
static bool pattern_matches(const char *pattern, const char *name) {
    return g_str_is_ascii(pattern) && g_str_is_ascii(name) && g_pattern_match_simple(pattern, name);
}

static bool names_match(const char *names, const char *name) {
    if (is_hashed(names))
        return hash_matches(names, name);

    bool has_match = false;
    g_auto(GStrv) patterns = g_strsplit(names, ",", -1);
    for (char **pattern = patterns; *pattern; pattern++) {
        if (**pattern == '!' && pattern_matches(*pattern + 1, name))
            return false;
        if (pattern_matches(*pattern, name))
            has_match = true;
    }
    return has_match;
}

static bool any_line_names(const GPtrArray *lines, const char *name) {
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = lines->pdata[i];
        if (line->marker != MARKER_REVOKED && names_match(line->names, name))
            return true;
    }
    return false;
}

/* The name under which ssh looks the host up. For a port with no line of its own, it takes those of the usual one. */
static char *lookup_name(const KnownHosts *known, const SshHost *host) {
    if (host->port == SSH_PORT)
        return g_strdup(host->name);

    g_autofree char *with_port = g_strdup_printf("[%s]:%u", host->name, host->port);
    if (any_line_names(known->lines, with_port))
        return g_steal_pointer(&with_port);
    return g_strdup(host->name);
}

static bool any_line_is_for(const KnownHosts *known, const GPtrArray *lines, const SshHost *host) {
    if (lines->len == 0)
        return false;

    g_autofree char *name = lookup_name(known, host);
    return any_line_names(lines, name);
}

bool known_hosts_has(const KnownHosts *known, const SshHost *host) {
    return any_line_is_for(known, known->lines, host);
}

/* The Lines that have this marker and key, in an array that does not own them. */
static GPtrArray *find_lines(const KnownHosts *known, Marker marker, SshBytes key) {
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < known->lines->len; i++) {
        Line *line = known->lines->pdata[i];
        if (line->marker == marker && ssh_bytes_equal(ssh_bytes_of(line->key), key))
            g_ptr_array_add(found, line);
    }
    return found;
}

static bool is_revoked(const KnownHosts *known, SshBytes key) {
    g_autoptr(GPtrArray) lines = find_lines(known, MARKER_REVOKED, key);
    return lines->len > 0;
}

/* The first host of a line, if its name is spelled out; or NULL. */
static SshHost *spelled_host(const Line *line) {
    g_autofree char *name = g_strndup(line->names, strcspn(line->names, ","));
    if (strpbrk(name, "|*?!"))
        return NULL;
    if (name[0] != '[')
        return ssh_host_new(name, SSH_PORT);

    char *end = strstr(name, "]:");
    guint16 port = end ? ssh_port_of(end + 2) : 0;
    if (port == 0)
        return NULL;

    *end = '\0';
    return ssh_host_new(name + 1, port);
}

static SshHost *host_by_key(const KnownHosts *known, SshBytes key, const GPtrArray *guesses) {
    g_autoptr(GPtrArray) lines = find_lines(known, MARKER_NONE, key);
    for (guint i = 0; i < guesses->len; i++) {
        const SshHost *guess = guesses->pdata[i];
        if (any_line_is_for(known, lines, guess))
            return ssh_host_new(guess->name, guess->port);
    }

    for (guint i = 0; i < lines->len; i++) {
        SshHost *host = spelled_host(lines->pdata[i]);
        if (host)
            return host;
    }
    return NULL;
}

/* A certificate that lists no principal would do for any guess, so it names no host. */
static bool has_principal(const SshCertificate *certificate, const char *name) {
    SshReader reader = {.rest = certificate->principals};
    while (reader.rest.size > 0 && !reader.has_failed)
        if (ssh_bytes_is(ssh_take_string(&reader), name))
            return true;
    return false;
}

static SshHost *host_by_authority(const KnownHosts *known, const SshCertificate *certificate, const GPtrArray *guesses,
                                  guint64 now) {
    if (!certificate->is_for_host || certificate->has_critical_options)
        return NULL;
    if (now < certificate->valid_after || now >= certificate->valid_before)
        return NULL;

    g_autoptr(GPtrArray) lines = find_lines(known, MARKER_AUTHORITY, certificate->authority);
    for (guint i = 0; i < guesses->len; i++) {
        const SshHost *guess = guesses->pdata[i];
        if (has_principal(certificate, guess->name) && any_line_is_for(known, lines, guess))
            return ssh_host_new(guess->name, guess->port);
    }
    return NULL;
}

SshHost *known_hosts_find(const KnownHosts *known, SshBytes key, const GPtrArray *guesses, guint64 now) {
    g_autoptr(GBytes) plain = ssh_key_without_certificate(key);
    if (is_revoked(known, ssh_bytes_of(plain)))
        return NULL;

    SshCertificate certificate;
    if (ssh_certificate_parse(key, &certificate)) {
        if (is_revoked(known, certificate.authority))
            return NULL;

        SshHost *host = host_by_authority(known, &certificate, guesses, now);
        if (host)
            return host;
    }
    return host_by_key(known, ssh_bytes_of(plain), guesses);
}
