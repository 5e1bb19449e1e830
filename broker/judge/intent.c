#include "broker/judge/intent.h"

#include "base/disk.h"
#include "broker/kernel/process.h"

#include <string.h>

/* git push starts git remote-https, which starts the program that connects. */
enum { LEVELS_TO_TOOL = 3 };

/* A tool does the deed if one of its arguments matches the pattern. */
typedef struct {
    const char *tool;
    const char *pattern;
    Deed deed;
} Sign;

static const Sign signs_on_folders[] = {
    {"rm", "", DEED_DELETE},
    {"find", "^-delete$", DEED_DELETE},
    {0},
};

static const Sign signs_on_hosts[] = {
    {"curl", "^(-[fsSLkvi]*[TFd]|--upload-file|--form|--data|--json)", DEED_UPLOAD},
    {"wget", "^--(post|body)-(file|data)", DEED_UPLOAD},
    {"git", "^push$", DEED_PUSH},
    {"cargo", "^publish$", DEED_UPLOAD},
    {"npm", "^publish$", DEED_UPLOAD},
    {"uv", "^publish$", DEED_UPLOAD},
    {0},
};

static bool is_tool(GStrv argv, const char *tool) {
    if (!argv[0])
        return false;

    g_autofree char *name = g_path_get_basename(argv[0]);
    return g_str_equal(name, tool);
}

static Deed find_sign(const Sign *signs, GStrv argv) {
    for (const Sign *sign = signs; sign->tool; sign++) {
        if (!is_tool(argv, sign->tool))
            continue;

        for (char **argument = argv + 1; *argument; argument++)
            if (g_regex_match_simple(sign->pattern, *argument, G_REGEX_RAW, 0))
                return sign->deed;
    }
    return DEED_UNSTATED;
}

/* The last argument of scp and rsync is where the files go, and HOST: makes it remote. */
static bool copies_to_host(GStrv argv) {
    if (!is_tool(argv, "scp") && !is_tool(argv, "rsync"))
        return false;

    const char *last = argv[g_strv_length(argv) - 1];
    return last[strcspn(last, ":/")] == ':';
}

/* npm puts its whole command line into the first argument. */
static GStrv read_command_line(pid_t tid) {
    g_auto(GStrv) argv = process_strings(tid, "cmdline");
    if (argv[0] && g_str_has_prefix(argv[0], "npm "))
        return g_strsplit(argv[0], " ", -1);
    return g_steal_pointer(&argv);
}

static Deed intent_of_connecting(pid_t tid) {
    for (int level = 0; level < LEVELS_TO_TOOL && process_is_member(tid) > 0; level++) {
        g_auto(GStrv) argv = read_command_line(tid);
        if (copies_to_host(argv))
            return DEED_UPLOAD;

        Deed deed = find_sign(signs_on_hosts, argv);
        if (deed != DEED_UNSTATED)
            return deed;

        ProcessStatus status;
        if (process_status(tid, &status) < 0)
            break;
        tid = status.parent;
    }
    return DEED_UNSTATED;
}

/* This goes by the names alone, since a lookup for the run could hang on a mount or tell of what it may not see. */
static char *absolute_path(pid_t tid, const char *name) {
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", tid);
    g_autofree char *directory = g_path_is_absolute(name) ? NULL : g_file_read_link(link, NULL);
    bool has_directory = directory && g_path_is_absolute(directory);
    return g_canonicalize_filename(name, has_directory ? directory : "/");
}

/* The file that this argument of curl or wget sends, as in "-T FILE", "-d @FILE" and "-F name=@FILE"; or NULL. */
static const char *file_to_send(const char *previous, const char *argument) {
    if (g_regex_match_simple("^(-[fsSLkvi]*T|--upload-file|--(post|body)-file)$", previous, G_REGEX_RAW, 0))
        return argument;
    if (g_str_has_prefix(argument, "--post-file=") || g_str_has_prefix(argument, "--body-file="))
        return strchr(argument, '=') + 1;

    const char *at = strchr(argument, '@');
    return at ? at + 1 : NULL;
}

static bool sends_file(pid_t tid, GStrv argv, const char *path) {
    if (find_sign(signs_on_hosts, argv) != DEED_UPLOAD)
        return false;

    for (size_t i = 1; argv[i]; i++) {
        const char *name = file_to_send(argv[i - 1], argv[i]);
        g_autofree char *sent = name ? absolute_path(tid, name) : NULL;
        if (g_strcmp0(sent, path) == 0)
            return true;
    }
    return false;
}

Deed intent_of_thread(pid_t tid, Kind kind, const char *path) {
    if (kind == KIND_NET)
        return intent_of_connecting(tid);
    if (kind != KIND_READ)
        return DEED_UNSTATED;

    g_auto(GStrv) argv = read_command_line(tid);
    if (path_is_directory(path))
        return find_sign(signs_on_folders, argv);
    return sends_file(tid, argv, path) ? DEED_UPLOAD : DEED_UNSTATED;
}

GStrv intent_named_paths(pid_t tid) {
    g_auto(GStrv) arguments = process_arguments(tid);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (char **argument = arguments; *argument; argument++) {
        if (**argument == '-' || **argument == '\0')
            continue;

        g_autofree char *path = absolute_path(tid, *argument);
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}
