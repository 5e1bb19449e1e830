#include "policy/config/profile.h"

#include "base/places.h"
#include "policy/config/profile_path.h"
#include "policy/config/profile_search.h"
#include "policy/config/rule_notes.h"
#include "policy/config/rule_spelling.h"
#include "policy/config/rulefile.h"
#include "policy/config/settings.h"
#include "policy/config/written_rule.h"
#include "policy/rules/guard.h"

#include <string.h>

#define SERVER_SECTION "server"

enum { MAX_INCLUDE_DEPTH = 16, MAX_PROJECT_GUARDS = 500 };

struct Profiles {
    Setup *setup;
    Guards *guards;
    Lookups *lookups;
    GPtrArray *rules;    /* of WrittenRule */
    GHashTable *loaded;  /* the names of the profiles that have been read to their end */
    GHashTable *open;    /* the names of those that are being read: one, and the profiles that include it */
    char *users_private; /* the origin of the first [private] line that is not shipped, or NULL */
};

/* The state of one file while it is read. */
typedef struct {
    Profiles *profiles;
    RuleSource source;
    bool replaces;
    bool awaits_trust; /* a line was checked and left out */
    guint guard_lines;
} Reader;

Profiles *profiles_new(Setup *setup, Guards *guards) {
    Profiles *profiles = g_new0(Profiles, 1);
    profiles->setup = setup;
    profiles->guards = guards;
    profiles->lookups = lookups_new();
    profiles->rules = g_ptr_array_new_with_free_func((GDestroyNotify)written_rule_free);
    profiles->loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    profiles->open = g_hash_table_new(g_str_hash, g_str_equal);
    return profiles;
}

void profiles_free(Profiles *profiles) {
    lookups_free(profiles->lookups);
    g_ptr_array_unref(profiles->rules);
    g_hash_table_unref(profiles->loaded);
    g_hash_table_unref(profiles->open);
    g_free(profiles->users_private);
    g_free(profiles);
}

/* Where relative paths start. */
static const char *base_folder(const Profiles *profiles) {
    if (profiles->setup->project)
        return profiles->setup->project;
    return places_home();
}

static bool lifts_guard(const RuleLine *line) {
    return g_str_equal(line->key, "except") || g_str_equal(line->key, "dependencies");
}

static bool names_secret(const RuleLine *line) {
    Kind kind;
    return kind_parse(line->key, &kind, NULL) && kind_is_secret(kind);
}

ProjectLine project_line_classify(const RuleLine *line) {
    /* To ask for a secret at a host is to bind it there. */
    if (g_str_equal(line->section, "ask") && names_secret(line))
        return PROJECT_LINE_ALLOWS;
    if (g_str_equal(line->section, "deny") || g_str_equal(line->section, "ask"))
        return PROJECT_LINE_RESTRICTS;
    if (g_str_equal(line->section, "limit"))
        return PROJECT_LINE_RESTRICTS;
    if (g_str_equal(line->section, "guard"))
        return lifts_guard(line) ? PROJECT_LINE_LIFTS_GUARD : PROJECT_LINE_RESTRICTS;
    if (g_str_equal(line->section, "quiet"))
        return PROJECT_LINE_QUIETS;
    return PROJECT_LINE_ALLOWS;
}

/* Whether the line is to be left out, since it needs a trust that the file does not have. */
static bool hold_back(Reader *reader, const RuleLine *line) {
    if (reader->source != SOURCE_UNTRUSTED_PROJECT || project_line_classify(line) == PROJECT_LINE_RESTRICTS)
        return false;

    reader->awaits_trust = true;
    return true;
}

/* A shipped line such as `write = $CODEX_HOME/auth.json` follows a moved folder, and is idle if that is unset. */
static bool read_moved_rule(Reader *reader, Effect effect, const RuleLine *line, GError **error) {
    g_autofree char *path = profile_path_expand(line->value, "/");
    if (!path)
        return true;

    RuleLine expanded = *line;
    expanded.value = path;
    WrittenRule *written = written_rule_new(&expanded, effect, reader->source, "/", reader->profiles->lookups, error);
    if (!written)
        return false;

    g_ptr_array_add(reader->profiles->rules, written);
    return true;
}

static bool read_rule(Reader *reader, Effect effect, const RuleLine *line, GError **error) {
    if (reader->source == SOURCE_SHIPPED && line->value[0] == '$')
        return read_moved_rule(reader, effect, line, error);

    const char *base = base_folder(reader->profiles);
    g_autoptr(WrittenRule) written =
        written_rule_new(line, effect, reader->source, base, reader->profiles->lookups, error);
    if (!written)
        return false;

    written->rule.is_untrusted = hold_back(reader, line);
    if (written->rule.is_untrusted && effect != EFFECT_ASK)
        return true;

    if (!rule_spelling_check(written, line, base, error))
        return false;

    g_ptr_array_add(reader->profiles->rules, g_steal_pointer(&written));
    return true;
}

static bool check_variable(const RuleLine *line, GError **error) {
    size_t length = strspn(line->value, VARIABLE_CHARACTERS "*");
    if (length == 0 || line->value[length] != '\0')
        return fail(error, "'%s' is no variable's name; write one name a line, with * for any letters", line->value);

    return true;
}

static bool read_kept_variable(Reader *reader, const RuleLine *line, GError **error) {
    if (!check_variable(line, error))
        return false;
    if (hold_back(reader, line))
        return true;

    g_hash_table_insert(reader->profiles->setup->variables, g_strdup(line->value), g_strdup(line->origin));
    return true;
}

static bool read_allow(Reader *reader, const RuleLine *line, GError **error) {
    if (g_str_equal(line->key, "env"))
        return read_kept_variable(reader, line, error);
    return read_rule(reader, EFFECT_ALLOW, line, error);
}

/* An allow for a part of the run. `server` is NULL unless that part is one. */
static bool read_allow_for(Reader *reader, const RuleLine *line, Audience audience, const char *server,
                           GError **error) {
    const GPtrArray *rules = reader->profiles->rules;
    guint count = rules->len;
    if (!read_rule(reader, EFFECT_ALLOW, line, error))
        return false;
    if (rules->len == count)
        return true;

    WrittenRule *written = rules->pdata[rules->len - 1];
    written->rule.audience = audience;
    written->rule.server = g_intern_string(server);
    return true;
}

static bool read_private(Reader *reader, const RuleLine *line, GError **error) {
    Profiles *profiles = reader->profiles;
    if (reader->source != SOURCE_SHIPPED && !profiles->users_private)
        profiles->users_private = g_strdup(line->origin);

    if (!g_str_equal(line->key, "env"))
        return read_allow_for(reader, line, AUDIENCE_AGENT, NULL, error);
    if (!check_variable(line, error))
        return false;

    g_hash_table_insert(profiles->setup->private_variables, g_strdup(line->value), g_strdup(line->origin));
    return true;
}

/* NAME of a section [server NAME], which may be empty; or NULL for any other section. */
static const char *server_of_section(const char *section) {
    if (!g_str_has_prefix(section, SERVER_SECTION))
        return NULL;

    const char *rest = section + strlen(SERVER_SECTION);
    if (rest[0] && !g_ascii_isspace(rest[0]))
        return NULL;
    return rest + strspn(rest, " \t");
}

static bool read_server(Reader *reader, const char *name, const RuleLine *line, GError **error) {
    if (!server_name_check(name, error))
        return false;

    Server *server = servers_obtain(reader->profiles->setup->servers, name, line->origin);
    if (g_str_equal(line->key, "command"))
        return server_add_command(server, line->value, error);
    if (!g_str_equal(line->key, "env"))
        return read_allow_for(reader, line, AUDIENCE_SERVER, name, error);
    if (!check_variable(line, error))
        return false;

    g_ptr_array_add(server->variables, g_strdup(line->value));
    return true;
}

static bool read_profile_key(Reader *reader, const RuleLine *line, GError **error) {
    if (g_str_equal(line->key, "include"))
        return profiles_load(reader->profiles, line->value, error);
    if (g_str_equal(line->key, "replace"))
        return rulefile_read_boolean(line->value, &reader->replaces, error);
    return settings_read_profile_key(reader->profiles->setup, line, error);
}

/* A project may lift guards inside itself alone, and never those of git. */
static bool read_project_guard(Reader *reader, const RuleLine *line, GError **error) {
    Profiles *profiles = reader->profiles;
    reader->guard_lines++;
    if (reader->guard_lines > MAX_PROJECT_GUARDS)
        return fail(error, "a project's [guard] section may have %d lines; use patterns", MAX_PROJECT_GUARDS);

    if (!rule_spelling_check_pattern(line, error))
        return false;
    if (g_str_equal(line->key, "read") || g_str_equal(line->key, "write"))
        return guards_add(profiles->guards, line->key, line->value, line->origin, error);
    if (!lifts_guard(line))
        return fail(error, "a project's file has no key '%s' here; use read, write, except or dependencies", line->key);

    if (!guards_check_lift(line->value, error))
        return false;
    if (!hold_back(reader, line))
        guards_lift(profiles->guards, profiles->setup->project, line->value);
    return true;
}

/* The sections that a project's file may not have, or in which it may say less. */
static bool read_profile_section(Reader *reader, const RuleLine *line, GError **error) {
    Profiles *profiles = reader->profiles;
    if (g_str_equal(line->section, "profile"))
        return read_profile_key(reader, line, error);
    if (g_str_equal(line->section, "private"))
        return read_private(reader, line, error);
    if (server_of_section(line->section))
        return read_server(reader, server_of_section(line->section), line, error);
    if (g_str_equal(line->section, "cache"))
        return settings_read_cache_key(profiles->setup, line, error);
    if (g_str_equal(line->section, "source"))
        return settings_read_source_key(profiles->setup, line, error);
    if (g_str_equal(line->section, "guard"))
        return guards_add(profiles->guards, line->key, line->value, line->origin, error);
    if (g_str_equal(line->section, "places"))
        return known_places_add(policy_places(profiles->setup->policy), line->key, line->value, error);

    return fail(error,
                "unknown section [%s]; use [allow], [ask], [deny], [quiet], [private], [server NAME], [guard], "
                "[limit], [places], [cache], [source] or [profile]",
                line->section);
}

static bool read_line(const RuleLine *line, void *data, GError **error) {
    Reader *reader = data;
    if (!line->section[0])
        return fail(error, "this comes before any section; put it under [allow], [ask] or [deny]");

    if (g_str_equal(line->section, "allow"))
        return read_allow(reader, line, error);
    if (g_str_equal(line->section, "ask"))
        return read_rule(reader, EFFECT_ASK, line, error);
    if (g_str_equal(line->section, "deny"))
        return read_rule(reader, EFFECT_DENY, line, error);
    if (g_str_equal(line->section, "quiet"))
        return read_rule(reader, EFFECT_QUIET, line, error);
    if (g_str_equal(line->section, "limit"))
        return limits_read_key(&reader->profiles->setup->limits, line->key, line->value, error);

    if (!rule_source_is_project(reader->source))
        return read_profile_section(reader, line, error);
    if (g_str_equal(line->section, "guard"))
        return read_project_guard(reader, line, error);
    return fail(error, "unknown section [%s]; use [allow], [ask], [deny], [quiet], [guard] or [limit]", line->section);
}

bool profiles_exists(const char *name) {
    if (!profile_name_is_valid(name))
        return false;

    g_auto(GStrv) paths = profile_paths(name);
    for (char **path = paths; *path; path++) {
        if (profile_file_is_present(*path))
            return true;
    }
    return false;
}

static bool fail_for_unknown_profile(const char *name, GError **error) {
    g_autofree char *own = places_config_dir();
    return fail(error, "there is no profile '%s'; a profile is a file NAME.ini in %s", name, own);
}

/* The files of one name add up, until one says that it replaces those after it. */
static bool read_files(Profiles *profiles, const char *name, GError **error) {
    g_auto(GStrv) paths = profile_paths(name);
    bool found = false;

    for (char **path = paths; *path; path++) {
        if (!profile_file_is_present(*path))
            continue;
        found = true;

        g_autofree char *text = rulefile_read(*path, error);
        if (!text)
            return false;

        bool is_last = path[1] == NULL;
        Reader reader = {.profiles = profiles, .source = is_last ? SOURCE_SHIPPED : SOURCE_USER};
        if (!rulefile_parse(*path, text, read_line, &reader, error))
            return false;
        if (reader.replaces)
            break;
    }

    if (!found)
        return fail_for_unknown_profile(name, error);
    return true;
}

bool profiles_load(Profiles *profiles, const char *name, GError **error) {
    if (g_hash_table_contains(profiles->loaded, name))
        return true;
    if (g_hash_table_contains(profiles->open, name))
        return fail(error, "the profile '%s' includes itself, in a cycle; remove this include", name);
    if (g_hash_table_size(profiles->open) == MAX_INCLUDE_DEPTH)
        return fail(error, "includes nest more than %d deep", MAX_INCLUDE_DEPTH);
    if (!profile_name_is_valid(name))
        return fail_for_unknown_profile(name, error);

    g_hash_table_add(profiles->open, (gpointer)name);
    bool is_read = read_files(profiles, name, error);
    g_hash_table_remove(profiles->open, name);
    if (!is_read)
        return false;

    g_hash_table_add(profiles->loaded, g_strdup(name));
    return true;
}

bool profiles_load_project(Profiles *profiles, const char *path, const char *text, bool trusted, GError **error) {
    Reader reader = {.profiles = profiles, .source = trusted ? SOURCE_TRUSTED_PROJECT : SOURCE_UNTRUSTED_PROJECT};
    if (!rulefile_parse(path, text, read_line, &reader, error))
        return false;

    if (reader.awaits_trust) {
        char *note =
            g_strdup_printf("only the restrictions in %s apply until you accept it with: askfirst trust", path);
        g_ptr_array_add(profiles->setup->notes, note);
    }
    return true;
}

/* In a run of one subject, what is the agent's is every process's. */
static void settle_private_rules(const Profiles *profiles) {
    Setup *setup = profiles->setup;
    for (guint i = 0; i < profiles->rules->len; i++) {
        Rule *rule = &((WrittenRule *)profiles->rules->pdata[i])->rule;
        if (rule->audience != AUDIENCE_AGENT)
            continue;

        if (!setup->has_commands)
            rule->audience = AUDIENCE_RUN;
        else if (rule->kind == KIND_EXEC)
            g_ptr_array_add(setup->installation, g_strdup(rule->target));
    }

    if (profiles->users_private && !setup->has_commands)
        g_ptr_array_add(setup->notes,
                        g_strdup_printf("%s: what is [private] is open to the whole run; to keep it from the "
                                        "agent's commands, put commands = true under [profile]",
                                        profiles->users_private));
}

static void note_idle_servers(Setup *setup) {
    for (guint i = 0; i < setup->servers->len; i++) {
        const Server *server = setup->servers->pdata[i];
        if (setup->has_commands && server->commands->len > 0)
            continue;

        const char *lack =
            setup->has_commands ? "a line command = PROGRAM ARGUMENTS" : "commands = true under [profile]";
        g_ptr_array_add(setup->notes, g_strdup_printf("%s: [server %s] has no effect without %s", server->origin,
                                                      server->name, lack));
    }
}

void profiles_apply(const Profiles *profiles) {
    Setup *setup = profiles->setup;
    settle_private_rules(profiles);
    note_idle_servers(setup);
    written_rules_apply(profiles->rules, setup->policy, setup->notes);
    rule_notes_add(profiles->rules, base_folder(profiles), setup->notes);
}
