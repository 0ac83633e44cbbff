/* Prepared statements, for the files of this folder only. Values never become part of SQL text. */
#ifndef CBM_DB_STATEMENT_H
#define CBM_DB_STATEMENT_H

#include "db/database.h"

#include <mysql.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct database {
    MYSQL *connection;
    unsigned last_error; /* the server's or the client library's number */
};

enum value_type {
    VALUE_NUMBER,
    VALUE_TIME, /* milliseconds since 1970 here, a DATETIME in UTC there */
    VALUE_TEXT
};

/* SQL's NULL is a negative number, or a NULL text. */
struct value {
    enum value_type type;
    int64_t number;
    const char *text;
};

#define NUMBER(x) ((struct value){VALUE_NUMBER, (x), NULL})
#define TIME(x) ((struct value){VALUE_TIME, (x), NULL})
#define TEXT(x) ((struct value){VALUE_TEXT, 0, (x)})

/* Connects without a look at the schema. */
struct database *statement_connect(const struct configuration *configuration, unsigned seconds,
                                   struct error *error);

/* These turn an error of the server or the library into ours, and give -1. */
int statement_fail(struct database *database, unsigned number, const char *text,
                   struct error *error);
int statement_fail_connection(struct database *database, struct error *error);

/* The row's texts last until it returns. It gives 0, or -1 to stop. */
typedef int row_reader(const struct value *row, void *context, struct error *error);

/* `values` has one entry for each question mark. `read` may be NULL if there is no result. */
int statement_query(struct database *database, const char *sql, const struct value *values,
                    row_reader *read, void *context, struct error *error);
int statement_run(struct database *database, const char *sql, const struct value *values,
                  struct error *error);
/* Gives the first column of the last row, or -1 if there is none. */
int statement_number(struct database *database, const char *sql, const struct value *values,
                     int64_t *number, struct error *error);

/* For what cannot be prepared: accounts, grants and triggers. Names in it must be checked first. */
int statement_define(struct database *database, struct error *error, const char *format, ...)
    PRINTF_LIKE(3);

/* Runs "head (?,?),(?,?)... tail" for many rows in few round trips. */
struct bulk_statement {
    const char *head, *tail;
    size_t width;
    void (*fill)(struct value *row, size_t index, const void *context);
};
int statement_run_bulk(struct database *database, const struct bulk_statement *bulk, size_t rows,
                       const void *context, struct error *error);

#endif
