/* The files that say where git and gh have a login. A host's name from them ends up in a command, or in git's input. */
#include "broker/vault/sources.h"
#include "policy/rules/net.h"
#include "tests/fuzz/fuzz.h"

#define GH_COMMAND "gh auth token --hostname "

/* The linker puts these in the place of the vault's functions. */
const Secret *__wrap_vault_add_deferred(Vault *vault, const char *name, const char *source, const char *example,
                                        const char *const *hosts, SecretFetch fetch, void *data);
const Secret *__wrap_vault_add_deferred(Vault *vault G_GNUC_UNUSED, const char *name, const char *source,
                                        const char *example G_GNUC_UNUSED, const char *const *hosts,
                                        SecretFetch fetch G_GNUC_UNUSED, void *data) {
    static Secret secret = {.stand_in = "stand-in"};
    g_assert_null(strpbrk(hosts[0], "*/"));

    if (g_str_equal(name, "gh")) {
        g_assert_true(g_regex_match_simple("\\A" GH_COMMAND "[a-z0-9.][a-z0-9.-]*\\z", source, 0, 0));
        return &secret;
    }

    g_autofree char *question = data;
    g_assert_true(g_regex_match_simple("\\Aurl=https://[^\r\n]*\n\\z", question, G_REGEX_RAW, 0));
    return &secret;
}

void __wrap_vault_mark_claimed(const Secret *secret);
void __wrap_vault_mark_claimed(const Secret *secret G_GNUC_UNUSED) {
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    fuzz_put(".config/gh/hosts.yml", data, size);
    fuzz_put(".git-credentials", data, size);

    /* The input is also the URL of the project's remote, which a run may have written. */
    g_autofree char *text = fuzz_text(data, size);
    const Setup setup = {.git_logins = {.of_project = (char *[]){text, NULL}, .of_user = (char *[]){NULL}}};
    g_auto(GStrv) variables = g_new0(char *, 1);
    sources_add(&(Sources){.setup = &setup, .policy = shipped_policy(), .variables = &variables});
    return 0;
}
