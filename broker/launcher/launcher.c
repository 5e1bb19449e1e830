/* Starts a program that lies beyond the floor, through its interpreter or loader. It is as confined as its caller. */
#include "broker/launcher/image.h"
#include "broker/launcher/plan.h"

#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As a shell exits. */
enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

enum { MAX_LEADING = 4 };

/* The plans have external linkage, so that the compiler cannot assume that their words are still empty. */
extern Plan plan;
extern Plan plan_1;
Plan plan = {.magic = PLAN_MAGIC};
Plan plan_1 = {.magic = PLAN_1_MAGIC};

_Noreturn static void give_up(const char *program) {
    err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "%s", program);
}

/* The caller's arguments, with `leading` in place of argv[0]. A NULL among those ends them early. */
static char **arguments_after(char *const leading[static MAX_LEADING], int argc, char **argv) {
    char **arguments = calloc(MAX_LEADING + argc, sizeof *arguments);
    if (!arguments)
        give_up(leading[0]);

    size_t count = 0;
    while (count < MAX_LEADING && leading[count]) {
        arguments[count] = leading[count];
        count++;
    }

    memcpy(arguments + count, argv + 1, argc * sizeof *argv);
    return arguments;
}

/* The loader runs from a copy that is named after the program, so that /proc/self/exe tells which program this is. */
_Noreturn static void load(char *loader, char *program, int argc, char **argv) {
    struct stat st;
    int source = open(loader, O_RDONLY | O_CLOEXEC);
    if (source < 0 || fstat(source, &st) < 0)
        give_up(loader);

    const char *bytes = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, source, 0);
    if (bytes == MAP_FAILED)
        give_up(loader);

    int image = image_create(program);
    if (image < 0 || write(image, bytes, st.st_size) != st.st_size)
        give_up(loader);

    /* The loader of glibc before 2.33 lacks the option, and gives the program its path as argv[0]. */
    bool has_option = memmem(bytes, st.st_size, "argv0", strlen("argv0")) != NULL;
    char *with_option[MAX_LEADING] = {loader, "--argv0", argv[0], program};
    char *without[MAX_LEADING] = {loader, program};

    fexecve(image, arguments_after(has_option ? with_option : without, argc, argv), environ);
    give_up(loader);
}

static void split_words(Plan *source, char *words[static MAX_LEADING]) {
    char *word = source->words;
    for (int i = 0; i < MAX_LEADING && word[0] != '\0'; i++) {
        words[i] = word;
        word += strlen(word) + 1;
    }
}

static void read_plan_1(char *own_name, char *words[static MAX_LEADING]) {
    split_words(&plan_1, words);
    for (int i = 0; i < MAX_LEADING && words[i]; i++)
        if (strcmp(words[i], PLAN_1_OWN_NAME) == 0)
            words[i] = own_name;
}

int main(int argc, char **argv) {
    char *words[MAX_LEADING] = {0};
    split_words(&plan, words);
    if (!words[0])
        read_plan_1(argv[0], words);

    if (argc < 1 || !words[0])
        errx(EXIT_CANNOT_EXECUTE, "this program is started by askfirst run");
    if (words[2] && strcmp(words[0], PLAN_LOAD) == 0)
        load(words[1], words[2], argc, argv);

    execv(words[0], arguments_after(words, argc, argv));
    give_up(words[0]);
}
