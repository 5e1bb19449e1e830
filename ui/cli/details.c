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
static void print_ways_to_allow(const Request *request, RequestStage stage) {
    if (request->kind == KIND_URL)
        return;

    if (!prompt_file(request, request->target)) {
        g_autofree char *command = prompt_allow_command(request, stage);
        printf(INDENT "To allow it: %s\n", command);
        return;
    }

    g_autofree char *path = words_whole(request->path);
    g_autofree char *target = words_whole(request->target);
    g_autofree char *scope = prompt_scope_option(request, stage);
    printf(INDENT "To allow just %s: askfirst allow %s --narrow%s\n", path, request->id, scope);
    printf(INDENT "To allow all of %s: askfirst allow %s%s\n", target, request->id, scope);
}

static void print_reach(const Request *request) {
    const char *reach = prompt_reach(request, prompt_first_target(request));
    if (reach)
        printf(INDENT "Allow lets it %s.\n", reach);
}

void details_print(const Request *request, RequestStage stage) {
    printf("\n%s: %s\n", request->id, request->summary);

    print_quote("", request->warning);
    print_reach(request);
    print_path("To: ", request->destination);
    for (char **target = request->others; target && *target; target++)
        print_path("Also covers: ", *target);
    print_quote("Command: ", prompt_command(request));
    print_quote("It says: ", request->reason);
    print_ways_to_allow(request, stage);
    if (request->diff)
        print_diff(request->diff);
}
