#include "db/index.h"

#include "db/statement.h"

#include <mysqld_error.h>
#include <stdio.h>
#include <stdlib.h>

#define COLUMN(name, type) ", " #name
#define KEEP_LATER_STAGE(name, type)                                                               \
    ", " #name " = IF(VALUES(stage) >= stage, VALUES(" #name "), " #name ")"

static int read_dataset(const struct value *row, void *context, struct error *error)
{
    (void)error;
    struct dataset_row *dataset = context;
    dataset->id = row[0].number;
    label_set(dataset->manifest_id, row[1].text);
    snprintf(dataset->directory, sizeof dataset->directory, "%s", row[2].text);
    return 0;
}

int index_find_dataset(struct database *database, const char *owner, const char *name,
                       struct dataset_row *row, struct error *error)
{
    row->id = UNKNOWN;
    return statement_query(
        database, "SELECT id, manifest_id, directory FROM datasets WHERE owner = ? AND name = ?",
        (struct value[]){TEXT(owner), TEXT(name)}, read_dataset, row, error);
}

static int read_name(const struct value *row, void *names, struct error *error)
{
    return path_list_add(names, row[0].text, error);
}

int index_list_datasets(struct database *database, const char *owner, struct path_list *names,
                        struct error *error)
{
    return statement_query(database, "SELECT name FROM datasets WHERE owner = ? ORDER BY name",
                           &TEXT(owner), read_name, names, error);
}

int index_add_dataset(struct database *database, const struct new_dataset *dataset,
                      struct error *error)
{
    const struct value values[] = {TEXT(dataset->manifest_id), TEXT(dataset->owner),
                                   TEXT(dataset->name),        TEXT(dataset->directory),
                                   TEXT(dataset->workload),    TEXT(dataset->settings)};
    if (statement_run(database,
                      "INSERT INTO datasets (manifest_id, owner, name, directory, workload,"
                      " settings) VALUES (?, ?, ?, ?, ?, ?)",
                      values, error) == 0)
        return 0;
    if (database->last_error == ER_DUP_ENTRY)
        error_set(error, ERROR_USAGE, "there already is a dataset %s", dataset->name);
    return -1;
}

static int delete_dataset(struct database *database, const void *dataset, struct error *error)
{
    return statement_run(database, "DELETE FROM datasets WHERE id = ?", dataset, error);
}

int index_remove_dataset(struct database *database, int64_t dataset, struct error *error)
{
    return statement_transaction(database, delete_dataset, &NUMBER(dataset), error);
}

static int read_archive(const struct value *row, void *context, struct error *error)
{
    const struct index_reader *reader = context;
    const struct standing standing = {row[4].number > 0, row[5].text, row[6].number, row[7].number};
    const struct archive_row archive = {row[0].number, row[1].text, row[2].text, row[3].number,
                                        standing};
    return reader->take_archive(&archive, reader->context, error);
}

static int read_attempt(const struct value *row, void *context, struct error *error)
{
    const struct index_reader *reader = context;
    struct attempt attempt = {0};
    for (size_t i = 0; i < ATTEMPT_COLUMN_COUNT; i++) {
        const struct attempt_field *field = &attempt_fields[i];
        if (field->type <= FIELD_TIME) {
            attempt_set_number(&attempt, field, row[1 + i].number);
        } else if (attempt_set_text(&attempt, field, row[1 + i].text) < 0) {
            attempt_free(&attempt);
            return error_set(error, ERROR_DAMAGED, "database: an attempt has an unusable %s",
                             field->name);
        }
    }
    return reader->take_attempt(&attempt, reader->context, error);
}

int index_read(struct database *database, int64_t dataset, struct index_reader *reader,
               struct error *error)
{
    if (statement_query(database,
                        "SELECT position, path, output, size, excluded, flaw, flawed_attempt,"
                        " kept_attempt FROM archives WHERE dataset_id = ? ORDER BY position",
                        &NUMBER(dataset), read_archive, reader, error) < 0)
        return -1;
    return statement_query(
        database, "SELECT dataset_id" ATTEMPT_COLUMNS(COLUMN) " FROM attempts WHERE dataset_id = ?",
        &NUMBER(dataset), read_attempt, reader, error);
}

static void fill_archive(struct value *row, size_t index, const void *context)
{
    const struct index_changes *changes = context;
    const struct archive_row *archive = &changes->archives[index];
    *row++ = NUMBER(changes->dataset);
    *row++ = NUMBER(archive->position);
    *row++ = TEXT(archive->path);
    *row++ = TEXT(archive->output);
    *row++ = NUMBER(archive->size);
    *row++ = NUMBER(archive->standing.excluded);
    *row++ = TEXT(archive->standing.flaw);
    *row++ = NUMBER(archive->standing.flawed_attempt);
    *row = NUMBER(archive->standing.kept_attempt);
}

static const struct bulk_statement write_archives = {
    "INSERT INTO archives (dataset_id, position, path, output, size, excluded, flaw,"
    " flawed_attempt, kept_attempt) VALUES",
    " ON DUPLICATE KEY UPDATE path = VALUES(path), excluded = VALUES(excluded),"
    " flaw = VALUES(flaw), flawed_attempt = VALUES(flawed_attempt),"
    " kept_attempt = VALUES(kept_attempt)",
    9, fill_archive};

static void fill_attempt(struct value *row, size_t index, const void *context)
{
    const struct index_changes *changes = context;
    const struct attempt *attempt = changes->attempts[index];
    *row++ = NUMBER(changes->dataset);
    for (size_t i = 0; i < ATTEMPT_COLUMN_COUNT; i++) {
        const struct attempt_field *field = &attempt_fields[i];
        if (field->type == FIELD_NUMBER)
            row[i] = NUMBER(attempt_number(attempt, field));
        else if (field->type == FIELD_TIME)
            row[i] = TIME(attempt_number(attempt, field));
        else
            row[i] = TEXT(attempt_text(attempt, field));
    }
}

static const struct bulk_statement write_attempts = {
    "INSERT INTO attempts (dataset_id" ATTEMPT_COLUMNS(COLUMN) ") VALUES",
    " ON DUPLICATE KEY UPDATE dataset_id = dataset_id" ATTEMPT_COLUMNS(KEEP_LATER_STAGE),
    1 + ATTEMPT_COLUMN_COUNT, fill_attempt};

static void fill_summary(struct value *row, size_t index, const void *context)
{
    const struct index_changes *changes = context;
    const struct attempt *attempt = changes->attempts[index];
    *row++ = NUMBER(changes->dataset);
    *row++ = NUMBER(attempt->position);
    *row++ = NUMBER(attempt->number);
    *row = TEXT(attempt->summary);
}

static int write_summaries(struct database *database, const struct index_changes *changes,
                           struct error *error)
{
    static const struct bulk_statement statement = {
        "INSERT INTO summaries (dataset_id, position, number, summary) VALUES",
        " ON DUPLICATE KEY UPDATE summary = VALUES(summary)", 4, fill_summary};
    struct index_changes summed_up = {
        .dataset = changes->dataset,
        .attempts = calloc(changes->attempt_count + 1, sizeof *changes->attempts)};
    if (!summed_up.attempts)
        return error_no_memory(error);
    for (size_t i = 0; i < changes->attempt_count; i++)
        if (changes->attempts[i]->summary)
            summed_up.attempts[summed_up.attempt_count++] = changes->attempts[i];
    int status =
        statement_run_bulk(database, &statement, summed_up.attempt_count, &summed_up, error);
    free(summed_up.attempts);
    return status;
}

static int write_changes(struct database *database, const void *context, struct error *error)
{
    const struct index_changes *changes = context;
    if (statement_run_bulk(database, &write_archives, changes->archive_count, changes, error) < 0 ||
        statement_run_bulk(database, &write_attempts, changes->attempt_count, changes, error) < 0 ||
        write_summaries(database, changes, error) < 0)
        return -1;
    if (changes->checked_at == UNKNOWN)
        return 0;
    return statement_run(database, "UPDATE datasets SET checked_at = ? WHERE id = ?",
                         (struct value[]){TIME(changes->checked_at), NUMBER(changes->dataset)},
                         error);
}

int index_write(struct database *database, const struct index_changes *changes, struct error *error)
{
    return statement_transaction(database, write_changes, changes, error);
}

int index_withdraw_attempts(struct database *database, int64_t dataset, int64_t position,
                            int64_t number, struct error *error)
{
    return statement_run(
        database,
        "DELETE FROM attempts WHERE dataset_id = ? AND position = ? AND number > ? AND stage = ?",
        (struct value[]){NUMBER(dataset), NUMBER(position), NUMBER(number), NUMBER(STAGE_QUEUED)},
        error);
}

#define EACH_CHANGE(table, column)                                                                 \
    "INSERT INTO " table " SELECT * FROM " table " WHERE FALSE",                                   \
        "UPDATE " table " SET " column " = " column " WHERE FALSE",                                \
        "DELETE FROM " table " WHERE FALSE"

int index_check_rights(struct database *database, struct error *error)
{
    static const char *const changes[] = {
        EACH_CHANGE("datasets", "name"), EACH_CHANGE("archives", "size"),
        EACH_CHANGE("attempts", "stage"), EACH_CHANGE("summaries", "number")};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        if (statement_run(database, changes[i], NULL, error) < 0)
            return -1;
    return 0;
}

int index_report_attempt(struct database *database, int64_t dataset, const struct attempt *attempt,
                         struct error *error)
{
    const struct index_changes changes = {
        .dataset = dataset, .attempts = &attempt, .attempt_count = 1, .checked_at = UNKNOWN};
    return index_write(database, &changes, error);
}
