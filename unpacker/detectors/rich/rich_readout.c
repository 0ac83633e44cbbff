/* The boards of RICH and their shifts, from CbmRoot's mRichPar*.par or from RichReadout.yaml, a
 * layout of ours for the table that CbmRoot has built in. */
#include "unpacker/detectors/rich/rich.h"

#include "unpacker/detectors/words/channel_map.h"
#include "unpacker/detectors/words/numbered_map.h"
#include "unpacker/parameters/par_file.h"

#include <stdlib.h>

enum {
    SHIFTS = RICH_CHANNELS + 1,
    LINK_OF_PAR_FILES = 0x3001,
};

static const struct quantity board_id = {"a board ID", 0, UINT16_MAX};

static int add_link(struct rich *rich, uint16_t equipment, struct error *error)
{
    if (!(rich->board_numbers[rich->link_count] = calloc(RICH_BOARD_IDS, sizeof(uint16_t))))
        return error_no_memory(error);
    rich->equipment[rich->link_count++] = equipment;
    return 0;
}

/* Adds it to the last link. Returns NULL on failure. */
static struct rich_board *add_board(struct rich *rich, uint16_t id,
                                    const struct parameter_file *file, unsigned line,
                                    struct error *error)
{
    uint16_t *number = &rich->board_numbers[rich->link_count - 1][id];
    if (*number != 0) {
        file_error(file, line, error, "board 0x%04x is given twice", id);
        return NULL;
    }
    if (rich->board_count == RICH_MOST_BOARDS) {
        file_error(file, line, error, "more than %d boards", RICH_MOST_BOARDS);
        return NULL;
    }
    struct rich_board *board = &rich->boards[rich->board_count++];
    *number = (uint16_t)rich->board_count;
    board->id = id;
    return board;
}

struct top_level {
    int32_t time_offset;
    struct node links;
};

struct link {
    uint16_t equipment;
    struct node boards;
};

static int read_board(void *rich, uint16_t id, struct node shifts, struct error *error)
{
    struct rich_board *board = add_board(rich, id, shifts.tree->file, shifts.line, error);
    return board ? node_read_array(shifts, "a board", NULL, board->shifts, SHIFTS, error) : -1;
}

static int read_link(struct rich *rich, struct node node, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct link, equipment, "equipmentId", .quantity = &equipment_id),
        FIELD(struct link, boards, "boards"),
        {0},
    };
    struct link link;
    if (node_read_fields(node, "a link", fields, &link, error) < 0)
        return -1;
    if (place_of_key(rich->equipment, rich->link_count, link.equipment) < rich->link_count)
        return node_error(node, error, "link 0x%04x is given twice", link.equipment);
    if (add_link(rich, link.equipment, error) < 0)
        return -1;
    return read_numbered_map(link.boards, "boards", board_id, read_board, rich, error);
}

static int read_document(struct rich *rich, const struct tree *tree, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct top_level, time_offset, "timeOffset"),
        FIELD(struct top_level, links, "links"),
        {0},
    };
    struct top_level top;
    if (node_read_fields(tree->root, "a RICH readout", fields, &top, error) < 0)
        return error_remedy(error, "--rich-readout takes a whole RichReadout.yaml, or a .par file "
                                   "with the line [CbmMcbm2018RichPar]");
    rich->time_offset = top.time_offset;
    if (node_expect_items(top.links, "links", 1, RICH_MOST_LINKS, error) < 0)
        return -1;
    for (size_t i = 0; i < top.links.count; i++)
        if (read_link(rich, node_item(top.links, i), error) < 0)
            return -1;
    return tree_check_end(tree, NULL, error);
}

int rich_read_yaml(struct rich *rich, struct parameter_file *file, struct error *error)
{
    struct tree tree;
    int status = tree_load(&tree, file, error) < 0 ? -1 : read_document(rich, &tree, error);
    tree_free(&tree);
    return status;
}

enum {
    IDS_ENTRY,
    SHIFTS_ENTRY
};

static int read_container(struct rich *rich, const struct par_container *par, struct error *error)
{
    const struct par_entry *ids = &par->entries[IDS_ENTRY];
    if (ids->count == 0)
        return file_error(par->file, ids->line, error, "%s names no board", ids->name);
    if (par_expect_count(par, SHIFTS_ENTRY, SHIFTS * ids->count, ids->name, error) < 0 ||
        add_link(rich, LINK_OF_PAR_FILES, error) < 0)
        return -1;
    const struct par_value *shift = par->entries[SHIFTS_ENTRY].values;
    for (const struct par_value *id = ids->values; id < ids->values + ids->count; id++) {
        struct rich_board *board =
            add_board(rich, (uint16_t)id->number, par->file, id->line, error);
        if (!board)
            return -1;
        for (size_t channel = 0; channel < SHIFTS; channel++)
            board->shifts[channel] = shift++->number;
    }
    return 0;
}

int rich_read_par(struct rich *rich, struct parameter_file *file, struct error *error)
{
    static const struct par_spec specs[] = {
        [IDS_ENTRY] = {"TRBaddresses", PAR_INT, &board_id},
        [SHIFTS_ENTRY] = {"ToTshifts", PAR_DOUBLE, NULL},
        {0},
    };
    struct par_container par;
    int status = par_read(&par, file, "CbmMcbm2018RichPar", specs, error);
    if (status == 0)
        status = read_container(rich, &par, error);
    par_free(&par);
    return status;
}
