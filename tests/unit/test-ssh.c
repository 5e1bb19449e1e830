/* What askfirst makes of ssh's messages and files, and of what is handed to gpg. */
#include "secrets/gpg/payload.h"
#include "secrets/ssh/command_line.h"
#include "secrets/ssh/config.h"
#include "secrets/ssh/known_hosts.h"
#include "secrets/ssh/message.h"
#include "secrets/ssh/public_key.h"

#include "base/tree.h"

#include <fcntl.h>
#include <string.h>

#define ID "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

enum { USERAUTH_REQUEST = 50, USER_CERTIFICATE = 1, HOST_CERTIFICATE = 2, NOW = 1000 };

static void put_text(GByteArray *message, const char *text) {
    ssh_put_string(message, ssh_bytes_of_text(text));
}

static GByteArray *key_new(const char *material) {
    GByteArray *key = g_byte_array_new();
    put_text(key, "ssh-ed25519");
    put_text(key, material);
    return key;
}

static void test_only_a_whole_login_is_one(void) {
    g_autoptr(GByteArray) data = g_byte_array_new();
    put_text(data, "session");
    ssh_put_byte(data, USERAUTH_REQUEST);
    put_text(data, "git");
    put_text(data, "ssh-connection");
    put_text(data, "publickey");
    ssh_put_byte(data, 1);
    put_text(data, "ssh-ed25519");
    put_text(data, "key");
    size_t whole = data->len;
    ssh_put_byte(data, 0);

    for (size_t size = 0; size <= data->len; size++) {
        g_autoptr(GByteArray) message = g_byte_array_new();
        ssh_put_byte(message, AGENT_SIGN);
        put_text(message, "key");
        ssh_put_string(message, (SshBytes){data->data, size});
        ssh_put_u32(message, 0);

        AgentRequest request = agent_request_parse(ssh_bytes_of_array(message));
        g_assert_cmpint(request.type, ==, size == whole ? AGENT_REQUEST_LOG_IN : AGENT_REQUEST_SIGN_OTHER);
        g_assert_true(size != whole || ssh_bytes_is(request.user, "git"));
        g_assert_cmpint(agent_request_parse((SshBytes){message->data, message->len - 1}).type, ==, AGENT_REQUEST_OTHER);
    }
}

/* In `text`, KEY and OTHER stand for two keys. */
static char *find_host(const char *text, SshBytes key, const char *guess, guint16 port) {
    static const char *const names[] = {"KEY", "OTHER"};
    g_autoptr(GString) lines = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(GByteArray) named = key_new(names[i]);
        g_autofree char *line = g_strchomp(ssh_key_to_line(ssh_bytes_of_array(named)));
        g_string_replace(lines, names[i], line, 0);
    }

    g_autoptr(KnownHosts) known = known_hosts_new();
    known_hosts_add(known, lines->str);
    g_autoptr(GPtrArray) guesses = g_ptr_array_new_with_free_func(ssh_host_free);
    g_ptr_array_add(guesses, ssh_host_new(guess, port));

    g_autoptr(SshHost) host = known_hosts_find(known, key, guesses, NOW);
    return host ? g_strdup_printf("%s:%u", host->name, host->port) : NULL;
}

static void test_known_hosts(void) {
    static const struct {
        const char *text, *guess;
        guint16 port;
        const char *found;
    } cases[] = {
        {"a.org,b.org KEY comment", "b.org", 22, "b.org:22"},
        {"a.org KEY\nb.org OTHER", "b.org", 22, "a.org:22"},
        {"\xef\xbb\xbf A.org\tKEY\r\n\r\n", "a.ORG", 22, "a.org:22"},
        {"[a.org]:2222 KEY", "a.org", 22, "a.org:2222"},
        {"a.org KEY", "a.org", 2222, "a.org:2222"},
        {"a.org KEY\n[a.org]:2222 OTHER", "a.org", 2222, "a.org:22"},
        {"*.org,!b.org KEY", "a.org", 22, "a.org:22"},
        {"*.org,!b.org KEY", "b.org", 22, NULL},
        {"|1|c2FsdA==|7MSF+MCNbDxp39CTs0P7/frh8Lo= KEY", "a.org", 22, "a.org:22"},
        {"|1|c2FsdA==|7MSF+MCNbDxp39CTs0P7/frh8Lo= KEY", "b.org", 22, NULL},
        {"a.org KEY\n@revoked * KEY", "a.org", 22, NULL},
        {"@cert-authority a.org KEY", "a.org", 22, NULL},
        {"#a.org KEY\n@future a.org KEY\na.org\nb.org ssh-rsa", "a.org", 22, NULL},
    };

    g_autoptr(GByteArray) key = key_new("KEY");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = find_host(cases[i].text, ssh_bytes_of_array(key), cases[i].guess, cases[i].port);
        g_assert_cmpstr(found, ==, cases[i].found);
    }
}

/* It certifies KEY, and names OTHER as its authority. */
static GByteArray *certificate_new(guint32 type, const char *principal, guint32 valid_before) {
    g_autoptr(GByteArray) principals = g_byte_array_new();
    g_autoptr(GByteArray) authority = key_new("OTHER");
    if (principal)
        put_text(principals, principal);

    GByteArray *certificate = g_byte_array_new();
    put_text(certificate, "ssh-ed25519-cert-v01@openssh.com");
    put_text(certificate, "nonce");
    put_text(certificate, "KEY");
    ssh_put_u32(certificate, 0);
    ssh_put_u32(certificate, 1);
    ssh_put_u32(certificate, type);
    put_text(certificate, "id");
    ssh_put_string(certificate, ssh_bytes_of_array(principals));

    /* Two times of 64 bits, and three empty strings */
    const guint32 numbers[] = {0, 0, 0, valid_before, 0, 0, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        ssh_put_u32(certificate, numbers[i]);
    ssh_put_string(certificate, ssh_bytes_of_array(authority));
    put_text(certificate, "signature");
    return certificate;
}

static void test_host_certificates(void) {
    static const struct {
        const char *text, *principal;
        guint32 type, valid_before;
        const char *found;
    } cases[] = {
        {"@cert-authority *.org OTHER", "a.org", HOST_CERTIFICATE, NOW + 1, "a.org:22"},
        {"@cert-authority *.org OTHER", "a.org", HOST_CERTIFICATE, NOW, NULL},
        {"@cert-authority *.org OTHER", "a.org", USER_CERTIFICATE, NOW + 1, NULL},
        {"@cert-authority *.org OTHER", "b.org", HOST_CERTIFICATE, NOW + 1, NULL},
        {"@cert-authority *.org OTHER", NULL, HOST_CERTIFICATE, NOW + 1, NULL},
        {"@cert-authority *.net OTHER", "a.org", HOST_CERTIFICATE, NOW + 1, NULL},
        {"@cert-authority *.org OTHER\n@revoked * OTHER", "a.org", HOST_CERTIFICATE, NOW + 1, NULL},
        {"a.org OTHER", "a.org", HOST_CERTIFICATE, NOW + 1, NULL},
        {"b.org KEY", "a.org", HOST_CERTIFICATE, NOW + 1, "b.org:22"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GByteArray) key = certificate_new(cases[i].type, cases[i].principal, cases[i].valid_before);
        g_autofree char *found = find_host(cases[i].text, ssh_bytes_of_array(key), "a.org", SSH_PORT);
        g_assert_cmpstr(found, ==, cases[i].found);
    }
}

static void test_command_line(void) {
    static const struct {
        const char *line, *host;
        guint16 port;
        bool stays_here;
    } cases[] = {
        {"-o SendEnv=GIT_PROTOCOL -p 2222 git@a.org git-upload-pack -p 1", "a.org", 2222, false},
        {"-vp2222 -oVerifyHostKeyDNS=no a.org", "a.org", 2222, false},
        {"-l git -- a.org sftp", "a.org", 0, false},
        {"a.org -- -G", "a.org", 0, false},
        {"ssh://git@a.org:7", "a.org", 7, false},
        {"-vG a.org", "a.org", 0, true},
        {"-O exit a.org", "a.org", 0, true},
        {"-p", NULL, 0, false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) words = g_strsplit(cases[i].line, " ", -1);
        g_auto(SshDestination) destination = ssh_destination_of((const char *const *)words);
        g_assert_cmpstr(destination.host, ==, cases[i].host);
        g_assert_cmpint(destination.port, ==, cases[i].port);
        g_assert_cmpint(destination.stays_here, ==, cases[i].stays_here);
    }
}

static void put_file(const char *home, const char *name, const char *text) {
    g_autofree char *path = g_build_filename(home, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static bool has_path(GPtrArray *paths, const char *home, const char *name) {
    g_autofree char *path = g_build_filename(home, name, NULL);
    return g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL);
}

static bool trusts(const char *file, const void *data G_GNUC_UNUSED) {
    return !g_str_has_suffix(file, "/writable");
}

static void test_config(void) {
    g_autofree char *home = g_dir_make_tmp(NULL, NULL);
    put_file(home, ".ssh/config",
             "\xef\xbb\xbfInclude config teams/*/main writable\r\n# IdentityFile ~/commented\r\n"
             "Host a\r\n\tidentityFILE = \"~/my key.pub\" # why\r\n IdentityFile ~/by-%h\n IdentityFile relative\n");
    put_file(home, ".ssh/teams/one/main", "UserKnownHostsFile %d/first ~/second\n");
    put_file(home, ".ssh/writable", "IdentityFile ~/planted\n");

    g_autoptr(SshConfig) config = ssh_config_load(home, trusts, NULL);
    g_assert_true(has_path(config->identities, home, "my key"));
    g_assert_true(has_path(config->identities, home, ".ssh/id_rsa"));
    g_assert_false(has_path(config->identities, home, "commented"));
    g_assert_false(has_path(config->identities, home, "planted"));
    g_assert_false(has_path(config->identities, home, ".ssh/relative"));
    g_assert_true(has_path(config->known_hosts, home, "first"));
    g_assert_true(has_path(config->known_hosts, home, "second"));
    g_assert_true(has_path(config->folders, home, ".ssh/teams"));
    g_assert_false(has_path(config->folders, home, ".ssh"));
    tree_remove(AT_FDCWD, home);
}

static void test_gpg_payload(void) {
    static const struct {
        const char *text;
        PayloadType type;
    } cases[] = {
        {"tree " ID "\nparent " ID "\nparent " ID "\nauthor a\ncommitter c\n\nwhy\n", PAYLOAD_COMMIT},
        {"object " ID "\ntype commit\ntag v1\ntagger t\n\nwhy\n", PAYLOAD_TAG},
        {"tree " ID "0\nauthor a\ncommitter c\n", PAYLOAD_OTHER},
        {"tree " ID "\nI owe you a million\nauthor a\ncommitter c\n", PAYLOAD_OTHER},
        {"certificate version 0.1\npusher p\n", PAYLOAD_OTHER},
        {"", PAYLOAD_OTHER},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(gpg_payload_type(ssh_bytes_of_text(cases[i].text)), ==, cases[i].type);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ssh/only-a-whole-login-is-one", test_only_a_whole_login_is_one);
    g_test_add_func("/ssh/known-hosts", test_known_hosts);
    g_test_add_func("/ssh/host-certificates", test_host_certificates);
    g_test_add_func("/ssh/command-line", test_command_line);
    g_test_add_func("/ssh/config", test_config);
    g_test_add_func("/gpg/payload", test_gpg_payload);
    return g_test_run();
}
