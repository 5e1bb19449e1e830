/* Tells GraphQL's queries from its mutations. */
#pragma once

#include "base/base.h"

/* Whether the document is made of queries and fragments alone. False for whatever is not understood. */
bool graphql_only_queries(const char *document);
