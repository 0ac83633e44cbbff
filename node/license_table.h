/* Writes the table `licenses`. What the database cannot be told waits on the node, as a note that
 * the licence is DIRTY, so that an outage leaves no false CLEAN. */
#ifndef CBM_NODE_LICENSE_TABLE_H
#define CBM_NODE_LICENSE_TABLE_H

#include "db/licenses.h"
#include "node/node.h"

/* In a note, this stands for all boards: with plain --licenses a job can have those of any node. */
#define EVERY_BOARD "*"

/* As licenses_write. Fails only if it could neither tell the database nor leave notes. */
int license_table_write(struct node *node, const char *const *licenses, size_t count,
                        int64_t init_time, struct error *error);

/* Leaves notes without asking the database. */
int license_table_note(const struct node *node, const char *const *licenses, size_t count,
                       struct error *error);

/* Enters the notes, and connects only if there are any. Afterwards either the table can be
 * believed, or the node has given the database up. */
void license_table_catch_up(struct node *node);

#endif
