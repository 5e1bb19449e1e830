/* What git prints for askfirst-history, from a repository that a run has shaped. */
#include "broker/history/tips.h"
#include "broker/history/versions.h"
#include "tests/fuzz/fuzz.h"

/* The commit in the seed "objects", and the one version of .envrc that it has. */
#define TIP "84287f58184158addf4f8a18d5fb105f056859a8\n"
#define VERSION "100644 27ba77ddaf61532f217964734769a42cdabc17dc\n"

static GBytes *input;
static FILE *from_git;
static FILE *to_git;

/* The linker puts this in the place of git_start(). Whatever git is asked, it prints the input. */
FILE *__wrap_git_start(const Git *git, const char *const *arguments, FILE **questions);
FILE *__wrap_git_start(const Git *git G_GNUC_UNUSED, const char *const *arguments G_GNUC_UNUSED, FILE **questions) {
    from_git = fmemopen((void *)g_bytes_get_data(input, NULL), g_bytes_get_size(input), "r");
    if (questions) {
        to_git = fopen("/dev/null", "we");
        *questions = to_git;
    }
    return from_git;
}

typedef void Verb(void);

static void print_tips(void) {
    tips_print(&(Git){0});
}

static void print_versions(void) {
    FILE *real_input = stdin;
    stdin = fmemopen((void *)TIP, strlen(TIP), "r");
    versions_print(&(Git){0}, ".envrc", G_MAXUINT8);

    fclose(stdin);
    fclose(from_git);
    fclose(to_git);
    stdin = real_input;
}

static char *output_of(Verb *verb) {
    char *text = NULL;
    size_t size;
    FILE *real_output = stdout;
    stdout = open_memstream(&text, &size);
    verb();

    fclose(stdout);
    stdout = real_output;
    return text;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (size == 0)
        return 0;
    input = g_bytes_new(data, size);

    g_autofree char *tips = output_of(print_tips);
    g_assert_true(g_regex_match_simple("(*LF)\\A((branch|tag) .*\n)*\\z", tips, G_REGEX_RAW, 0));

    /* No output of git's gives that commit another version. */
    g_autofree char *versions = output_of(print_versions);
    g_assert_true(!versions[0] || g_str_equal(versions, VERSION));

    g_bytes_unref(input);
    return 0;
}
