/* The marks are one file, STATE_FOLDER/used, with the boards' names and commas, or
 * EVERY_BOARD.
 *
 * It is forced to disk only without the database: with it, every marked board is DIRTY there before
 * the file changes, so that a crash can lose nothing. */
#include "node/board_state.h"

#include "common/atomic_file.h"
#include "db/licenses.h"
#include "node/locks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define EVERY_BOARD "*"

enum {
    CLOCK_TOLERANCE_MS = 60000
};

struct marks_path {
    char text[PATH_MAX + 8];
};

static struct marks_path marks_path(const struct node *node)
{
    struct marks_path path;
    snprintf(path.text, sizeof path.text, "%s/used", node->site.state_folder);
    return path;
}

static bool is_local(const struct node *node, const struct inventory_node *self, size_t board)
{
    return self == &node->inventory.nodes[node->inventory.boards[board].node];
}

/* Marks that cannot be read count as set. */
static void read_marks(const struct node *node, struct board_set *marks)
{
    const struct inventory_node *self = node_in_inventory(node);
    memset(marks, 0, sizeof *marks);
    FILE *file = fopen(marks_path(node).text, "re");
    bool unknown = !file && errno != ENOENT;
    if (file) {
        char *text = NULL;
        size_t size = 0;
        bool has_text = getline(&text, &size, file) > 0;
        if (has_text)
            board_set_add_licenses(marks, &node->inventory, text);
        unknown = ferror(file) || (has_text && strcmp(text, EVERY_BOARD) == 0);
        free(text);
        fclose(file);
    }
    for (size_t i = 0; i < node->inventory.board_count; i++)
        marks->has[i] = is_local(node, self, i) && (unknown || marks->has[i]);
}

static int change_marks(struct node *node, const struct board_set *boards, bool used,
                        struct error *error)
{
    if (lock_take(node, LOCK_MARKS, 0, error) < 0)
        return -1;
    const struct inventory_node *self = node_in_inventory(node);
    struct board_set marks;
    read_marks(node, &marks);
    for (size_t i = 0; i < node->inventory.board_count; i++)
        if (boards->has[i] && is_local(node, self, i))
            marks.has[i] = used;
    char *text = board_set_text(&marks, &node->inventory);
    int status = text ? atomic_file_save(marks_path(node).text, text, strlen(text),
                                         !node_database(node), error)
                      : error_no_memory(error);
    free(text);
    lock_release(node, LOCK_MARKS, 0);
    return status;
}

static void write_database(struct node *node, const struct board_set *boards, int64_t init_time)
{
    const struct inventory *inventory = &node->inventory;
    if (!node_database(node))
        return;
    const char **names = calloc(inventory->board_count + 1, sizeof *names);
    size_t count = 0;
    for (size_t i = 0; names && i < inventory->board_count; i++)
        if (boards->has[i])
            names[count++] = inventory->boards[i].entry.name;
    struct error error;
    if ((names ? licenses_write(node->database, names, count, init_time, &error)
               : error_no_memory(&error)) < 0)
        node_give_up_database(node, &error);
    free(names);
}

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct reading {
    const struct node *node;
    int64_t now;
    struct board_set listed, *valid;
};

static void take_clean(const char *license, int64_t init_time, void *context)
{
    struct reading *reading = context;
    const struct inventory *inventory = &reading->node->inventory;
    const struct board *board = inventory_find_board(inventory, license);
    if (!board || strcmp(board->entry.name, license) != 0)
        return;
    int64_t age = reading->now - init_time;
    reading->listed.has[board - inventory->boards] = true;
    reading->valid->has[board - inventory->boards] =
        age > -CLOCK_TOLERANCE_MS && age < (int64_t)reading->node->site.init_valid_seconds * 1000;
}

void board_state_read(struct node *node, struct board_set *clean)
{
    memset(clean, 0, sizeof *clean);
    struct reading reading = {.node = node, .now = milliseconds_now(), .valid = clean};
    struct error error;
    if (node_database(node) &&
        licenses_read_clean(node->database, take_clean, &reading, &error) < 0)
        node_give_up_database(node, &error);

    /* Read second, because an init clears its marks first. */
    struct board_set marks;
    read_marks(node, &marks);
    for (size_t i = 0; i < node->inventory.board_count; i++) {
        clean->has[i] &= !marks.has[i];
        reading.listed.has[i] &= marks.has[i];
    }
    write_database(node, &reading.listed, LICENSE_DIRTY);
}

bool board_state_has_other_marks(const struct node *node, const struct board_set *boards)
{
    struct board_set marks;
    read_marks(node, &marks);
    for (size_t i = 0; i < node->inventory.board_count; i++)
        if (marks.has[i] && !boards->has[i])
            return true;
    return false;
}

int board_state_set_dirty(struct node *node, const struct board_set *boards, struct error *error)
{
    write_database(node, boards, LICENSE_DIRTY);
    return change_marks(node, boards, true, error);
}

void board_state_set_clean(struct node *node, const struct board_set *boards)
{
    struct error error;
    if (change_marks(node, boards, false, &error) < 0)
        node_remark(node, "%s", error.message);
    else
        write_database(node, boards, milliseconds_now());
}

void board_state_forget(struct node *node)
{
    struct error error;
    if (lock_take(node, LOCK_MARKS, 0, &error) < 0 ||
        atomic_file_save(marks_path(node).text, EVERY_BOARD, strlen(EVERY_BOARD), true, &error) < 0)
        node_remark(node, "%s", error.message);
    else
        node_remark(node, "the job may use any board, so all count as DIRTY");
    lock_release(node, LOCK_MARKS, 0);
}
