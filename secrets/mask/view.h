/*
 * The masked view of a secret file. It has the file's very size, since stat shows the real file, and programs read as
 * many bytes as stat says.
 */
#pragma once

#include "secrets/mask/form.h"
#include "secrets/mask/span.h"

enum { VIEW_MAX_SIZE = 256 << 10 };

/* Gives the stand-in for a secret. For any other span it gives a few digits, by which the line is known again. */
typedef char *(*StandInFunc)(const Span *span, void *data);

typedef struct {
    SecretForm form;
    GBytes *real;
    GBytes *masked;
    GPtrArray *spans; /* of Span, at the same places in both */
} View;

/*
 * `real` has at most VIEW_MAX_SIZE bytes. `companion` is what secret_form_read_companion() gives.
 * A file of no known form is read as a dotenv file, which shows least.
 */
View *view_new(SecretForm form, GBytes *real, const char *companion, StandInFunc stand_in, void *data);
View *view_ref(View *view);
void view_unref(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_unref)

/* An environment variable's value with stand-ins, or NULL if it is a mix of which the secret part cannot be told. */
char *view_of_variable(const char *name, const char *value, StandInFunc stand_in, void *data);

/* The spans that a view of this content would have. */
GPtrArray *view_find_spans(SecretForm form, GBytes *content, const char *companion);

/* The bytes of a span in the real file, or in its view. */
Range view_range(GBytes *content, const Span *span);

/* How many lines were left out for not being understood. `first` gets the number of the first. */
guint view_count_unknown(const View *view, guint *first);
