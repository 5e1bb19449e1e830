#include "broker/keys/gpg.h"

#include "base/disk.h"
#include "base/places.h"
#include "broker/guards/tool.h"
#include "broker/keys/inventory.h"
#include "broker/vault/git_settings.h"
#include "broker/vault/outside.h"
#include "secrets/gpg/payload.h"
#include "secrets/ssh/client.h"

#include <string.h>

/* gpg is to use no terminal and no network, whatever its settings or a signature say. */
#define COMMON_ARGUMENTS "gpg", "--batch", "--no-tty", "--disable-dirmngr", "--no-auto-key-retrieve"

/* gpg's settings can name programs, so it must not run outside on a home that the run can write. */
static bool home_is_users(const Subject *subject, const Policy *policy, const char *home) {
    g_autofree char *settings = g_build_filename(home, "gpg.conf", NULL);
    return path_is_directory(home) && path_is_beyond_run(subject, policy, settings);
}

void gpg_prepare(const SecretsPlan *plan) {
    g_autofree char *home = gpg_home();
    if (!home_is_users(plan->subject, plan->policy, home))
        return;

    g_autofree char *program = places_helper("askfirst-gpg");
    git_settings_add(plan->variables, "gpg.program", program);
    *plan->variables = g_environ_setenv(*plan->variables, GPG_HOME_VARIABLE, home, TRUE);
}

static bool run_gpg(const Asker *asker, OutsideCommand command, OutsideResult *result, GError **error) {
    g_autofree char *home = gpg_home();
    g_autoptr(Policy) policy = grant_cache_policy(asker->grants, &(guint){0});
    if (!home_is_users(asker->subject, policy, home))
        return fail(error, "gpg is not run outside this run, since %s is missing or the run may write it", home);

    /* The user's terminal is the run's, where a pinentry would let the run read along. On /dev/null, one spins. */
    g_auto(GStrv) environment = g_environ_setenv(outside_environment(), "GPG_TTY", "/dev/null/no-terminal", TRUE);
    environment = g_environ_setenv(environment, "GNUPGHOME", home, TRUE);
    command.environment = environment;
    return outside_run(&command, result, error);
}

static GByteArray *reply_with(const OutsideResult *result) {
    return peer_reply_new(result->status, ssh_bytes_of_text(result->output), ssh_bytes_of_text(result->errors));
}

static bool explain_failure(const OutsideResult *result, const char *key, GError **error) {
    if (strstr(result->errors, "[GNUPG:] INV_SGNR "))
        return fail(error, "gpg has no key that can sign as %s; check user.signingKey against gpg -K", key);
    return fail(error,
                "gpg did not sign as %s; a passphrase is never typed inside a run, so if the key has one, use a "
                "graphical pinentry, or unlock it in another terminal with: echo | gpg --clearsign",
                key);
}

static bool sign(const Consent *consent, const Peer *peer, const char *key, SshBytes payload, OutsideResult *result,
                 GError **error) {
    if (!key || !gpg_is_key_name(key))
        return fail(error, "user.signingKey is not the name of a gpg key");
    if (gpg_payload_type(payload) == PAYLOAD_OTHER)
        return fail(error, "inside a run, your gpg keys sign only git's commits and tags; sign anything else outside "
                           "askfirst");

    Wish wish = peer_wish(peer, ACTION_SIGN, SIGN_GIT);
    if (!consent_obtain(consent, &wish, error))
        return false;

    const char *const argv[] = {COMMON_ARGUMENTS, "--status-fd=2", "-bsau", key, NULL};
    if (!run_gpg(consent->asker,
                 (OutsideCommand){.argv = argv, .input = payload.data, .input_size = payload.size, .extra = -1}, result,
                 error))
        return false;
    if (result->status != 0)
        return explain_failure(result, key, error);

    consent_log_use(consent, &wish, NULL, NULL);
    return true;
}

GByteArray *gpg_sign(const Consent *consent, const Peer *peer, SshBytes key, SshBytes payload) {
    g_autofree char *name = ssh_bytes_to_text(key);
    g_autoptr(GError) error = NULL;
    g_auto(OutsideResult) result = {0};
    if (sign(consent, peer, name, payload, &result, &error))
        return reply_with(&result);

    peer_complain(peer, error->message);
    return peer_refusal_new(GPG_EXIT_ERROR, error->message);
}

/* This uses only public keys, and so does not ask. */
GByteArray *gpg_verify(const Consent *consent, SshBytes signature, SshBytes payload) {
    if (!gpg_is_armored_signature(signature))
        return peer_refusal_new(GPG_EXIT_ERROR, "that is no detached gpg signature, so it cannot be verified in a run");

    AUTO_FD int file = tool_input(signature.data, signature.size);
    if (file < 0)
        return peer_refusal_new(GPG_EXIT_ERROR, g_strerror(errno));

    const char *const argv[] = {COMMON_ARGUMENTS,
                                "--no-auto-key-import",
                                "--verify-options=no-show-photos",
                                "--keyid-format=long",
                                "--status-fd=1",
                                "--verify",
                                OUTSIDE_EXTRA_FILE,
                                "-",
                                NULL};
    g_autoptr(GError) error = NULL;
    g_auto(OutsideResult) result = {0};
    if (!run_gpg(consent->asker,
                 (OutsideCommand){.argv = argv, .input = payload.data, .input_size = payload.size, .extra = file},
                 &result, &error))
        return peer_refusal_new(GPG_EXIT_ERROR, error->message);
    return reply_with(&result);
}
