#include "db/licenses.h"

#include "db/statement.h"

const char *const licenses_migration[] = {
    "CREATE TABLE IF NOT EXISTS licenses ("
    "  license VARCHAR(128) NOT NULL PRIMARY KEY,"
    "  status ENUM('CLEAN', 'DIRTY') NOT NULL DEFAULT 'DIRTY',"
    "  init_time DATETIME(3)"
    ") ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin",
    NULL,
};

struct reading {
    license_reader *read;
    void *context;
};

static int take_row(const struct value *row, void *context, struct error *error)
{
    (void)error;
    const struct reading *reading = context;
    reading->read(row[0].text, row[1].number, reading->context);
    return 0;
}

int licenses_read_clean(struct database *database, license_reader *read, void *context,
                        struct error *error)
{
    return statement_query(database,
                           "SELECT license, init_time FROM licenses"
                           " WHERE status = 'CLEAN' AND init_time IS NOT NULL",
                           NULL, take_row, &(struct reading){read, context}, error);
}

struct change {
    const char *const *licenses;
    int64_t init_time;
};

static void fill_row(struct value *row, size_t index, const void *context)
{
    const struct change *change = context;
    row[0] = TEXT(change->licenses[index]);
    row[1] = TEXT(change->init_time == LICENSE_DIRTY ? "DIRTY" : "CLEAN");
    row[2] = TIME(change->init_time);
}

static int insert(struct database *database, const struct change *change, size_t count,
                  const char *tail, struct error *error)
{
    const struct bulk_statement bulk = {"INSERT INTO licenses (license, status, init_time) VALUES",
                                        tail, 3, fill_row};
    return statement_run_bulk(database, &bulk, count, change, error);
}

static void fill_name(struct value *row, size_t index, const void *licenses)
{
    row[0] = TEXT(((const char *const *)licenses)[index]);
}

int licenses_write(struct database *database, const char *const *licenses, size_t count,
                   int64_t init_time, struct error *error)
{
    /* Every prolog waits for this, and it is quicker than an insert. */
    static const struct bulk_statement soil = {
        "UPDATE licenses SET status = 'DIRTY', init_time = NULL WHERE license IN (", ")", 1,
        fill_name};
    if (init_time == LICENSE_DIRTY)
        return statement_run_bulk(database, &soil, count, licenses, error);
    return insert(database, &(struct change){licenses, init_time}, count,
                  " ON DUPLICATE KEY UPDATE status = VALUES(status), init_time = VALUES(init_time)",
                  error);
}

int licenses_register(struct database *database, const char *const *licenses, size_t count,
                      struct error *error)
{
    return insert(database, &(struct change){licenses, LICENSE_DIRTY}, count,
                  " ON DUPLICATE KEY UPDATE license = license", error);
}
