#include "broker/lend/trust.h"

#include "base/disk.h"
#include "base/places.h"
#include "broker/lend/client_settings.h"
#include "broker/lend/roots.h"

#include <sys/stat.h>

#define EXTRA_VARIABLE "NODE_EXTRA_CA_CERTS"
#define WGETRC_VARIABLE "SYSTEM_WGETRC"

/* Between them, these reach nearly every client. */
static const char *const usual_variables[] = {"SSL_CERT_FILE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", NULL};

/* Each of these, if the user has set it, outweighs those for some client. */
static const char *const other_variables[] = {
    "AWS_CA_BUNDLE",     "CARGO_HTTP_CAINFO", "CODEX_CA_CERTIFICATE", "CURL_CA_BUNDLE", "DENO_CERT",
    "NIX_SSL_CERT_FILE", "NPM_CONFIG_CAFILE", "npm_config_cafile",    "PIP_CERT",       NULL,
};

static const char *const file_names[TRUST_NONE] = {
    [TRUST_BUNDLE] = "bundle.pem",
    [TRUST_EXTRA] = "extra.pem",
};

struct Trust {
    char *paths[TRUST_NONE];
    GString *users;
    GString *extra;
    char *all; /* made once, when it is first needed */
};

static void set_variables(const Trust *trust, GStrv *variables) {
    for (const char *const *name = usual_variables; *name; name++)
        *variables = g_environ_setenv(*variables, *name, trust->paths[TRUST_BUNDLE], TRUE);

    for (const char *const *name = other_variables; *name; name++)
        if (g_environ_getenv(*variables, *name))
            *variables = g_environ_setenv(*variables, *name, trust->paths[TRUST_BUNDLE], TRUE);

    *variables = g_environ_setenv(*variables, EXTRA_VARIABLE, trust->paths[TRUST_EXTRA], TRUE);
}

/* wget heeds no variable that names certificates, and wants its settings to be a file on the disk. */
static void set_wget_settings(const Trust *trust, const char *temporary, GStrv *variables) {
    if (g_environ_getenv(*variables, WGETRC_VARIABLE))
        return;

    g_autofree char *systems = NULL;
    g_file_get_contents("/etc/wgetrc", &systems, NULL, NULL);

    g_autofree char *path = g_build_filename(temporary, ".wgetrc", NULL);
    g_autofree char *text =
        g_strdup_printf("%s\nca_certificate = %s\n", systems ? systems : "", trust->paths[TRUST_BUNDLE]);
    if (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR | S_IWUSR, NULL))
        *variables = g_environ_setenv(*variables, WGETRC_VARIABLE, path, TRUE);
}

static void set_clients_variables(Trust *trust, const SecretsPlan *plan) {
    g_auto(GStrv) names = client_settings_take_over(trust->users, plan);
    for (char **name = names; *name; name++)
        *plan->variables = g_environ_setenv(*plan->variables, *name, trust->paths[TRUST_BUNDLE], TRUE);
}

Trust *trust_new(const SecretsPlan *plan) {
    Trust *trust = g_new0(Trust, 1);
    g_autofree char *spelled = places_helper("trust");
    g_autofree char *folder = path_canonical(spelled, NULL);
    for (TrustFile file = 0; file < TRUST_NONE; file++)
        trust->paths[file] = g_build_filename(folder, file_names[file], NULL);

    trust->extra = g_string_new("");
    roots_add_file(trust->extra, g_getenv(EXTRA_VARIABLE));

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)usual_variables);
    g_strv_builder_addv(builder, (const char **)other_variables);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    trust->users = g_string_new(trust->extra->str);
    roots_add_users(trust->users, (const char *const *)names);

    set_variables(trust, plan->variables);
    set_clients_variables(trust, plan);
    set_wget_settings(trust, plan->temporary, plan->variables);
    return trust;
}

TrustFile trust_file_at(const Trust *trust, const char *path) {
    TrustFile file = 0;
    while (file < TRUST_NONE && !g_str_equal(path, trust->paths[file]))
        file++;
    return file;
}

const char *trust_roots(Trust *trust) {
    if (g_once_init_enter(&trust->all)) {
        g_autoptr(GString) all = g_string_new(trust->users->str);
        roots_add_systems(all);
        g_once_init_leave(&trust->all, roots_without_repeats(all->str));
    }
    return trust->all;
}

char *trust_content(Trust *trust, TrustFile file, const char *authorities) {
    return g_strconcat(file == TRUST_EXTRA ? trust->extra->str : trust_roots(trust), authorities, NULL);
}

bool trust_sets_variable(const char *name) {
    if (g_str_equal(name, EXTRA_VARIABLE) || g_str_equal(name, WGETRC_VARIABLE))
        return true;
    return g_strv_contains(usual_variables, name) || g_strv_contains(other_variables, name);
}
