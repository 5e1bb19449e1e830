#include "broker/net/network.h"

Network network_make(const Files *files, const Asker *asker, bool asks_at_lookup) {
    Names *names = names_new();
    return (Network){
        .access = files->access,
        .asker = asker,
        .floor = files->floor,
        .files = files,
        .names = names,
        .nameserver = nameserver_new(asker, names, asks_at_lookup),
        .own_sockets = own_sockets_new(),
        .own_files = own_files_new(),
    };
}
