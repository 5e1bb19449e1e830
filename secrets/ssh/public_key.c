#include "secrets/ssh/public_key.h"

#include <string.h>

#define CERTIFICATE_SUFFIX "-cert-v01@openssh.com"
#define PRIVATE_BEGIN "-----BEGIN OPENSSH PRIVATE KEY-----"
#define PRIVATE_MAGIC "openssh-key-v1"

enum { HOST_CERTIFICATE = 2, SHA256_SIZE = 32 };

static GBytes *decode_key(const char *type, const char *base64) {
    gsize size = 0;
    guchar *decoded = g_base64_decode(base64, &size);
    g_autoptr(GBytes) key = g_bytes_new_take(decoded, size);

    SshReader reader = {.rest = ssh_bytes_of(key)};
    if (!type[0] || !ssh_bytes_is(ssh_take_string(&reader), type))
        return NULL;
    return g_steal_pointer(&key);
}

GBytes *ssh_key_of_public_file(const char *text) {
    g_autofree char *copy = g_strdup(text);
    char *position = NULL;
    const char *type = strtok_r(copy, " \t\r\n", &position);
    const char *base64 = type ? strtok_r(NULL, " \t\r\n", &position) : NULL;
    if (!base64)
        return NULL;
    return decode_key(type, base64);
}

bool ssh_file_is_private_key(const char *text) {
    return strstr(text, "PRIVATE KEY-----") || strstr(text, "PuTTY-User-Key-File");
}

static GBytes *public_half(SshBytes file) {
    SshReader reader = {.rest = file};
    SshBytes magic = {(const guint8 *)PRIVATE_MAGIC, sizeof PRIVATE_MAGIC};
    if (!ssh_bytes_equal(ssh_take(&reader, magic.size), magic))
        return NULL;

    ssh_take_string(&reader); /* the cipher */
    ssh_take_string(&reader); /* the derivation of its key from the passphrase */
    ssh_take_string(&reader); /* the options of that */
    if (ssh_take_u32(&reader) != 1)
        return NULL;

    SshBytes key = ssh_take_string(&reader);
    if (key.size == 0)
        return NULL;
    return g_bytes_new(key.data, key.size);
}

GBytes *ssh_key_of_private_file(const char *text) {
    if (!g_str_has_prefix(text, PRIVATE_BEGIN))
        return NULL;

    gsize size = 0;
    g_autofree guchar *file = g_base64_decode(text + strlen(PRIVATE_BEGIN), &size);
    GBytes *key = public_half((SshBytes){file, size});
    explicit_bzero(file, size);
    return key;
}

char *ssh_key_to_line(SshBytes key) {
    SshReader reader = {.rest = key};
    SshBytes type = ssh_take_string(&reader);
    g_autofree char *base64 = g_base64_encode(key.data, key.size);
    return g_strdup_printf("%.*s %s\n", (int)type.size, type.size > 0 ? (const char *)type.data : "", base64);
}

char *ssh_key_fingerprint(SshBytes key) {
    guint8 digest[SHA256_SIZE];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, key.data, (gssize)key.size);
    g_checksum_get_digest(checksum, digest, &size);

    g_autofree char *base64 = g_base64_encode(digest, size);
    base64[strcspn(base64, "=")] = '\0';
    return g_strconcat("SHA256:", base64, NULL);
}

/* How many strings make up a public key of this type, or 0. */
static int count_key_fields(const char *type) {
    if (g_str_equal(type, "ssh-ed25519"))
        return 1;
    if (g_str_equal(type, "ssh-rsa") || g_str_has_prefix(type, "ecdsa-sha2-"))
        return 2;
    return 0;
}

/* Reads a certificate as far as the end of its key, and returns that in its plain form; or NULL. */
static GByteArray *take_certified_key(SshReader *reader) {
    g_autofree char *type = ssh_bytes_to_text(ssh_take_string(reader));
    if (!type || !g_str_has_suffix(type, CERTIFICATE_SUFFIX))
        return NULL;

    type[strlen(type) - strlen(CERTIFICATE_SUFFIX)] = '\0';
    int fields = count_key_fields(type);
    if (fields == 0)
        return NULL;

    GByteArray *plain = g_byte_array_new();
    ssh_put_string(plain, ssh_bytes_of_text(type));
    ssh_take_string(reader); /* a nonce */
    for (int i = 0; i < fields; i++)
        ssh_put_string(plain, ssh_take_string(reader));
    return plain;
}

/* OpenSSH's PROTOCOL.certkeys. */
bool ssh_certificate_parse(SshBytes key, SshCertificate *certificate) {
    SshReader reader = {.rest = key};
    g_autoptr(GByteArray) plain = take_certified_key(&reader);
    if (!plain)
        return false;

    ssh_take_u64(&reader); /* the serial number */
    certificate->is_for_host = ssh_take_u32(&reader) == HOST_CERTIFICATE;
    ssh_take_string(&reader); /* the key's ID */
    certificate->principals = ssh_take_string(&reader);
    certificate->valid_after = ssh_take_u64(&reader);
    certificate->valid_before = ssh_take_u64(&reader);
    certificate->has_critical_options = ssh_take_string(&reader).size > 0;
    ssh_take_string(&reader); /* extensions */
    ssh_take_string(&reader); /* reserved */
    certificate->authority = ssh_take_string(&reader);
    ssh_take_string(&reader); /* the signature */
    return ssh_reader_is_done(&reader);
}

GBytes *ssh_key_without_certificate(SshBytes key) {
    SshReader reader = {.rest = key};
    GByteArray *plain = take_certified_key(&reader);
    if (!plain)
        return g_bytes_new(key.data, key.size);
    return g_byte_array_free_to_bytes(plain);
}
