/*
 * What the launcher is to execute. The broker finds this in a copy of the launcher by its magic, and fills in `words`:
 * strings that each end in NUL, then an empty one. They are either a script's interpreter, its argument if it has one,
 * and the script; or PLAN_LOAD, a loader, and the program that it is to load.
 */
#pragma once

#define PLAN_MAGIC "askfirst launch plan 2"
#define PLAN_LOAD "\n" /* which no script can name as its interpreter */

enum {
    PLAN_MAX_WORDS = 3,
    PLAN_WORDS_SIZE = 3 * 4096,
};

/*
 * A broker of release 0.1.0 may outlive an upgrade, and then looks for this plan in the new launcher. Its words take
 * the place of argv[0], and the first is the program.
 */
#define PLAN_1_MAGIC "askfirst launch plan 1"
#define PLAN_1_OWN_NAME "\001" /* a word that stands for the original argv[0] */

typedef struct {
    char magic[32];
    char words[PLAN_WORDS_SIZE];
} Plan;
