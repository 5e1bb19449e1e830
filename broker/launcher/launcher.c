/* Starts a program that lies beyond the floor, through its interpreter or loader. It is as confined as its caller. */
#include "broker/launcher/plan.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern Plan plan;
Plan plan = {.magic = PLAN_MAGIC};

int main(int argc, char **argv) {
    char **arguments = calloc(PLAN_MAX_WORDS + argc + 1, sizeof *arguments);
    if (!arguments || argc < 1 || !plan.words[0])
        errx(126, "this program is started by askfirst run");

    size_t count = 0;
    for (char *word = plan.words; *word && count < PLAN_MAX_WORDS; word += strlen(word) + 1)
        arguments[count++] = strcmp(word, PLAN_OWN_NAME) == 0 ? argv[0] : word;
    memcpy(arguments + count, argv + 1, argc * sizeof *argv);
    execv(plan.words, arguments);
    err(errno == ENOENT ? 127 : 126, "%s", plan.words);
}
