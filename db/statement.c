#include "db/statement.h"

#include <mysqld_error.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BULK_ROWS = 200,
    LONGEST_TEXT = 65535, /* of a TEXT column */
    TRANSACTION_TRIES = 5,
    LOCK_SECONDS = 4
};

/* MariaDB's library uses char where Oracle's uses bool. */
typedef __typeof__(*((MYSQL_BIND *)0)->is_null) mysql_flag;

/* What a binding points to. */
struct cell {
    int64_t number;
    MYSQL_TIME time;
    char *text;
    unsigned long length;
    mysql_flag is_null;
};

static MYSQL_TIME to_datetime(int64_t milliseconds)
{
    time_t seconds = (time_t)(milliseconds / 1000);
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    return (MYSQL_TIME){.year = (unsigned)utc.tm_year + 1900,
                        .month = (unsigned)utc.tm_mon + 1,
                        .day = (unsigned)utc.tm_mday,
                        .hour = (unsigned)utc.tm_hour,
                        .minute = (unsigned)utc.tm_min,
                        .second = (unsigned)utc.tm_sec,
                        .second_part = (unsigned long)(milliseconds % 1000 * 1000),
                        .time_type = MYSQL_TIMESTAMP_DATETIME};
}

static int64_t from_datetime(const MYSQL_TIME *time)
{
    struct tm utc = {.tm_year = (int)time->year - 1900,
                     .tm_mon = (int)time->month - 1,
                     .tm_mday = (int)time->day,
                     .tm_hour = (int)time->hour,
                     .tm_min = (int)time->minute,
                     .tm_sec = (int)time->second};
    return (int64_t)timegm(&utc) * 1000 + (int64_t)time->second_part / 1000;
}

static MYSQL_BIND binding_of(enum value_type type, struct cell *cell)
{
    MYSQL_BIND binding = {.is_null = &cell->is_null, .length = &cell->length};
    switch (type) {
    case VALUE_NUMBER:
        binding.buffer_type = MYSQL_TYPE_LONGLONG;
        binding.buffer = &cell->number;
        break;
    case VALUE_TIME:
        binding.buffer_type = MYSQL_TYPE_DATETIME;
        binding.buffer = &cell->time;
        break;
    case VALUE_TEXT:
        binding.buffer_type = MYSQL_TYPE_STRING;
        binding.buffer = cell->text;
        binding.buffer_length = cell->length;
        break;
    }
    return binding;
}

static MYSQL_BIND bind_parameter(const struct value *value, struct cell *cell)
{
    cell->is_null = (mysql_flag)(value->type == VALUE_TEXT ? !value->text : value->number < 0);
    cell->number = value->number;
    cell->text = (char *)value->text;
    cell->length = value->text ? strlen(value->text) : 0;
    if (value->type == VALUE_TIME && value->number >= 0)
        cell->time = to_datetime(value->number);
    return binding_of(value->type, cell);
}

static enum value_type type_of(const MYSQL_FIELD *field)
{
    if (field->type == MYSQL_TYPE_DATETIME)
        return VALUE_TIME;
    return IS_NUM(field->type) ? VALUE_NUMBER : VALUE_TEXT;
}

static void take_cell(struct value *value, struct cell *cell)
{
    value->number = -1;
    value->text = NULL;
    if (cell->is_null)
        return;
    if (value->type == VALUE_TEXT) {
        cell->text[cell->length] = '\0';
        value->text = cell->text;
    } else {
        value->number = value->type == VALUE_TIME ? from_datetime(&cell->time) : cell->number;
    }
}

/* These two return 0, -1 with `error` set, or 1 if the statement holds the error. */

static int fetch_rows(MYSQL_STMT *statement, row_reader *read, void *context, struct error *error)
{
    MYSQL_RES *metadata = mysql_stmt_result_metadata(statement);
    if (!metadata)
        return 1;
    size_t width = mysql_num_fields(metadata);
    MYSQL_BIND *bindings = calloc(width, sizeof *bindings);
    struct cell *cells = calloc(width, sizeof *cells);
    struct value *row = calloc(width, sizeof *row);
    char *texts = calloc(width, LONGEST_TEXT + 1);
    int status = bindings && cells && row && texts ? 0 : error_no_memory(error);
    for (size_t i = 0; status == 0 && i < width; i++) {
        row[i].type = type_of(mysql_fetch_field_direct(metadata, (unsigned)i));
        cells[i] = (struct cell){.text = texts + i * (LONGEST_TEXT + 1), .length = LONGEST_TEXT};
        bindings[i] = binding_of(row[i].type, &cells[i]);
    }
    if (status == 0 && mysql_stmt_bind_result(statement, bindings))
        status = 1;
    for (int fetched; status == 0 && (fetched = mysql_stmt_fetch(statement)) != MYSQL_NO_DATA;) {
        for (size_t i = 0; fetched == 0 && i < width; i++)
            take_cell(&row[i], &cells[i]);
        status = fetched == 0 ? read(row, context, error) : 1;
    }
    free(texts);
    free(row);
    free(cells);
    free(bindings);
    mysql_free_result(metadata);
    return status;
}

static int execute(MYSQL_STMT *statement, const struct value *values, struct error *error)
{
    size_t count = values ? mysql_stmt_param_count(statement) : 0;
    MYSQL_BIND *bindings = calloc(count + 1, sizeof *bindings);
    struct cell *cells = calloc(count + 1, sizeof *cells);
    int status = bindings && cells ? 0 : error_no_memory(error);
    for (size_t i = 0; status == 0 && i < count; i++)
        bindings[i] = bind_parameter(&values[i], &cells[i]);
    if (status == 0 &&
        (mysql_stmt_bind_param(statement, bindings) || mysql_stmt_execute(statement)))
        status = 1;
    free(cells);
    free(bindings);
    return status;
}

static MYSQL_STMT *prepare(struct database *database, const char *sql, struct error *error)
{
    database->last_error = 0;
    MYSQL_STMT *statement = mysql_stmt_init(database->connection);
    if (!statement) {
        (void)error_no_memory(error);
    } else if (mysql_stmt_prepare(statement, sql, strlen(sql))) {
        statement_fail(database, mysql_stmt_errno(statement), mysql_stmt_error(statement), error);
        mysql_stmt_close(statement);
        statement = NULL;
    }
    return statement;
}

/* Takes what `execute` or `fetch_rows` has returned. */
static int finish(struct database *database, MYSQL_STMT *statement, int status, struct error *error)
{
    if (status > 0)
        status = statement_fail(database, mysql_stmt_errno(statement), mysql_stmt_error(statement),
                                error);
    mysql_stmt_close(statement);
    return status;
}

int statement_query(struct database *database, const char *sql, const struct value *values,
                    row_reader *read, void *context, struct error *error)
{
    MYSQL_STMT *statement = prepare(database, sql, error);
    if (!statement)
        return -1;
    int status = execute(statement, values, error);
    if (status == 0 && read)
        status = fetch_rows(statement, read, context, error);
    return finish(database, statement, status, error);
}

int statement_run(struct database *database, const char *sql, const struct value *values,
                  struct error *error)
{
    return statement_query(database, sql, values, NULL, NULL, error);
}

int statement_define(struct database *database, struct error *error, const char *format, ...)
{
    char *sql;
    va_list names;
    va_start(names, format);
    int length = vasprintf(&sql, format, names);
    va_end(names);
    if (length < 0)
        return error_no_memory(error);
    int failed = mysql_real_query(database->connection, sql, (unsigned long)length);
    free(sql);
    return failed ? statement_fail_connection(database, error) : 0;
}

static int read_number(const struct value *row, void *number, struct error *error)
{
    (void)error;
    *(int64_t *)number = row[0].number;
    return 0;
}

int statement_number(struct database *database, const char *sql, const struct value *values,
                     int64_t *number, struct error *error)
{
    *number = -1;
    return statement_query(database, sql, values, read_number, number, error);
}

static void write_bulk_sql(char *sql, const struct bulk_statement *bulk, size_t rows)
{
    sql = stpcpy(sql, bulk->head);
    for (size_t row = 0; row < rows; row++) {
        sql = stpcpy(sql, row ? ",(" : " (");
        for (size_t column = 1; column <= bulk->width; column++)
            sql = stpcpy(sql, column < bulk->width ? "?," : "?)");
    }
    stpcpy(sql, bulk->tail);
}

int statement_run_bulk(struct database *database, const struct bulk_statement *bulk, size_t rows,
                       const void *context, struct error *error)
{
    char *sql =
        malloc(strlen(bulk->head) + BULK_ROWS * (2 * bulk->width + 2) + strlen(bulk->tail) + 1);
    struct value *values = calloc(BULK_ROWS * bulk->width, sizeof *values);
    int status = sql && values ? 0 : error_no_memory(error);
    /* One statement serves all full batches, and another the rest. */
    for (size_t next = 0; status == 0 && next < rows;) {
        size_t count = rows - next < BULK_ROWS ? rows - next : BULK_ROWS;
        write_bulk_sql(sql, bulk, count);
        MYSQL_STMT *statement = prepare(database, sql, error);
        for (; statement && status == 0 && next + count <= rows; next += count) {
            for (size_t i = 0; i < count; i++)
                bulk->fill(values + i * bulk->width, next + i, context);
            status = execute(statement, values, error);
        }
        status = statement ? finish(database, statement, status, error) : -1;
    }
    free(values);
    free(sql);
    return status;
}

int database_transaction(struct database *database,
                         int (*body)(struct database *, const void *context, struct error *),
                         const void *context, struct error *error)
{
    /* A backup may lock the tables for hours. */
    if (statement_define(database, error,
                         "SET SESSION lock_wait_timeout = %d, innodb_lock_wait_timeout = %d",
                         LOCK_SECONDS, LOCK_SECONDS) < 0)
        return -1;
    MYSQL *connection = database->connection;
    int status = -1;
    for (int try = 0; try < TRANSACTION_TRIES; try++) {
        if (mysql_autocommit(connection, 0))
            return statement_fail_connection(database, error);
        status = body(database, context, error);
        if (status == 0 && mysql_commit(connection))
            status = statement_fail_connection(database, error);
        if (status < 0)
            mysql_rollback(connection);
        mysql_autocommit(connection, 1);
        if (status == 0 || database->last_error != ER_LOCK_DEADLOCK)
            break;
    }
    return status;
}
