/* Opens and closes the connection to the server. */
#include "common/clock.h"
#include "db/option_file.h"
#include "db/statement.h"
#include "db/tls.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* Every command tries the server, so one that hangs must cost little. Only those that wait long
 * for an answer, such as a migration, also wait longer for the connection. */
enum {
    CONNECT_SECONDS = 2,
    LONG_WAIT_SECONDS = 600,
    LONG_CONNECT_SECONDS = 20
};

int statement_fail(struct database *database, unsigned number, const char *text,
                   struct error *error)
{
    database->last_error = number;
    error_set(error, ERROR_UNAVAILABLE, "database: %s", text);
    switch (number) {
    case ER_BAD_DB_ERROR:
    case ER_ACCESS_DENIED_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
        error->kind = ERROR_CONFIGURATION;
        return error_remedy(error, "docs/database.md shows how to create it and its accounts");
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
        return error_set(error, ERROR_UNAVAILABLE, "other connections keep the rows locked");
    case CR_SSL_CONNECTION_ERROR:
        error->kind = ERROR_CONFIGURATION;
        return -1;
    default:
        return -1;
    }
}

int statement_fail_connection(struct database *database, struct error *error)
{
    return statement_fail(database, mysql_errno(database->connection),
                          mysql_error(database->connection), error);
}

static int log_in(struct database *database, const struct configuration *configuration,
                  enum tls_mode tls, unsigned seconds, struct error *error)
{
    MYSQL *connection = database->connection;
    unsigned to_connect = seconds < LONG_WAIT_SECONDS ? CONNECT_SECONDS : LONG_CONNECT_SECONDS;
    mysql_options(connection, MYSQL_READ_DEFAULT_FILE, configuration->option_file);
    mysql_options(connection, MYSQL_READ_DEFAULT_GROUP, OPTION_GROUP);
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &to_connect);
    mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &seconds);
    mysql_options(connection, MYSQL_OPT_WRITE_TIMEOUT, &seconds);
    tls_prepare(connection, tls);
    if (!mysql_real_connect(connection, NULL, NULL, NULL, configuration->database, 0, NULL, 0))
        return statement_fail_connection(database, error);
    if (tls_check(connection, tls, error) < 0)
        return -1;
    return mysql_set_character_set(connection, "utf8mb4") == 0
               ? 0
               : statement_fail_connection(database, error);
}

struct database *statement_connect(const struct configuration *configuration, unsigned seconds,
                                   struct error *error)
{
    /* This also finds a missing file. The library would try the machine's default server. */
    enum tls_mode tls;
    if (tls_read_mode(configuration->option_file, &tls, error) < 0) {
        error_prefix(error, "%s", configuration->path);
        return NULL;
    }
    struct database *database = calloc(1, sizeof *database);
    if (!database || !(database->connection = mysql_init(NULL))) {
        free(database);
        error_no_memory(error);
        return NULL;
    }
    if (log_in(database, configuration, tls, seconds, error) == 0)
        return database;
    if (!error->remedy[0])
        error_remedy(error,
                     error->kind == ERROR_CONFIGURATION
                         ? "compare the ssl options of %s with the server's certificate and name"
                         : "check that the server of %s runs; tasks go on without it",
                     configuration->option_file);
    database_close(database);
    return NULL;
}

void database_close(struct database *database)
{
    if (database)
        mysql_close(database->connection);
    free(database);
}

enum {
    CONNECT_TRIES = 5,
    FIRST_PAUSE_MICROSECONDS = 100000 /* at most; it doubles with each try */
};

struct database *database_open_patiently(const struct configuration *configuration,
                                         unsigned seconds, struct error *error)
{
    double deadline = clock_seconds() + seconds;
    for (int try = 1;; try++) {
        struct database *database = database_open(configuration, seconds, error);
        uint32_t chance = 0;
        if (database || error->kind != ERROR_UNAVAILABLE || try == CONNECT_TRIES ||
            clock_seconds() >= deadline || getentropy(&chance, sizeof chance) != 0)
            return database;
        usleep(chance % ((uint32_t)FIRST_PAUSE_MICROSECONDS << (try - 1)));
    }
}
