/* Whether boards are clean. A board is clean only if the database says so and this node has no mark
 * of its use. The marks cover for a database that could not be told. */
#ifndef CBM_NODE_BOARD_STATE_H
#define CBM_NODE_BOARD_STATE_H

#include "node/node.h"

/* Gives the boards that are clean, and whose init is still valid. What is unknown is dirty.
 * Also corrects the database where it contradicts a mark. */
void board_state_read(struct node *node, struct board_set *clean);

/* Whether any other board is marked, so that board_state_read may have something to correct. */
bool board_state_has_other_marks(const struct node *node, const struct board_set *boards);

/* Fails only if the use could not be marked. The boards must be locked for these two. */
int board_state_set_dirty(struct node *node, const struct board_set *boards, struct error *error);
void board_state_set_clean(struct node *node, const struct board_set *boards);

/* Marks all boards of the node, for a job whose boards cannot be known. Needs no inventory. */
void board_state_forget(struct node *node);

#endif
