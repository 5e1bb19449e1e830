#include "policy/config/target.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/device.h"
#include "policy/rules/net.h"
#include "policy/rules/secret_target.h"

static char *sign_parse(const char *text, GError **error) {
    if (g_ascii_strcasecmp(text, SIGN_GIT) == 0)
        return g_strdup(SIGN_GIT);

    (void)fail(error, "only git's commits and tags can be signed, and not '%s'; write sign " SIGN_GIT, text);
    return NULL;
}

char *target_parse(Kind kind, const char *text, const char *base, GPtrArray *trail, GError **error) {
    if (!text[0]) {
        (void)fail(error, "the %s target is empty", kind_name(kind));
        return NULL;
    }

    if (kind == KIND_NET)
        return net_parse(text, error);
    if (kind == KIND_LISTEN)
        return net_parse_listen(text, error);
    if (kind == KIND_DEVICE)
        return device_parse(text, base, error);
    if (kind_is_secret(kind))
        return secret_target_parse(text, error);
    if (kind == KIND_SSH)
        return ssh_target_parse(text, error);
    if (kind == KIND_SIGN)
        return sign_parse(text, error);
    if (kind == KIND_SOCKET && text[0] == '@')
        return g_strdup(text);

    g_autofree char *absolute = path_expand(text, places_home(), base);
    return path_canonical(absolute, trail);
}
