#include "broker/launch/secrets.h"

#include "broker/vault/sources.h"

#include <fcntl.h>

static void prepare_keys(const SecretsPlan *plan, Services *services) {
    services->access.sources.ssh_files = ssh_files_new();
    services->programs.keys = keys_new(plan, services->access.sources.ssh_files);

    /* The run may connect to its agent as to a server of its own. */
    const char *socket = keys_socket_path(services->programs.keys);
    if (socket)
        own_files_add(services->network.own_files, AT_FDCWD, socket);
}

void secrets_prepare(const SecretsPlan *plan, Services *services) {
    services->vault = plan->vault;
    services->prctls.inside.vault = plan->vault;
    outside_environment_init(plan->subject, services->asker.grants);
    sources_add(&(Sources){plan->setup, plan->policy, plan->vault, plan->variables});
    prepare_keys(plan, services);

    /* This comes last, since it looks at what is in the vault. */
    services->network.lending = lending_new(plan);
    services->files.lending = services->network.lending;
}
