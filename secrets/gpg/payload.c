#include "secrets/gpg/payload.h"

#include "base/disk.h"

#include <string.h>

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64, MAX_KEY_NAME = 512 };

/* If the next line starts with `name`, takes it and gives the rest of it. */
static bool take_header(SshReader *reader, const char *name, SshBytes *value) {
    SshReader ahead = *reader;
    if (!ssh_bytes_is(ssh_take(&ahead, strlen(name)), name) || ahead.rest.size == 0)
        return false;

    const guint8 *end = memchr(ahead.rest.data, '\n', ahead.rest.size);
    if (!end)
        return false;

    *value = ssh_take(&ahead, end - ahead.rest.data);
    ssh_take_byte(&ahead);
    *reader = ahead;
    return true;
}

static bool take_id(SshReader *reader, const char *name) {
    SshReader ahead = *reader;
    SshBytes id;
    if (!take_header(&ahead, name, &id))
        return false;
    if (id.size != SHA1_DIGITS && id.size != SHA256_DIGITS)
        return false;

    for (size_t i = 0; i < id.size; i++)
        if (!g_ascii_isxdigit(id.data[i]))
            return false;

    *reader = ahead;
    return true;
}

static bool is_commit(SshBytes payload) {
    SshReader reader = {.rest = payload};
    if (!take_id(&reader, "tree "))
        return false;
    while (take_id(&reader, "parent "))
        continue;

    SshBytes value;
    return take_header(&reader, "author ", &value) && take_header(&reader, "committer ", &value);
}

static bool is_tag(SshBytes payload) {
    SshReader reader = {.rest = payload};
    SshBytes value;
    if (!take_id(&reader, "object ") || !take_header(&reader, "type ", &value))
        return false;
    return take_header(&reader, "tag ", &value) && take_header(&reader, "tagger ", &value);
}

PayloadType gpg_payload_type(SshBytes payload) {
    if (is_commit(payload))
        return PAYLOAD_COMMIT;
    if (is_tag(payload))
        return PAYLOAD_TAG;
    return PAYLOAD_OTHER;
}

bool gpg_is_key_name(const char *text) {
    if (!text[0] || text[0] == '-' || strlen(text) > MAX_KEY_NAME)
        return false;

    for (const char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c))
            return false;
    return true;
}

bool gpg_is_armored_signature(SshBytes signature) {
    SshReader reader = {.rest = signature};
    SshBytes rest_of_line;
    return take_header(&reader, "-----BEGIN PGP SIGNATURE-----", &rest_of_line);
}

char *gpg_home(void) {
    const char *named = g_getenv("GNUPGHOME");
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".gnupg", NULL);
    g_autofree char *absolute = g_canonicalize_filename(named && named[0] ? named : usual, NULL);
    return path_canonical(absolute, NULL);
}
