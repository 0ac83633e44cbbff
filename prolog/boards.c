#include "prolog/boards.h"

#include "common/clock.h"
#include "node/board_state.h"
#include "node/cleanup.h"
#include "node/command.h"
#include "node/locks.h"

#include <stdlib.h>

static const double SECONDS_FOR_PREDECESSOR = 120;

static const struct board *first_shared(const struct inventory *inventory,
                                        const struct board_set *one, const struct board_set *other)
{
    for (size_t i = 0; i < inventory->board_count; i++)
        if (one->has[i] && other->has[i])
            return &inventory->boards[i];
    return NULL;
}

/* Slurm can hand a licence on before the epilog of its last holder has run. */
static int await_predecessors(struct hook_run *run, const struct board_set *own,
                              struct board_set *held, struct error *error)
{
    double deadline = clock_seconds() + SECONDS_FOR_PREDECESSOR;
    for (bool first = true;; first = false) {
        cleanup_find_held(&run->node, run->job_id, held);
        const struct board *board = first_shared(&run->node.inventory, own, held);
        if (!board)
            return 0;
        if (clock_seconds() > deadline)
            return error_set(error, ERROR_TRY_AGAIN, "another job still has %s", board->entry.name);
        if (!first)
            nanosleep(&(struct timespec){.tv_nsec = 250000000}, NULL);
        cleanup_sweep(&run->node, run->job_id, true);
    }
}

/* Narrows the neighbours down to those that are due and free, and adds the job's own that are due.
 */
static int choose(struct hook_run *run, const struct board_set *own, const struct board_set *held,
                  struct board_set *chosen, struct error *error)
{
    struct node *node = &run->node;
    const struct inventory *inventory = &node->inventory;
    if (!board_set_count(chosen, inventory) && !node->site.init_own_boards)
        return 0;
    struct board_set clean, due = {0};
    board_state_read(node, &clean);
    bool may_init = run->record.init != INIT_SKIP && node->site.init_program[0];
    for (size_t i = 0; i < inventory->board_count; i++) {
        due.has[i] = may_init && (!clean.has[i] || run->record.init == INIT_FORCE) &&
                     node_has_board(node, i);
        chosen->has[i] &= due.has[i] && !held->has[i];
    }
    /* Only Slurm knows of a holder on another node. */
    if (board_set_count(chosen, inventory) && job_record_drop_held(chosen, inventory, error) < 0)
        return error_prefix(error, "cannot tell which neighbours are free");
    for (size_t i = 0; node->site.init_own_boards && i < inventory->board_count; i++)
        chosen->has[i] |= own->has[i] && due.has[i];
    return 0;
}

static int initialise(struct hook_run *run, const struct board_set *boards, struct error *error)
{
    const struct node *node = &run->node;
    const struct inventory *inventory = &node->inventory;
    const char **words = calloc(inventory->board_count + 2, sizeof *words);
    char *names = board_set_text(boards, inventory);
    int status = words && names ? 0 : error_no_memory(error);
    if (status == 0) {
        size_t count = 0;
        words[count++] = node->site.init_program;
        for (size_t i = 0; i < inventory->board_count; i++)
            if (boards->has[i])
                words[count++] = inventory->boards[i].entry.name;
        struct site_command command = {
            .words = words, .seconds = node->site.init_seconds, .locks = &node->locks};
        if (command_run(&command, error) < 0)
            status = error_prefix(error, "the init of %.200s failed", names);
    }
    if (status == 0)
        run->initialised = names;
    else
        free(names);
    free(words);
    return status;
}

static void unite(struct board_set *set, const struct board_set *more,
                  const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->board_count; i++)
        set->has[i] |= more->has[i];
}

int boards_prepare(struct hook_run *run, const struct board_set *own, struct error *error)
{
    struct node *node = &run->node;
    const struct inventory *inventory = &node->inventory;
    struct board_set chosen = {0}, held, touched = *own;
    if (run->record.init != INIT_SKIP)
        board_set_find_neighbours(own, inventory, &chosen);
    unite(&touched, &chosen, inventory);
    if (lock_boards(node, &touched, error) < 0 || await_predecessors(run, own, &held, error) < 0 ||
        choose(run, own, &held, &chosen, error) < 0)
        return -1;

    /* An init that fails or is cut short leaves its boards dirty. */
    touched = *own;
    unite(&touched, &chosen, inventory);
    if (board_state_set_dirty(node, &touched, error) < 0)
        return error_prefix(error, "cannot record the use of the boards");
    if (board_set_count(&chosen, inventory) == 0)
        return 0;
    if (initialise(run, &chosen, error) < 0)
        return -1;
    for (size_t i = 0; i < inventory->board_count; i++)
        chosen.has[i] &= !own->has[i];
    board_state_set_clean(node, &chosen);
    return 0;
}
