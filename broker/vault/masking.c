#include "broker/vault/masking.h"

#include "secrets/mask/names.h"

#define TAG_SHAPE "000000"

typedef struct {
    Vault *vault;
    Namer namer;
} Masking;

static char *stand_in_for(const Span *span, void *data) {
    Masking *masking = data;

    /* A line's tag goes by its text, so that it stays when the lines above it change. */
    if (span->type != SPAN_SECRET)
        return vault_stand_in(masking->vault, span->value, masking->namer.source, TAG_SHAPE);

    g_autoptr(SecretName) name = namer_next(&masking->namer, span);
    if (!span->is_whole)
        return vault_stand_in(masking->vault, name->name, name->source, span->value);

    /* gh uses one login at GitHub's hosts for its API and for uploads too. */
    bool is_github = masking->namer.form == FORM_GH_HOSTS && g_strcmp0(name->host, "github.com") == 0;
    const char *hosts[] = {name->host, is_github ? "*.github.com" : NULL, NULL};
    const Secret *secret = vault_add(masking->vault, name->name, name->source, span->value, name->host ? hosts : NULL);
    return g_strdup(secret->stand_in);
}

View *masking_file(Vault *vault, SecretForm form, const char *path, GBytes *content, const char *companion) {
    Masking masking = {.vault = vault, .namer = {.form = form, .source = path}};
    View *view = view_new(form, content, companion, stand_in_for, &masking);
    namer_clear(&masking.namer);
    return view;
}

char *masking_variable(Vault *vault, const char *name, const char *value) {
    Masking masking = {.vault = vault, .namer = {.form = FORM_DOTENV, .source = "the environment"}};
    char *masked = view_of_variable(name, value, stand_in_for, &masking);
    namer_clear(&masking.namer);
    return masked;
}

GStrv masking_find_stand_ins(Vault *vault, SecretForm form, const char *path, GBytes *content, const char *companion) {
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_auto(Namer) namer = {.form = form, .source = path};
    g_autoptr(GPtrArray) spans = view_find_spans(form, content, companion);

    for (guint i = 0; i < spans->len; i++) {
        const Span *span = spans->pdata[i];
        g_autoptr(SecretName) name = span->type == SPAN_SECRET ? namer_next(&namer, span) : NULL;
        if (name && vault_is_stand_in(vault, name->name, name->source, name->host, span->value))
            g_strv_builder_add(found, span->value);
    }
    return g_strv_builder_end(found);
}
