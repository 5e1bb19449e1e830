#include "policy/config/target.h"

#include "base/disk.h"
#include "base/path.h"
#include "base/places.h"
#include "policy/config/device.h"
#include "policy/rules/net.h"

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
    if (kind == KIND_SOCKET && text[0] == '@')
        return g_strdup(text);

    g_autofree char *absolute = path_expand(text, places_home(), base);
    return path_canonical(absolute, trail);
}
