#include "node/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

enum {
    NUMBER_BITS = 60
};

static const uint64_t NUMBER_MASK = (UINT64_C(1) << NUMBER_BITS) - 1;

static bool change(const struct node *node, int command, short type, enum lock_kind kind,
                   uint64_t number)
{
    struct flock lock = {
        .l_type = type, .l_start = (off_t)((uint64_t)kind << NUMBER_BITS | number), .l_len = 1};
    int result;
    while ((result = fcntl(node->locks, command, &lock)) != 0 && errno == EINTR)
        continue;
    return result == 0;
}

int lock_take(const struct node *node, enum lock_kind kind, uint64_t number, struct error *error)
{
    if (change(node, F_OFD_SETLKW, F_WRLCK, kind, number))
        return 0;
    return error_errno(error, ERROR_UNAVAILABLE, "%s/locks", node->site.state_folder);
}

bool lock_try(const struct node *node, enum lock_kind kind, uint64_t number)
{
    return change(node, F_OFD_SETLK, F_WRLCK, kind, number);
}

void lock_release(const struct node *node, enum lock_kind kind, uint64_t number)
{
    change(node, F_OFD_SETLK, F_UNLCK, kind, number);
}

/* FNV-1a. Unlike a board's index, it stays the same when the inventory is edited. */
static uint64_t number_of(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return hash & NUMBER_MASK;
}

static int compare_numbers(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

int lock_boards(const struct node *node, const struct board_set *boards, struct error *error)
{
    const struct inventory *inventory = &node->inventory;
    uint64_t *numbers = calloc(inventory->board_count + 1, sizeof *numbers);
    if (!numbers)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < inventory->board_count; i++)
        if (boards->has[i])
            numbers[count++] = number_of(inventory->boards[i].entry.name);
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = lock_take(node, LOCK_BOARD, numbers[i], error);
    free(numbers);
    return status;
}
