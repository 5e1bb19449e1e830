#include "policy/scan/git_logins.h"

#include "policy/rules/git.h"

static GStrv https_urls(const GitIncludes *includes) {
    g_autoptr(GStrvBuilder) urls = g_strv_builder_new();
    for (guint i = 0; i < includes->urls->len; i++)
        if (g_strcmp0(g_uri_peek_scheme(includes->urls->pdata[i]), "https") == 0)
            g_strv_builder_add(urls, includes->urls->pdata[i]);
    return g_strv_builder_end(urls);
}

GitLogins git_logins_find(const GitIncludes *global, const char *git_dir) {
    /* An editor lends its own logins to the git in its terminal through GIT_ASKPASS. */
    if (!global->has_credential_helper && !g_getenv("GIT_ASKPASS"))
        return (GitLogins){0};

    g_autoptr(GitIncludes) own = git_includes_new();
    if (git_dir) {
        g_autofree char *config = g_build_filename(git_dir, git_entry_name(GIT_CONFIG), NULL);
        git_includes_read(own, config);
    }
    return (GitLogins){.of_project = https_urls(own), .of_user = https_urls(global)};
}

void git_logins_clear(GitLogins *logins) {
    g_clear_pointer(&logins->of_project, g_strfreev);
    g_clear_pointer(&logins->of_user, g_strfreev);
}
