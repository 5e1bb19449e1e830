#include "secrets/lender/graphql.h"
#include "tests/fuzz/fuzz.h"

#define MUTATION "\nmutation { deleteRepository(id: \"1\") { id } }\n"

/* No text hides a mutation that comes before it or after it. */
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    g_autofree char *text = fuzz_text(data, size);
    g_autofree char *first = g_strconcat(MUTATION, text, NULL);
    g_assert_false(graphql_only_queries(first));

    /* After a query that is cut short, those words would be a part of it, and no mutation. */
    g_autofree char *last = g_strconcat(text, MUTATION, NULL);
    if (graphql_only_queries(text))
        g_assert_false(graphql_only_queries(last));
    return 0;
}
