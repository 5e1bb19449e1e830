#include "daemon/requests/domain.h"

#include "policy/rules/net.h"

#include <libpsl.h>
#include <string.h>

/* The newer of the system's Public Suffix List and libpsl's own, read on first use. NULL if there is neither. */
static const psl_ctx_t *public_suffixes(void) {
    static const psl_ctx_t *list;
    if (!list)
        list = psl_latest(NULL);
    return list;
}

char *domain_wider_target(const char *target) {
    if (!net_is_name(target))
        return NULL;

    const psl_ctx_t *list = public_suffixes();
    if (!list)
        return NULL;

    /* The registrable domain is the widest name that has one owner, so the host has to lie below it. */
    const char *registrable = psl_registrable_domain(list, target);
    if (!registrable || g_str_equal(registrable, target))
        return NULL;

    return g_strconcat("*", strchr(target, '.'), NULL);
}
