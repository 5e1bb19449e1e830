#include "policy/config/run_limits.h"

#include "base/duration.h"

#include <string.h>

#define DIGITS "0123456789"

/* The units of memory, each 1024 times the one before it. The first is the kibibyte. */
#define UNIT_LETTERS "KMGT"

#define LEAST_MEMORY (1024.0 * 1024)
#define MOST_MEMORY (1024.0 * 1024 * 1024 * 1024 * 1024)
#define FEWEST_CPUS 0.1
#define MOST_CPUS 65536

/* The kernel has no more process IDs. */
enum { MOST_PROCESSES = 4 * 1024 * 1024 };

const char *limit_name(LimitKind kind) {
    static const char *const names[] = {
        [LIMIT_MEMORY] = "memory", [LIMIT_CPUS] = "cpus", [LIMIT_PROCESSES] = "processes", [LIMIT_TIME] = "time"};
    return names[kind];
}

/* Returns what follows the number, or NULL. g_ascii_strtod() alone would also take a sign, "inf" and hexadecimal. */
static const char *read_decimal(const char *text, double *number) {
    size_t length = strspn(text, DIGITS ".");
    char *end;
    *number = g_ascii_strtod(text, &end);
    if (length == 0 || end != text + length)
        return NULL;
    return end;
}

/* Takes "", "B", and a letter that "B" or "iB" may follow, in upper case. 0 for anything else. */
static double bytes_of_unit(const char *unit) {
    if (!unit[0] || g_str_equal(unit, "B"))
        return 1;

    const char *letter = strchr(UNIT_LETTERS, unit[0]);
    if (!letter)
        return 0;
    if (!g_strv_contains((const char *[]){"", "B", "IB", NULL}, unit + 1))
        return 0;

    size_t power = strlen(UNIT_LETTERS) - strlen(letter) + 1;
    return (double)(G_GINT64_CONSTANT(1) << (10 * power));
}

static bool parse_memory(const char *text, gint64 *amount, GError **error) {
    double number;
    const char *unit = read_decimal(text, &number);
    if (!unit)
        return fail(error, "give a size, such as 512M or 4G");

    double bytes = number * bytes_of_unit(unit + strspn(unit, " \t"));
    if (bytes < LEAST_MEMORY || bytes > MOST_MEMORY)
        return fail(error, "give a size from 1M to 1024T with its unit, such as 512M or 4G");

    *amount = (gint64)bytes;
    return true;
}

static bool parse_cpus(const char *text, gint64 *amount, GError **error) {
    double cpus;
    const char *rest = read_decimal(text, &cpus);
    if (!rest || rest[0] || cpus < FEWEST_CPUS || cpus > MOST_CPUS)
        return fail(error, "give a number of cores from 0.1 to %d, such as 2 or 0.5", MOST_CPUS);

    *amount = (gint64)(cpus * G_TIME_SPAN_SECOND);
    return true;
}

static bool parse_processes(const char *text, gint64 *amount, GError **error) {
    if (!g_ascii_string_to_signed(text, 10, 1, MOST_PROCESSES, amount, NULL))
        return fail(error, "give a whole number from 1 to %d, such as 500", MOST_PROCESSES);
    return true;
}

/* A bare number is seconds, as it is for --timeout. */
static bool parse_time(const char *text, gint64 *amount, GError **error) {
    g_autoptr(GString) plain = g_string_new(text);
    g_string_ascii_down(plain);
    if (text[strspn(text, DIGITS)] == '\0')
        g_string_append_c(plain, 's');

    /* A blank may stand next to a unit, but "1 30m" is not 130 minutes. */
    for (const char *unit = "smhdw"; *unit; unit++) {
        g_string_replace(plain, (char[]){' ', *unit, '\0'}, (char[]){*unit, '\0'}, 0);
        g_string_replace(plain, (char[]){*unit, ' ', '\0'}, (char[]){*unit, '\0'}, 0);
    }

    if (!duration_parse(plain->str, amount, NULL))
        return fail(error, "give a duration from 1s to 100 years in whole numbers, such as 90s, 2h or 1h30m");
    return true;
}

bool limit_parse(LimitKind kind, const char *text, gint64 *amount, GError **error) {
    static bool (*const parsers[])(const char *text, gint64 *amount, GError **error) = {
        [LIMIT_MEMORY] = parse_memory,
        [LIMIT_CPUS] = parse_cpus,
        [LIMIT_PROCESSES] = parse_processes,
        [LIMIT_TIME] = parse_time,
    };

    g_autofree char *plain = g_strstrip(g_ascii_strup(text, -1));
    return parsers[kind](plain, amount, error);
}

/* `format` is printf's, for one double. The point is a point in any locale, and goes if only zeros follow it. */
static GString *format_decimal(const char *format, double number) {
    char buffer[G_ASCII_DTOSTR_BUF_SIZE];
    GString *text = g_string_new(g_ascii_formatd(buffer, sizeof buffer, format, number));

    while (g_str_has_suffix(text->str, "0"))
        g_string_truncate(text, text->len - 1);
    if (g_str_has_suffix(text->str, "."))
        g_string_truncate(text, text->len - 1);
    return text;
}

static char *format_memory(gint64 bytes) {
    const char *letter = UNIT_LETTERS;
    double number = (double)bytes / 1024;
    while (number >= 1024 && letter[1]) {
        number /= 1024;
        letter++;
    }

    GString *text = format_decimal("%.1f", number);
    return g_string_free(g_string_append_c(text, *letter), FALSE);
}

static char *format_time(GTimeSpan span) {
    static const struct {
        GTimeSpan span;
        char letter;
    } units[] = {{G_TIME_SPAN_DAY, 'd'}, {G_TIME_SPAN_HOUR, 'h'}, {G_TIME_SPAN_MINUTE, 'm'}, {G_TIME_SPAN_SECOND, 's'}};

    if (span < G_TIME_SPAN_SECOND)
        return g_strdup("0s");

    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (span >= units[i].span)
            g_string_append_printf(text, "%" G_GINT64_FORMAT "%c", span / units[i].span, units[i].letter);
        span %= units[i].span;
    }
    return g_string_free(text, FALSE);
}

char *limit_format(LimitKind kind, gint64 amount) {
    if (kind == LIMIT_MEMORY)
        return format_memory(amount);
    if (kind == LIMIT_CPUS)
        return g_string_free(format_decimal("%.2f", (double)amount / G_TIME_SPAN_SECOND), FALSE);
    if (kind == LIMIT_TIME)
        return format_time(amount);
    return g_strdup_printf("%" G_GINT64_FORMAT, amount);
}

static bool lower_limit(Limits *limits, LimitKind kind, const char *text, GError **error) {
    gint64 amount;
    if (!limit_parse(kind, text, &amount, error)) {
        g_prefix_error(error, "%s = %s: ", limit_name(kind), text);
        return false;
    }

    if (limits->of[kind] == 0 || amount < limits->of[kind])
        limits->of[kind] = amount;
    return true;
}

bool limits_read_key(Limits *limits, const char *key, const char *text, GError **error) {
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++)
        if (g_str_equal(key, limit_name(kind)))
            return lower_limit(limits, kind, text, error);

    return fail(error, "unknown limit '%s'; use memory, cpus, processes or time", key);
}

void limits_override(Limits *limits, const Limits *flags) {
    for (LimitKind kind = 0; kind < LIMIT_KINDS; kind++)
        if (flags->of[kind] != 0)
            limits->of[kind] = flags->of[kind];
}
