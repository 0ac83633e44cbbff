#include "db/plugin_dataset.h"

#include "db/statement.h"

struct reading {
    settled_archive_reader *read;
    void *context;
    int64_t archives;
};

static int take_row(const struct value *row, void *context, struct error *error)
{
    (void)error;
    struct reading *reading = context;
    if (row[0].number >= reading->archives)
        reading->archives = row[0].number + 1;
    if (row[1].number == 1)
        reading->read(row[0].number, row[2].text, reading->context);
    return 0;
}

int plugin_dataset_read_settled(struct database *database, const char *owner, const char *name,
                                settled_archive_reader *read, void *context, int64_t *archives,
                                struct error *error)
{
    struct reading reading = {read, context, 0};
    int status =
        statement_query(database,
                        "SELECT position, state IN ('done', 'excluded'),"
                        " CASE WHEN state = 'done' THEN output END"
                        " FROM archive_status WHERE owner = ? AND dataset = ?",
                        (struct value[]){TEXT(owner), TEXT(name)}, take_row, &reading, error);
    *archives = reading.archives;
    return status;
}
