/* Starts a program that lies beyond the floor, through its interpreter or loader. It is as confined as its caller. */
#include "broker/launcher/plan.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As a shell exits. */
enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

/* The plan has external linkage, so that the compiler cannot assume that its words are still empty. */
extern Plan plan;
Plan plan = {.magic = PLAN_MAGIC};

/* Puts the plan's words at the start of `arguments`, and returns how many there are. */
static size_t copy_plan_words(char **arguments, char *own_name) {
    size_t count = 0;
    char *word = plan.words;
    while (word[0] != '\0' && count < PLAN_MAX_WORDS) {
        arguments[count] = strcmp(word, PLAN_OWN_NAME) == 0 ? own_name : word;
        count++;
        word += strlen(word) + 1;
    }
    return count;
}

int main(int argc, char **argv) {
    if (argc < 1 || plan.words[0] == '\0')
        errx(EXIT_CANNOT_EXECUTE, "this program is started by askfirst run");

    const char *program = plan.words;
    char **arguments = calloc(PLAN_MAX_WORDS + argc, sizeof *arguments);
    if (!arguments)
        err(EXIT_CANNOT_EXECUTE, "%s", program);

    /* The caller's arguments follow, without argv[0] and with the NULL that ends them. */
    size_t count = copy_plan_words(arguments, argv[0]);
    memcpy(arguments + count, argv + 1, argc * sizeof *argv);

    execv(program, arguments);
    err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE, "%s", program);
}
