/* The database's index of what the output folders record. All return 0, or -1 with `error` set. */
#ifndef CBM_DB_INDEX_H
#define CBM_DB_INDEX_H

#include "db/attempt.h"
#include "db/database.h"

#include <stdbool.h>

struct dataset_row {
    int64_t id; /* UNKNOWN if there is no such dataset */
    char manifest_id[LABEL_SIZE];
    char directory[PATH_MAX];
};

struct new_dataset {
    const char *manifest_id, *owner, *name, *directory, *workload;
    const char *settings; /* JSON */
};

/* What the attempts' rows cannot tell of an archive. The numbers may be UNKNOWN. */
struct standing {
    bool excluded;
    const char *flaw; /* why the done attempt `flawed_attempt` no longer counts, or NULL */
    int64_t flawed_attempt;
    int64_t kept_attempt; /* done, and counts unless one of its successors succeeds */
};

struct archive_row {
    int64_t position;
    const char *path, *output;
    int64_t size;
    struct standing standing;
};

int index_find_dataset(struct database *database, const char *owner, const char *name,
                       struct dataset_row *row, struct error *error);
int index_list_datasets(struct database *database, const char *owner, struct path_list *names,
                        struct error *error);
int index_add_dataset(struct database *database, const struct new_dataset *dataset,
                      struct error *error);
/* With its archives and attempts. */
int index_remove_dataset(struct database *database, int64_t dataset, struct error *error);

/* The archives come first, by position; their texts last only for the call. `take_attempt` owns
 * what it gets, which lacks the summary. */
struct index_reader {
    int (*take_archive)(const struct archive_row *row, void *context, struct error *error);
    int (*take_attempt)(struct attempt *attempt, void *context, struct error *error);
    void *context;
};
int index_read(struct database *database, int64_t dataset, struct index_reader *reader,
               struct error *error);

struct index_changes {
    int64_t dataset;
    struct archive_row *archives; /* new or changed */
    size_t archive_count;
    const struct attempt **attempts; /* new or changed; a row at a later stage stays */
    size_t attempt_count;
    int64_t checked_at; /* UNKNOWN leaves it */
};
/* In one transaction. */
int index_write(struct database *database, const struct index_changes *changes,
                struct error *error);

/* Takes back the attempts after `number` that are still queued. */
int index_withdraw_attempts(struct database *database, int64_t dataset, int64_t position,
                            int64_t number, struct error *error);

/* Whether the account may change the index. Changes nothing. */
int index_check_rights(struct database *database, struct error *error);

/* What a task calls. */
int index_report_attempt(struct database *database, int64_t dataset, const struct attempt *attempt,
                         struct error *error);

#endif
