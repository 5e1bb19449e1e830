#include "base/places.h"
#include "broker/lend/roots.h"
#include "tests/fuzz/fuzz.h"

#define CERTIFICATES "\\A(-----BEGIN CERTIFICATE-----[A-Za-z0-9+/= \t\r\n]*-----END CERTIFICATE-----\n\n)*\\z"

/* The run gets the certificates in a file of the user's, each whole, and nothing else of it, such as a key. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    fuzz_put("roots.pem", data, size);
    g_autofree char *path = g_build_filename(places_home(), "roots.pem", NULL);
    g_autoptr(GString) roots = g_string_new("");
    roots_add_file(roots, path);
    g_assert_true(g_regex_match_simple(CERTIFICATES, roots->str, G_REGEX_RAW, 0));

    g_autofree char *distinct = roots_without_repeats(roots->str);
    g_assert_true(g_regex_match_simple(CERTIFICATES, distinct, G_REGEX_RAW, 0));
    return 0;
}
