#include "secrets/mask/hosts.h"

#include "secrets/mask/url.h"

#include <string.h>

/* The host in a setting, or `usual` where there is no such setting. */
static char *host_of_setting(const GArray *entries, const char *scope, const char *key, const char *usual) {
    g_autofree char *url = entries_find(entries, scope, key);
    return url ? url_host(url) : g_strdup(usual);
}

static char *npm_host(const Entry *credential, const GArray *entries) {
    if (!g_str_has_prefix(credential->key, "//"))
        return host_of_setting(entries, "", "registry", "registry.npmjs.org");

    const char *colon = strrchr(credential->key, ':');
    g_autofree char *registry = colon ? range_dup((Range){credential->key, colon}) : NULL;
    return registry ? url_host(registry) : NULL;
}

static char *yarn_host(const Entry *credential, const GArray *entries) {
    g_auto(GStrv) parents = g_strsplit(credential->scope, " ", -1);
    if (parents[0] && g_str_equal(parents[0], "npmRegistries"))
        return url_host(parents[1]);

    g_autofree char *for_all = host_of_setting(entries, "", "npmRegistryServer", "registry.yarnpkg.com");
    return host_of_setting(entries, credential->scope, "npmRegistryServer", for_all);
}

static char *gh_host(const Entry *credential) {
    g_autofree char *top = g_strndup(credential->scope, strcspn(credential->scope, " "));
    return url_host(top);
}

static char *pypi_host(const Entry *credential, const GArray *entries) {
    const char *usual = NULL;
    if (g_str_equal(credential->scope, "pypi"))
        usual = "upload.pypi.org";
    else if (g_str_equal(credential->scope, "testpypi"))
        usual = "test.pypi.org";
    return host_of_setting(entries, credential->scope, "repository", usual);
}

static char *cargo_host(const Entry *credential, const GArray *entries, const GArray *companion) {
    if (g_str_equal(credential->scope, "registry"))
        return g_strdup("crates.io");

    g_autofree char *configured = host_of_setting(companion, credential->scope, "index", NULL);
    return host_of_setting(entries, credential->scope, "index", configured);
}

char *hosts_find(SecretForm form, const Entry *credential, const GArray *entries, const GArray *companion) {
    switch (form) {
    case FORM_NPMRC:
        return npm_host(credential, entries);
    case FORM_YARNRC:
        return yarn_host(credential, entries);
    case FORM_GH_HOSTS:
        return gh_host(credential);
    case FORM_PYPIRC:
        return pypi_host(credential, entries);
    case FORM_CARGO:
        return cargo_host(credential, entries, companion);
    default:
        return NULL;
    }
}
