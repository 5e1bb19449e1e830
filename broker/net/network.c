#include "broker/net/network.h"

Network network_make(const Files *files, const Asker *asker, bool asks_at_lookup G_GNUC_UNUSED) {
    Names *names = names_new();
    return (Network){
        .access = files->access,
        .asker = asker,
        .floor = files->floor,
        .files = files,
        .names = names,
        .nameserver = nameserver_new(asker->subject, asker->grants, names),
        .own_sockets = own_sockets_new(),
    };
}
