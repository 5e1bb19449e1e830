#include "ui/cli/details.h"

#include "protocol/wording/prompt.h"
#include "protocol/wording/words.h"

#include <stdio.h>

#define INDENT "    "

static void print_path(const char *label, const char *path) {
    if (!path)
        return;

    g_autofree char *shown = words_whole(path);
    printf(INDENT "%s%s\n", label, shown);
}

static void print_quote(const char *label, const char *text) {
    if (!text)
        return;

    g_autofree char *shown = words_quoted(text, G_MAXINT);
    printf(INDENT "%s%s\n", label, shown);
}

static void print_diff(const char *diff) {
    g_auto(GStrv) lines = words_lines(diff);
    for (char **line = lines; *line; line++)
        puts(*line);
}

/* Plain `allow` gives the whole target, which can be much more than the heading names. */
static void print_ways_to_allow(const Request *request) {
    if (!prompt_file(request, request->target))
        return;

    g_autofree char *path = words_whole(request->path);
    g_autofree char *target = words_whole(request->target);
    printf(INDENT "To allow just %s: askfirst allow %s --narrow\n", path, request->id);
    printf(INDENT "To allow all of %s: askfirst allow %s\n", target, request->id);
}

void details_print(const Request *request) {
    printf("\n%s: %s\n", request->id, request->summary);

    print_quote("", request->warning);
    print_path("To: ", request->destination);
    print_quote("Command: ", prompt_command(request));
    print_quote("It says: ", request->reason);
    print_ways_to_allow(request);
    if (request->diff)
        print_diff(request->diff);
}
