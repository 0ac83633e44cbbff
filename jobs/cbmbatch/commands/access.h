/* How a command opens, locks and reconciles its dataset. */
#ifndef CBM_JOBS_CBMBATCH_COMMANDS_ACCESS_H
#define CBM_JOBS_CBMBATCH_COMMANDS_ACCESS_H

#include "common/arguments.h"
#include "jobs/cbmbatch/dataset/reconcile.h"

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

#endif
