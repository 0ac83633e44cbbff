/* A database in which the server keeps each user to their own rows.
 *
 * Each user has an account with their Unix name. Triggers refuse any change of a dataset's rows
 * unless the account's name is the dataset's owner, or the account is trusted. Unlike views with a
 * check option, they need no new names or grants, and cover REPLACE and ON DUPLICATE KEY UPDATE.
 *
 * All of this needs the server's administrator, and is harmless when it is done again. The
 * functions return -1 with `error` set on failure. */
#ifndef CBM_DB_ACCOUNTS_H
#define CBM_DB_ACCOUNTS_H

#include "db/database.h"

#define NODE_ACCOUNT "cbm_node"     /* changes the licences, and nothing else */
#define READER_ACCOUNT "cbm_reader" /* reads the views */

/* No statement takes the name of an account or a database as a parameter, so all names must pass
 * this first. */
int accounts_check_name(const char *name, struct error *error);

/* Creates the database if need be, migrates it and adds the triggers. The caller's account becomes
 * trusted. Returns NULL on failure. */
struct database *accounts_open(const struct configuration *configuration, struct error *error);

/* Whether the server has the account NAME@'%': 1 or 0. */
int accounts_exists(struct database *database, const char *name, struct error *error);
/* Whether the connection's own account has that name: 1 or 0. */
int accounts_is_caller(struct database *database, const char *name, struct error *error);
/* The password must need no quoting. */
int accounts_create(struct database *database, const char *name, const char *password,
                    struct error *error);

/* Enters an account as that of a user. */
int accounts_add_user(struct database *database, const char *name, struct error *error);
/* Lets an account change the rows of all owners, as far as its grants go. */
int accounts_trust(struct database *database, const char *name, struct error *error);

/* Gives all users, the nodes and the reader their rights on the tables of today. */
int accounts_grant(struct database *database, struct error *error);

#endif
