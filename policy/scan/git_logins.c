#include "policy/scan/git_logins.h"

#include "policy/rules/git.h"

static void add_https_urls(GStrvBuilder *urls, const GitIncludes *includes) {
    for (guint i = 0; i < includes->urls->len; i++)
        if (g_strcmp0(g_uri_peek_scheme(includes->urls->pdata[i]), "https") == 0)
            g_strv_builder_add(urls, includes->urls->pdata[i]);
}

GStrv git_login_urls(const GitIncludes *global, const char *git_dir) {
    /* An editor lends its own logins to the git in its terminal through GIT_ASKPASS. */
    if (!global->has_credential_helper && !g_getenv("GIT_ASKPASS"))
        return NULL;

    g_autoptr(GitIncludes) own = git_includes_new();
    if (git_dir) {
        g_autofree char *config = g_build_filename(git_dir, git_entry_name(GIT_CONFIG), NULL);
        git_includes_read(own, config);
    }

    g_autoptr(GStrvBuilder) urls = g_strv_builder_new();
    add_https_urls(urls, own);
    add_https_urls(urls, global);
    return g_strv_builder_end(urls);
}
