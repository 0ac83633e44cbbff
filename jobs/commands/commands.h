/* The commands of cbmbatch, and what they share. Only this folder prints. */
#ifndef CBM_JOBS_COMMANDS_COMMANDS_H
#define CBM_JOBS_COMMANDS_COMMANDS_H

#include "common/program.h"
#include "jobs/reconcile.h"
#include "jobs/words.h"

#include <stdio.h>

extern const struct command add_command, submit_command, rerun_command, status_command,
    logs_command, exclude_command, cancel_command, remove_command, import_command, migrate_command,
    task_command, task_ended_command, follow_up_command, verify_command, doctor_command;
extern const struct command licenses_command, dataset_report_command;

enum access {
    ACCESS_READ,   /* it must exist, and may be a colleague's */
    ACCESS_CHANGE, /* it must exist, and be the user's */
    ACCESS_CREATE  /* it is, or will be, the user's */
};

typedef int dataset_action(struct dataset *dataset, const struct arguments *arguments,
                           struct error *error);

/* Opens the dataset that the first word names, runs `action`, and closes it. */
int with_dataset(const struct arguments *arguments, enum access access, dataset_action *action,
                 struct error *error);

int refuse_words_after(const struct arguments *arguments, size_t allowed, struct error *error);

/* Says so if it has to wait. */
int lock_dataset(struct dataset *dataset, const char *directory, struct error *error);
/* Takes the lock, keeps it, and reconciles. */
int lock_and_reconcile(struct dataset *dataset, enum reconcile_depth depth, struct error *error);
/* For work under way: connects if need be, and does with the record alone if that fails. */
int reconcile_despite_database(struct dataset *dataset, enum reconcile_depth depth,
                               struct error *error);
/* Reconciles as far as the user may, and gives up lock and connection. */
int look_at(struct dataset *dataset, struct error *error);
void say_doubt(const struct dataset *dataset);

/* Looks at the dataset until it has no more tasks and none are planned, also while the database is
 * down. `show` is called after each look. */
int follow(struct dataset *dataset, double shortest_pause,
           void (*show)(const struct dataset *, void *context), void *context, struct error *error);

/* Gives a flag per archive, for the caller to free: whether one of the words after the name, or a
 * value of --only, matches it. All are set if there is no pattern. One that matches nothing is an
 * error. */
bool *select_archives(const struct dataset *dataset, const struct arguments *arguments,
                      bool words_are_patterns, struct error *error);

static inline const char *input_noun(const struct dataset *dataset)
{
    return dataset->manifest.description ? "input" : "archive";
}

/* Such as "1 archive" or "2,000 inputs". */
struct counted_inputs {
    char text[64];
};
struct counted_inputs count_inputs(const struct dataset *dataset, size_t count);

/* The dataset's name as it is typed in a shell. */
struct typed_name {
    char text[8 * NAME_SIZE];
};
struct typed_name typed_name(const struct dataset *dataset);

/* add.c: what `submit` shares with `add`. */
extern const struct option_spec add_options[];
/* Returns with the lock held, and the dataset reconciled to `depth`: RECONCILE_FILES for `add`
 * itself, and more for `submit`. With --dry-run, the additions are only in memory. */
int add_to_dataset(struct dataset *dataset, const struct arguments *arguments,
                   enum reconcile_depth depth, struct error *error);
/* Refuses an output folder, format or setting that is not the dataset's, except for `exempt`. */
int refuse_other_settings(const struct dataset *dataset, const struct arguments *arguments,
                          const char *exempt, struct error *error);
/* Points a manifest whose programs or configuration are gone to the present ones. */
int renew_paths(struct dataset *dataset, bool save, struct error *error);

/* report.c */
void report_text(FILE *out, const struct dataset *dataset);
void report_failures(FILE *out, const struct dataset *dataset, size_t most_per_cause);
void report_line(FILE *out, const struct dataset *dataset, int name_width);
/* May be NULL. */
json_t *report_totals(const struct dataset *dataset);
/* Prints the totals with the archives. Fails for want of memory. */
bool report_json(FILE *out, const struct dataset *dataset, bool only_failed, bool one_line);

#endif
