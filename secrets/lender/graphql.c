#include "secrets/lender/graphql.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"
#define IGNORED " \t\r\n,"
#define PUNCTUATION "!$&.:=@|[]+-"
#define BLOCK_QUOTE "\"\"\""

typedef struct {
    const char *at;
    guint braces;
    guint parentheses;
    bool is_in_definition;
    guint definitions;
} Scan;

/* Servers disagree on where these end a comment, so each could hide a mutation from this scan. */
static bool skip_comment(Scan *scan) {
    for (; *scan->at && *scan->at != '\n'; scan->at++) {
        bool is_crlf = scan->at[0] == '\r' && scan->at[1] == '\n';
        if (!g_ascii_isprint(*scan->at) && *scan->at != '\t' && !is_crlf)
            return false;
    }
    return true;
}

/* A server that knows no block strings would see other strings, and so would one with its own idea of escapes. */
static bool skip_string(Scan *scan) {
    if (g_str_has_prefix(scan->at, BLOCK_QUOTE))
        return false;

    for (scan->at++; *scan->at != '"'; scan->at++) {
        if (*scan->at == '\\')
            scan->at++;
        if (g_ascii_iscntrl(*scan->at))
            return false;
    }
    scan->at++;
    return true;
}

static bool read_name(Scan *scan) {
    size_t length = strspn(scan->at, NAME_CHARACTERS);
    g_autofree char *name = g_strndup(scan->at, length);
    scan->at += length;
    if (scan->is_in_definition)
        return true;

    scan->is_in_definition = true;
    return g_str_equal(name, "query") || g_str_equal(name, "fragment");
}

/* A definition ends with its selection. Braces between parentheses are those of a value. */
static bool read_punctuation(Scan *scan) {
    char mark = *scan->at++;
    if (mark == '{') {
        scan->is_in_definition = true;
        scan->braces++;
        return true;
    }
    if (!scan->is_in_definition)
        return false;

    switch (mark) {
    case '}':
        if (scan->braces == 0)
            return false;
        scan->braces--;
        if (scan->braces == 0 && scan->parentheses == 0) {
            scan->is_in_definition = false;
            scan->definitions++;
        }
        return true;
    case '(':
        scan->parentheses++;
        return true;
    case ')':
        return scan->parentheses-- > 0;
    default:
        return strchr(PUNCTUATION, mark);
    }
}

static bool read_token(Scan *scan) {
    if (*scan->at == '#')
        return skip_comment(scan);
    if (*scan->at == '"')
        return scan->is_in_definition && skip_string(scan);
    if (strchr(NAME_CHARACTERS, *scan->at))
        return read_name(scan);
    return read_punctuation(scan);
}

bool graphql_only_queries(const char *document) {
    Scan scan = {.at = document};
    for (;;) {
        scan.at += strspn(scan.at, IGNORED);
        if (!*scan.at)
            return scan.definitions > 0 && !scan.is_in_definition;
        if (!read_token(&scan))
            return false;
    }
}
