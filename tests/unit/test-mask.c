/* Masked views, the way back from them, and the stand-ins in them. */
#include "broker/lend/foresight.h"
#include "broker/vault/masking.h"
#include "secrets/mask/names.h"
#include "secrets/mask/unmask.h"
#include "secrets/stand_in.h"
#include "tests/unit/fixture.h"
#include "tests/unit/shipped.h"

#include <string.h>

static GBytes *bytes_of(const char *text) {
    return g_bytes_new(text, strlen(text));
}

static const char *text_of(GBytes *bytes) {
    return kept(g_strndup(g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "", g_bytes_get_size(bytes)));
}

static char *crosses(const Span *span, void *data G_GNUC_UNUSED) {
    return span->type == SPAN_SECRET ? g_strnfill(strlen(span->value), 'X') : g_strdup("1");
}

static void assert_views(SecretForm form, const char *const (*cases)[2]) {
    for (; (*cases)[0]; cases++) {
        g_autoptr(GBytes) real = bytes_of((*cases)[0]);
        g_autoptr(View) view = view_new(form, real, NULL, crosses, NULL);
        g_assert_cmpstr(text_of(view->masked), ==, (*cases)[1] ? (*cases)[1] : (*cases)[0]);
    }
}

/* Each case is a text and its view, or NULL where that is the same. */
#define CASES(...) ((const char *const[][2]){__VA_ARGS__, {NULL, NULL}})

static void test_harmless_values_stay(void) {
    assert_views(FORM_DOTENV, CASES({"PORT=3000\r\nDEBUG=true\r\n", NULL},
                                    {"\xef\xbb\xbf"
                                     "export MODE = dev",
                                     NULL},
                                    {"URL=http://localhost:${PORT}/api", NULL}, {"DIR='./data/files' # Uploads", NULL},
                                    {"VITE_ID=a81f3c97d2e4b605", NULL}, {"API_KEY=\nB=${API_KEY}", NULL}));
}

static void test_usual_settings_stay(void) {
    assert_views(FORM_DOTENV,
                 CASES({"TZ=America/Los_Angeles\nMODULE=config.settings.development", NULL},
                       {"DB_NAME=myapp_development\nMAIL_FROM=noreply@example.com", NULL},
                       {"HOSTS=localhost,127.0.0.1\nORIGINS=http://localhost:3000,https://app.example.com", NULL},
                       {"SESSION_COOKIE_SECURE=false\nAUTH_URL=http://localhost:3000/api/auth", NULL},
                       {"BCRYPT_SALT_ROUNDS=10\nJWT_EXPIRES_IN=7d", NULL}));
}

static void test_other_values_go(void) {
    assert_views(FORM_DOTENV,
                 CASES({"U=redis://hush@db:6379", "U=redis://XXXX@db:6379"}, {"PASSWORD='a${b}c'", "PASSWORD='XXXXXX'"},
                       {"DBPW=abc\nDB_PWD2=abc", "DBPW=XXX\nDB_PWD2=XXX"},
                       {"SALT=10\nJWT_EXPIRES_IN=abc", "SALT=XX\nJWT_EXPIRES_IN=XXX"}));
    assert_views(FORM_DOTENV,
                 CASES({"PASSWORD=dev", "PASSWORD=XXX"}, {"ID=a81f3c97d2e4b605", "ID=XXXXXXXXXXXXXXXX"},
                       {"PIN=1234", "PIN=XXXX"}, {"VITE_SECRET=abc", "VITE_SECRET=XXX"},
                       {"KEY=\"ab\ncd\\nef\"", "KEY=\"XX\nXX\\nXX\""}, {"KEY=${A:-abc}", "KEY=${A:-XXX}"},
                       {"KEY=ab # was cd", "KEY=XX #~1     "}, {"#KEY=abc\n", "#~1     \n"},
                       {"DB=pg://me:p%40ss@db/app", "DB=pg://me:%58XXX@db/app"},
                       {"DB=pg://me:a/b#c@db/app", "DB=pg://me:XXXXX@db/app"},
                       {"U=https://a.example/x/a81f3c97d2e4b605", "U=https://a.example/x/XXXXXXXXXXXXXXXX"},
                       {"KEY=\"abc\nA=1", "#~1     \nA=1"}, {"KEY: abc", "#~1     "}));
}

static void test_settings_lose_only_credentials(void) {
    assert_views(FORM_NPMRC,
                 CASES({"//a.example/:_authToken=${NPM_TOKEN}\nauth-type=web", NULL},
                       {"_authToken = \"abc\"\r\n", "_authToken = \"XXX\"\r\n"}, {"_auth=bWU6YWJj", "_auth=bWU6WFhY"}));
    assert_views(FORM_PIP, CASES({"[global]\nproxy = me:abc@proxy:80", "[global]\nproxy = me:XXX@proxy:80"}));
    assert_views(FORM_NETRC, CASES({"machine a login me password \"a b\"", "machine a login me password \"XXX\""}));
    assert_views(FORM_PYPIRC, CASES({"[a]\nPassword: ab\n  cd", "[a]\nPassword: XX\n  XX"}));
    assert_views(FORM_CARGO, CASES({"a = { token = \"abc\" }", "a = { token = \"XXX\" }"}));
    assert_views(FORM_GIT_CREDENTIALS, CASES({"https://me:abc@a.example\nabc", "https://me:XXX@a.example\n#~1"}));
}

static void test_each_credential_has_its_name_and_host(void) {
    static const char *const cases[][4] = {
        {"~/.npmrc", "//a.example:8443/x/:_authToken=abc", "npm", "a.example:8443"},
        {"~/.yarnrc.yml", "npmAuthToken: abc", "npm", "registry.yarnpkg.com"},
        {"~/.netrc", "machine a.example password abc\ndefault password def", "netrc", "a.example"},
        {"~/.pypirc", "[pypi]\npassword = abc", "pypi", "upload.pypi.org"},
        {"~/.cargo/credentials.toml", "[registry]\ntoken = 'abc'", "cargo", "crates.io"},
        {"~/.config/gh/hosts.yml", "github.com:\n  oauth_token: abc", "gh", "github.com"},
        {"~/.git-credentials", "https://me:abc@a.example%3a8443", "git", "a.example:8443"},
        {"~/app/.env", "PORT=1\nAPI_KEY=abc", "API_KEY", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        make_file(cases[i][0], cases[i][1]);
        /* A vault lasts as long as its process. */
        static Vault *volatile vaults[G_N_ELEMENTS(cases)];
        Vault *vault = vaults[i] = vault_new("tester", NULL);
        foresight_add_file(vault, shipped_policy(), at(cases[i][0]));
        g_autoptr(GPtrArray) secrets = vault_list(vault);
        g_assert_cmpuint(secrets->len, ==, 1);

        const Secret *secret = secrets->pdata[0];
        g_assert_cmpstr(secret->name, ==, cases[i][2]);
        g_assert_cmpstr(secret->hosts ? secret->hosts[0] : NULL, ==, cases[i][3]);
    }
}

static void test_stand_in_tells_only_the_shape(void) {
    g_autoptr(GBytes) key = bytes_of("key");
    const char *stand_in = kept(stand_in_make(key, "a", "ghp_Abc123Abc123"));
    g_assert_true(g_regex_match_simple("^ghp_[A-Za-z0-9]{12}$", stand_in, 0, 0));
    g_assert_cmpstr(kept(stand_in_make(key, "a", "ghp_Xyz789Xyz789")), ==, stand_in);
    g_assert_cmpstr(kept(stand_in_make(key, "b", "ghp_Abc123Abc123")), !=, stand_in);
}

/* Random dotenv files. Every secret in them starts with MARK. */

#define MARK "Hu5h"

static char *random_line(guint number) {
    static const char *const names[] = {"API_KEY", "export DB_PASSWORD", "  SESSION", "x.y", "# TOKEN"};
    static const char *const equals[] = {"=", " = ", ": "};
    static const char *const values[] = {"@",     "'@'", "\"@\"",        "\"@\n@\"",  "@ # @",   "`@`",
                                         "${A}@", "@$@", "pg://me:@\1h", "\"@\\n@\"", "${A:-@}", "https://h/a?sig=@"};

    g_autofree char *secret = g_strdup_printf(MARK "%08xQ%04x", g_test_rand_int(), number);
    g_autoptr(GString) value = g_string_new(PICK(values));
    g_string_replace(value, "@", secret, 0);
    g_string_replace(value, "\1", "@", 0);
    return g_strconcat(PICK(names), PICK(equals), value->str, g_test_rand_bit() ? "\n" : "\r\n", NULL);
}

static bool is_never_stand_in(const char *text G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
    return false;
}

static void test_random_files_hide_all_and_come_back(void) {
    static Vault *vault;
    vault = vault_new("agent", NULL);

    for (int i = 0; i < 300; i++) {
        g_autoptr(GString) text = g_string_new("");
        for (guint line = g_test_rand_int_range(1, 8); line > 0; line--)
            g_string_append(text, kept(random_line(line)));

        g_autoptr(GBytes) real = bytes_of(text->str);
        g_autoptr(View) view = masking_file(vault, FORM_DOTENV, "/.env", real, NULL);
        g_assert_cmpuint(g_bytes_get_size(view->masked), ==, text->len);
        g_assert_null(strstr(text_of(view->masked), MARK));

        g_autoptr(GPtrArray) olds = g_ptr_array_new();
        g_ptr_array_add(olds, view);
        g_autoptr(GBytes) edited = bytes_of(kept(g_strconcat("NEW=1\n", text_of(view->masked), NULL)));
        g_autoptr(GBytes) back = unmask(olds, edited, is_never_stand_in, NULL);
        g_assert_cmpstr(text_of(back), ==, kept(g_strconcat("NEW=1\n", text->str, NULL)));
    }
}

void add_tests(void) {
    fixture_add("/mask/harmless-values-stay", test_harmless_values_stay);
    fixture_add("/mask/usual-settings-stay", test_usual_settings_stay);
    fixture_add("/mask/other-values-go", test_other_values_go);
    fixture_add("/mask/settings-lose-only-credentials", test_settings_lose_only_credentials);
    fixture_add("/mask/each-credential-has-its-name-and-host", test_each_credential_has_its_name_and_host);
    fixture_add("/mask/stand-in-tells-only-the-shape", test_stand_in_tells_only_the_shape);
    fixture_add("/mask/random-files-hide-all-and-come-back", test_random_files_hide_all_and_come_back);
}
