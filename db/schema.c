/* The numbered migrations. A released one never changes. MySQL commits each statement of a
 * migration by itself, so each must be harmless when it runs a second time. */
#include "db/licenses.h"
#include "db/statement.h"

#include <mysqld_error.h>

#define TABLE_OPTIONS " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"

enum {
    MIGRATION_SECONDS = 3600
};

static const char *const migration_1[] = {
    "CREATE TABLE IF NOT EXISTS datasets ("
    "  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,"
    "  manifest_id CHAR(32) NOT NULL UNIQUE,"
    "  owner VARCHAR(64) NOT NULL,"
    "  name VARCHAR(64) NOT NULL,"
    "  directory TEXT NOT NULL,"
    "  workload VARCHAR(64) NOT NULL,"
    "  settings TEXT NOT NULL,"
    "  checked_at DATETIME(3),"
    "  UNIQUE (owner, name)"
    ")" TABLE_OPTIONS,

    "CREATE TABLE IF NOT EXISTS archives ("
    "  dataset_id BIGINT NOT NULL,"
    "  position INT NOT NULL,"
    "  path TEXT NOT NULL,"
    "  output VARCHAR(255) NOT NULL,"
    "  size BIGINT NOT NULL,"
    "  excluded BOOLEAN NOT NULL,"
    "  flaw VARCHAR(64),"
    "  flawed_attempt INT,"
    "  kept_attempt INT,"
    "  PRIMARY KEY (dataset_id, position),"
    "  FOREIGN KEY (dataset_id) REFERENCES datasets (id) ON DELETE CASCADE"
    ")" TABLE_OPTIONS,

    "CREATE TABLE IF NOT EXISTS attempts ("
    "  dataset_id BIGINT NOT NULL,"
    "  position INT NOT NULL,"
    "  number INT NOT NULL,"
    "  stage TINYINT NOT NULL,"
    "  state VARCHAR(16) NOT NULL,"
    "  submission VARCHAR(64),"
    "  cluster VARCHAR(64),"
    "  job_id BIGINT,"
    "  task_id BIGINT,"
    "  restart_count INT,"
    "  node VARCHAR(64),"
    "  backend VARCHAR(64),"
    "  device VARCHAR(64),"
    "  queued_at DATETIME(3),"
    "  started_at DATETIME(3),"
    "  finished_at DATETIME(3),"
    "  input_size BIGINT,"
    "  input_changed_ns BIGINT,"
    "  input_modified_ns BIGINT,"
    "  bytes BIGINT,"
    "  output_bytes BIGINT,"
    "  output_modified_ns BIGINT,"
    "  output_checksum VARCHAR(64),"
    "  timeslices BIGINT,"
    "  digis BIGINT,"
    "  truncated BOOLEAN,"
    "  exit_code INT,"
    "  cause VARCHAR(64),"
    "  message TEXT,"
    "  extras TEXT,"
    "  PRIMARY KEY (dataset_id, position, number),"
    "  FOREIGN KEY (dataset_id, position) REFERENCES archives (dataset_id, position)"
    "    ON DELETE CASCADE"
    ")" TABLE_OPTIONS,

    /* Apart, since rows that grow by a summary make the server split the table's pages. */
    "CREATE TABLE IF NOT EXISTS summaries ("
    "  dataset_id BIGINT NOT NULL,"
    "  position INT NOT NULL,"
    "  number INT NOT NULL,"
    "  summary MEDIUMTEXT NOT NULL,"
    "  PRIMARY KEY (dataset_id, position, number),"
    "  FOREIGN KEY (dataset_id) REFERENCES datasets (id) ON DELETE CASCADE"
    ")" TABLE_OPTIONS,

    /* The same rule as archive_state in jobs/cbmbatch/record/archive.c. `t` is the latest attempt,
     * and `r` the one whose output counts. */
    "CREATE OR REPLACE VIEW archive_status AS SELECT"
    "  d.name AS dataset,"
    "  d.owner,"
    "  a.path,"
    "  CONVERT(CASE WHEN a.excluded THEN 'excluded'"
    "               WHEN a.flawed_attempt = t.number THEN 'failed'"
    "               ELSE COALESCE(r.state, t.state, 'pending') END USING utf8mb4) AS state,"
    "  r.digis,"
    "  COALESCE(t.number, 0) AS attempts,"
    "  CASE WHEN a.flawed_attempt = t.number THEN a.flaw"
    "       WHEN r.number IS NULL THEN t.cause END AS cause,"
    "  CONCAT(d.directory, '/', a.output) AS output,"
    "  d.checked_at,"
    "  a.position,"
    "  COALESCE(r.truncated, FALSE) AS truncated"
    " FROM datasets d JOIN archives a ON a.dataset_id = d.id"
    " LEFT JOIN attempts t ON t.dataset_id = a.dataset_id AND t.position = a.position"
    "  AND t.number = (SELECT MAX(number) FROM attempts"
    "                  WHERE dataset_id = a.dataset_id AND position = a.position)"
    " LEFT JOIN attempts r ON r.dataset_id = a.dataset_id AND r.position = a.position"
    "  AND r.number = CASE WHEN a.excluded OR a.flawed_attempt = t.number THEN NULL"
    "                      WHEN t.state = 'done' THEN t.number"
    "                      WHEN t.state IN ('failed', 'cancelled') THEN a.kept_attempt END",
    NULL,
};

static const char *const *const migrations[] = {migration_1, licenses_migration};

enum {
    SCHEMA_VERSION = sizeof migrations / sizeof *migrations
};

/* Gives 0 for an empty database. */
static int read_version(struct database *database, int *version, struct error *error)
{
    int64_t highest;
    if (statement_number(database, "SELECT MAX(version) FROM schema_migrations", NULL, &highest,
                         error) < 0 &&
        database->last_error != ER_NO_SUCH_TABLE)
        return -1;
    *version = highest < 0 ? 0 : (int)highest;
    if (*version <= SCHEMA_VERSION)
        return 0;
    error_set(error, ERROR_CONFIGURATION,
              "the database has schema version %d, which is newer than this program's %d", *version,
              SCHEMA_VERSION);
    return error_remedy(error, "use a newer cbmbatch");
}

struct database *database_open(const struct configuration *configuration, unsigned seconds,
                               struct error *error)
{
    struct database *database = statement_connect(configuration, seconds, error);
    int version;
    if (database && read_version(database, &version, error) == 0) {
        if (version == SCHEMA_VERSION)
            return database;
        error_set(error, ERROR_CONFIGURATION,
                  "the database has schema version %d, but this program needs %d", version,
                  SCHEMA_VERSION);
        error_remedy(error, "run 'cbmbatch migrate' with an account that may change tables");
    }
    database_close(database);
    return NULL;
}

static int apply(struct database *database, int version, struct error *error)
{
    if (statement_run(database,
                      "CREATE TABLE IF NOT EXISTS schema_migrations ("
                      "  version INT NOT NULL PRIMARY KEY,"
                      "  applied_at DATETIME NOT NULL"
                      ")" TABLE_OPTIONS,
                      NULL, error) < 0)
        return -1;
    for (const char *const *sql = migrations[version - 1]; *sql; sql++)
        if (statement_run(database, *sql, NULL, error) < 0)
            return error_prefix(error, "migration %d", version);
    return statement_run(database, "INSERT INTO schema_migrations VALUES (?, UTC_TIMESTAMP())",
                         &NUMBER(version), error);
}

int database_migrate(const struct configuration *configuration, int *version_before,
                     int *version_after, struct error *error)
{
    struct database *database = statement_connect(configuration, MIGRATION_SECONDS, error);
    if (!database)
        return -1;
    /* The server gives the lock up when the connection ends. */
    int64_t locked;
    int status =
        statement_number(database, "SELECT GET_LOCK('cbm_migrate', 60)", NULL, &locked, error);
    if (status == 0 && locked != 1)
        status = error_set(error, ERROR_TRY_AGAIN, "another migration is still running");
    if (status == 0)
        status = read_version(database, version_before, error);
    for (int version = status == 0 ? *version_before + 1 : 0;
         status == 0 && version <= SCHEMA_VERSION; version++)
        status = apply(database, version, error);
    *version_after = SCHEMA_VERSION;
    database_close(database);
    return status;
}
