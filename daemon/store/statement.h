/* What goes into an SQL statement, and what comes out. */
#pragma once

#include "base/base.h"

#include <sqlite3.h>

typedef enum {
    PARAMETER_TEXT,
    PARAMETER_BYTES, /* a path or a target, which need not be UTF-8 and is stored as a blob */
    PARAMETER_NUMBER,
    PARAMETER_NUMBER_OR_NULL, /* 0 stands for NULL */
} ParameterType;

/* The value of one :name in a statement. A NULL string is SQL's NULL. */
typedef struct {
    const char *name;
    ParameterType type;
    const char *string;
    gint64 number;
} Parameter;

#define SQL_TEXT(name, value) ((Parameter){name, PARAMETER_TEXT, value, 0})
#define SQL_BYTES(name, value) ((Parameter){name, PARAMETER_BYTES, value, 0})
#define SQL_NUMBER(name, value) ((Parameter){name, PARAMETER_NUMBER, NULL, value})
#define SQL_NUMBER_OR_NULL(name, value) ((Parameter){name, PARAMETER_NUMBER_OR_NULL, NULL, value})

/* A list of parameters, which ends with one that has no name. */
#define PARAMETERS(...) ((const Parameter[]){__VA_ARGS__, {0}})

/*
 * Binds a list, which may be NULL, without copying its strings. The list must name each parameter of the statement
 * once, and no other: SQLite would take one that is left out for NULL, and go on.
 */
bool statement_bind(sqlite3_stmt *statement, const Parameter *parameters, GError **error);

/* One row of a result. It is good until the RowFunc returns, and so are its strings. */
typedef sqlite3_stmt Row;
typedef void (*RowFunc)(Row *row, void *data);

/* A column's text or bytes, or NULL. */
const char *row_string(Row *row, int column);

/* A column's number, or 0 for NULL. */
gint64 row_number(Row *row, int column);

/* Stores the first column in a gint64. */
void row_read_number(Row *row, void *number);

/* Stores a copy of the first column in a char *, and frees what that held. */
void row_read_string(Row *row, void *string);

/*
 * Adds the row to a GVariantBuilder of aa{sv}, in the D-Bus interface's form: the keys are the columns' names, blobs
 * are ay, text is s, integers are x, and NULLs are left out.
 */
void row_add_to_list(Row *row, void *builder);
