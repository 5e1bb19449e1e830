#include "daemon/store/schema.h"

#define FACET_COLUMNS "(agent, project, event, kind, verdict)"
#define NEW_FACET FACET_COLUMNS " IS (new.agent, new.project, new.event, new.kind, new.verdict)"
#define OLD_FACET FACET_COLUMNS " IS (old.agent, old.project, old.event, old.kind, old.verdict)"

/* Entry N takes the schema from version N to N + 1. A released entry never changes. */
static const char *const migrations[] = {
    "CREATE TABLE grants (id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, project BLOB, run TEXT,"
    "  kind TEXT NOT NULL, target BLOB NOT NULL, scope TEXT NOT NULL, verdict TEXT NOT NULL,"
    "  created INTEGER NOT NULL, expires INTEGER, by TEXT NOT NULL, used INTEGER, label BLOB NOT NULL);"
    "CREATE INDEX grants_by_agent ON grants (agent, target);"
    "CREATE TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, event TEXT NOT NULL, agent TEXT,"
    "  project BLOB, run TEXT, kind TEXT, target BLOB, path BLOB, verdict TEXT, scope TEXT, expires INTEGER, by TEXT,"
    "  request TEXT, grant TEXT, program BLOB, command BLOB, count INTEGER, hash TEXT NOT NULL);"
    "CREATE INDEX log_by_run ON log (run);"
    /* The few combinations that occur. A filter picks among them, so one index serves every mix of these columns. */
    "CREATE INDEX log_by_facet ON log (agent, project, event, kind, verdict);"
    "CREATE TABLE log_facets (agent TEXT, project BLOB, event TEXT, kind TEXT, verdict TEXT);"
    "CREATE INDEX log_facets_whole ON log_facets (agent, project, event, kind, verdict);"
    /* The entries that are later than all before them. This finds the first since a time, though clocks go back. */
    "CREATE TABLE log_peaks (time INTEGER PRIMARY KEY, id INTEGER NOT NULL);"
    "CREATE TRIGGER log_added AFTER INSERT ON log BEGIN"
    "  INSERT INTO log_facets SELECT new.agent, new.project, new.event, new.kind, new.verdict"
    "    WHERE NOT EXISTS (SELECT 1 FROM log_facets WHERE " NEW_FACET ");"
    "  INSERT INTO log_peaks SELECT new.time, new.id WHERE new.time > ifnull((SELECT max(time) FROM log_peaks), 0);"
    "END;"
    "CREATE TRIGGER log_removed AFTER DELETE ON log BEGIN"
    "  DELETE FROM log_facets WHERE " OLD_FACET " AND NOT EXISTS (SELECT 1 FROM log WHERE " OLD_FACET ");"
    "  DELETE FROM log_peaks WHERE time = old.time AND id = old.id;"
    "END;"
    "CREATE TABLE scratch (identity TEXT NOT NULL, agent TEXT NOT NULL, project BLOB, created INTEGER NOT NULL);"
    "CREATE INDEX scratch_by_identity ON scratch (identity);",

    "ALTER TABLE grants ADD boot TEXT; ALTER TABLE grants ADD deadline INTEGER;",

    "ALTER TABLE log ADD subject TEXT; ALTER TABLE log ADD method BLOB;"
    "ALTER TABLE log ADD reason BLOB; ALTER TABLE log ADD note BLOB; ALTER TABLE log ADD sealed TEXT;"
    "CREATE INDEX log_of_starts ON log (id) WHERE event = 'start';"
    "CREATE TABLE log_key (public TEXT NOT NULL);"
    "CREATE TABLE notes (grant INTEGER PRIMARY KEY, note BLOB NOT NULL);"
    "CREATE TRIGGER grant_removed AFTER DELETE ON grants BEGIN DELETE FROM notes WHERE grant = old.id; END;",
};

size_t schema_version(void) {
    return G_N_ELEMENTS(migrations);
}

const char *schema_migration(size_t version) {
    return migrations[version];
}
