#include "daemon/store/statement.h"

#include "protocol/protocol.h"

#include <string.h>

enum { MAX_PARAMETERS = 63 }; /* Each has a bit in a guint64, and SQLite counts them from 1. */

static int bind_value(sqlite3_stmt *statement, int index, const Parameter *parameter) {
    switch (parameter->type) {
    case PARAMETER_TEXT:
        if (parameter->string)
            return sqlite3_bind_text(statement, index, parameter->string, -1, SQLITE_STATIC);
        break;
    case PARAMETER_BYTES:
        if (parameter->string)
            return sqlite3_bind_blob64(statement, index, parameter->string, strlen(parameter->string), SQLITE_STATIC);
        break;
    case PARAMETER_NUMBER:
        return sqlite3_bind_int64(statement, index, parameter->number);
    case PARAMETER_NUMBER_OR_NULL:
        if (parameter->number != 0)
            return sqlite3_bind_int64(statement, index, parameter->number);
        break;
    }
    return sqlite3_bind_null(statement, index);
}

bool statement_bind(sqlite3_stmt *statement, const Parameter *parameters, GError **error) {
    const char *sql = sqlite3_sql(statement);
    int count = sqlite3_bind_parameter_count(statement);
    if (count > MAX_PARAMETERS)
        return fail(error, "bug in askfirstd: too many parameters in '%s'", sql);

    guint64 bound = 0;
    for (const Parameter *parameter = parameters; parameter && parameter->name; parameter++) {
        int index = sqlite3_bind_parameter_index(statement, parameter->name);
        if (index == 0)
            return fail(error, "bug in askfirstd: there is no %s in '%s'", parameter->name, sql);

        guint64 bit = (guint64)1 << index;
        if (bound & bit)
            return fail(error, "bug in askfirstd: %s is given twice for '%s'", parameter->name, sql);
        bound |= bit;

        int status = bind_value(statement, index, parameter);
        if (status != SQLITE_OK)
            return fail(error, "cannot store a value for %s: %s", parameter->name, sqlite3_errstr(status));
    }

    for (int index = 1; index <= count; index++)
        if (!(bound & ((guint64)1 << index)))
            return fail(error, "bug in askfirstd: %s is not given for '%s'",
                        sqlite3_bind_parameter_name(statement, index), sql);
    return true;
}

const char *row_string(Row *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}

gint64 row_number(Row *row, int column) {
    return sqlite3_column_int64(row, column);
}

void row_read_number(Row *row, void *number) {
    gint64 *result = number;
    *result = row_number(row, 0);
}

void row_read_string(Row *row, void *string) {
    char **result = string;
    g_free(*result);
    *result = g_strdup(row_string(row, 0));
}

void row_add_to_list(Row *row, void *builder) {
    g_variant_builder_open(builder, G_VARIANT_TYPE_VARDICT);

    for (int column = 0; column < sqlite3_column_count(row); column++) {
        const char *key = sqlite3_column_name(row, column);
        int type = sqlite3_column_type(row, column);
        if (type == SQLITE_INTEGER)
            field_number(builder, key, row_number(row, column));
        else if (type == SQLITE_BLOB)
            field_bytes(builder, key, row_string(row, column));
        else
            field_text(builder, key, row_string(row, column));
    }

    g_variant_builder_close(builder);
}
