#include "store/sql.h"

/* Released steps never change. docs/formats.md describes the outcome. */
const char *const dg_migrations[] = {
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE members (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE,"
    "  role TEXT NOT NULL, name TEXT NOT NULL, slots INTEGER NOT NULL, dedicated INTEGER NOT NULL);"
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, role TEXT NOT NULL, name TEXT NOT NULL, key TEXT)"
    "  WITHOUT ROWID;"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL,"
    "  ended INTEGER NOT NULL, status TEXT NOT NULL);",

    "CREATE TABLE admissions (token TEXT, key TEXT, PRIMARY KEY (token, key)) WITHOUT ROWID;"
    "INSERT INTO admissions SELECT hash, key FROM tokens WHERE key IS NOT NULL;"
    "ALTER TABLE tokens ADD uses INTEGER NOT NULL DEFAULT 1;"
    "ALTER TABLE tokens ADD expires_at INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE tokens DROP key;"
    "UPDATE jobs SET ended = 1;"
    "ALTER TABLE jobs ADD attached INTEGER NOT NULL DEFAULT 1;"
    "ALTER TABLE jobs ADD ended_at INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE jobs ADD progress TEXT;"
    "CREATE INDEX attached_jobs ON jobs (id) WHERE attached;"
    "CREATE TABLE specs (job INTEGER PRIMARY KEY, ticket TEXT, spec TEXT NOT NULL);"
    "CREATE INDEX tickets ON specs (ticket);"
    "CREATE TABLE tasks (job INTEGER, task INTEGER, state INTEGER NOT NULL,"
    "  attempt INTEGER NOT NULL, failures INTEGER NOT NULL, slave INTEGER NOT NULL,"
    "  exit_status INTEGER NOT NULL, run_ms INTEGER NOT NULL, reason TEXT, outputs TEXT,"
    "  PRIMARY KEY (job, task)) WITHOUT ROWID;"
    "CREATE TABLE logs (job INTEGER NOT NULL, task INTEGER NOT NULL, attempt INTEGER NOT NULL,"
    "  is_stderr INTEGER NOT NULL, reach INTEGER NOT NULL, bytes BLOB NOT NULL,"
    "  UNIQUE (job, task, attempt, is_stderr, reach));"
    "CREATE TABLE checkpoints (job INTEGER, task INTEGER, number INTEGER, files TEXT NOT NULL,"
    "  PRIMARY KEY (job, task, number));"
    "CREATE TABLE usage (user TEXT, slave TEXT, tasks INTEGER NOT NULL, cpu_us INTEGER NOT NULL,"
    "  slot_us INTEGER NOT NULL, PRIMARY KEY (user, slave)) WITHOUT ROWID;"
    "CREATE TABLE plans (user TEXT, ranks INTEGER, contents TEXT, command TEXT,"
    "  program TEXT NOT NULL, job INTEGER NOT NULL, plan BLOB NOT NULL,"
    "  UNIQUE (user, ranks, contents, command));"
    "CREATE TABLE profiles (job INTEGER PRIMARY KEY, profile TEXT NOT NULL);"
    "CREATE TABLE rubbish (job INTEGER PRIMARY KEY);",

    "CREATE TABLE logins (hash TEXT PRIMARY KEY, kind INTEGER NOT NULL, member INTEGER NOT NULL,"
    "  expires_at INTEGER NOT NULL);"
    "CREATE INDEX unended_jobs ON jobs (id) WHERE NOT ended;",

    "ALTER TABLE members ADD temporary INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE members ADD has_left INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE members ADD predates_restore INTEGER NOT NULL DEFAULT 0;",

    "UPDATE members SET has_left = 1 WHERE temporary AND name = '';"
    "CREATE INDEX current_members ON members (role, name) WHERE NOT has_left;"
    "CREATE INDEX jobs_of_user ON jobs (user);"
    "CREATE INDEX unended_jobs_of_user ON jobs (user) WHERE NOT ended;",

    NULL,
};
