#include "secrets/mask/git_credentials.h"

#include "secrets/mask/url.h"

#include <string.h>

static bool parse_line(Range line, Url *url) {
    if (!url_find(line, url) || url->rest.end != line.end)
        return false;
    if (line.start + strspn(line.start, G_CSET_a_2_z) + strlen("://") != url->user.start)
        return false;
    if (memchr(url->rest.start, '@', range_length(url->rest)))
        return false;
    return url->user_is_token || range_length(url->password) > 0;
}

void git_credentials_find_spans(Spans *spans) {
    for (Range whole = range_line(spans->text); *whole.start; whole = range_line(range_next_line(whole))) {
        Range line = range_trim(whole);
        Url url;
        if (!parse_line(line, &url)) {
            spans_add_unknown(spans, line);
            continue;
        }

        if (url.user_is_token)
            url_hide_credential(spans, &url, url.user);
        url_hide_credential(spans, &url, url.password);
    }
}
