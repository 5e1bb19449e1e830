#include "secrets/lender/credential.h"

#include <string.h>

#define BASIC "Basic "

/* A host may publish any other field, as it may a URL or a body. */
static const char *const credential_fields[] = {
    "api-key",         "apikey",         "authorization", "circle-token", "deploy-token",
    "job-token",       "private-token",  "x-api-key",     "x-auth-token", "x-goog-api-key",
    "x-jfrog-art-api", "x-nuget-apikey", "x-vault-token", NULL,
};

typedef struct {
    char *user;
    char *password;
} Login;

static void login_clear(Login *login) {
    g_free(login->user);
    g_free(login->password);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Login, login_clear)

static const char *after_scheme(const char *value) {
    const char *space = strchr(value, ' ');
    return space ? space + strspn(space, " ") : value;
}

static bool parse_login(const char *value, Login *login) {
    if (g_ascii_strncasecmp(value, BASIC, strlen(BASIC)) != 0)
        return false;

    gsize size;
    g_autofree char *decoded = (char *)g_base64_decode(after_scheme(value), &size);
    const char *colon = memchr(decoded, ':', size);
    if (!colon || memchr(decoded, '\0', size))
        return false;

    login->user = g_strndup(decoded, colon - decoded);
    login->password = g_strndup(colon + 1, decoded + size - colon - 1);
    return true;
}

/* Finding */

typedef struct {
    GArray *slots;
    IsStandIn is_stand_in;
    void *data;
} Search;

static bool try_spot(const Search *search, guint field, Spot spot, const char *text) {
    if (!text[0] || !search->is_stand_in(text, search->data))
        return false;

    Slot slot = {field, spot, g_strdup(text)};
    g_array_append_val(search->slots, slot);
    return true;
}

static void search_field(const Search *search, guint index, const char *value) {
    if (try_spot(search, index, SPOT_VALUE, after_scheme(value)))
        return;

    g_auto(Login) login = {0};
    if (!parse_login(value, &login))
        return;
    try_spot(search, index, SPOT_USER, login.user);
    try_spot(search, index, SPOT_PASSWORD, login.password);
}

static void slot_clear(gpointer data) {
    Slot *slot = data;
    g_free(slot->stand_in);
}

GArray *credentials_find(const Head *request, IsStandIn is_stand_in, void *data) {
    Search search = {g_array_new(FALSE, FALSE, sizeof(Slot)), is_stand_in, data};
    g_array_set_clear_func(search.slots, slot_clear);

    for (guint i = 0; i < request->fields->len; i++) {
        const Field *field = &g_array_index(request->fields, Field, i);
        g_autofree char *name = g_ascii_strdown(field->name, -1);
        if (g_strv_contains(credential_fields, name))
            search_field(&search, i, field->value);
    }
    return search.slots;
}

/* Filling */

static bool has_control_character(const char *text) {
    for (; *text; text++)
        if (g_ascii_iscntrl(*text))
            return true;
    return false;
}

static char *fill_login(const char *old, Spot spot, const char *user, const char *value) {
    g_auto(Login) login = {0};
    if (!parse_login(old, &login))
        return NULL;

    g_autofree char *pair = NULL;
    if (spot == SPOT_USER)
        pair = g_strconcat(value, ":", login.password, NULL);
    else
        pair = g_strconcat(user[0] ? user : login.user, ":", value, NULL);
    return g_base64_encode((const guchar *)pair, strlen(pair));
}

/* A value can be a whole login in base64, as npm's _auth is. A host that repeats it may have decoded it. */
static void scrub_password(Scrubber *scrubber, const char *field_value) {
    g_auto(Login) login = {0};
    if (parse_login(field_value, &login) && !has_control_character(login.password))
        scrubber_add(scrubber, login.password, "");
}

bool credential_fill(Head *request, const Slot *slot, const char *user, const char *value, Scrubber *scrubber) {
    if (has_control_character(value))
        return false;

    Field *field = &g_array_index(request->fields, Field, slot->field);
    g_autofree char *old = g_strdup(after_scheme(field->value));
    g_autofree char *scheme = g_strndup(field->value, strlen(field->value) - strlen(old));
    g_autofree char *filled =
        slot->spot == SPOT_VALUE ? g_strdup(value) : fill_login(field->value, slot->spot, user, value);
    if (!filled)
        return false;

    g_free(field->value);
    field->value = g_strconcat(scheme, filled, NULL);

    g_autofree char *escaped = g_uri_escape_string(value, NULL, FALSE);
    scrubber_add(scrubber, value, slot->stand_in);
    scrubber_add(scrubber, escaped, slot->stand_in);
    scrubber_add(scrubber, filled, old);
    if (slot->spot == SPOT_VALUE)
        scrub_password(scrubber, field->value);
    return true;
}
