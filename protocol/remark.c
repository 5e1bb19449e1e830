#include "protocol/remark.h"

char *remark_new(const char *text) {
    if (!text)
        return NULL;

    g_autofree char *remark = g_strstrip(g_utf8_make_valid(text, -1));
    if (!remark[0])
        return NULL;
    if (g_utf8_strlen(remark, -1) <= REMARK_LENGTH)
        return g_steal_pointer(&remark);

    g_autofree char *head = g_utf8_substring(remark, 0, REMARK_LENGTH);
    return g_strconcat(head, "…", NULL);
}
