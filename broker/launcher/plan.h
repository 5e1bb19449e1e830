/*
 * What the launcher is to execute. The broker finds this in a copy of the launcher by its magic, and fills in `words`:
 * strings that each end in NUL, then an empty one. They take the place of argv[0], and the first is the program.
 */
#pragma once

#define PLAN_MAGIC "askfirst launch plan 1"
#define PLAN_OWN_NAME "\001" /* a word that stands for the original argv[0] */

enum {
    PLAN_MAX_WORDS = 4,
    PLAN_WORDS_SIZE = 3 * 4096,
};

typedef struct {
    char magic[32];
    char words[PLAN_WORDS_SIZE];
} Plan;
