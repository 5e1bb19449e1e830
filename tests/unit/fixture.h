/* The unit tests' main(). HOME is an empty folder for each test, and no XDG or bus variable is set. */
#pragma once

#include "base/base.h"

/* Each test program defines this, and adds its tests with fixture_add(). */
void add_tests(void);
void fixture_add(const char *name, GTestFunc test);

/* Keeps a string, or NULL, until the end of the test. */
const char *kept(char *text);

/* "~/x" as an absolute path. It and the next three take such a name. */
const char *at(const char *name);
void make_folder(const char *name);
void make_file(const char *name, const char *text);
void make_link(const char *name, const char *text);

/* Removes everything in HOME. */
void empty_home(void);

/* Checks that there is an error and that its message matches a glob pattern, then clears it. */
void assert_message(GError **error, const char *pattern);

#define PICK(array) (array)[g_test_rand_int_range(0, G_N_ELEMENTS(array))]
