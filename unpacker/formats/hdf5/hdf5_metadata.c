#include "unpacker/formats/hdf5/hdf5_metadata.h"

#include "common/version.h"
#include "unpacker/formats/hdf5/hdf5_attributes.h"
#include "unpacker/formats/hdf5/hdf5_column.h"
#include "unpacker/formats/hdf5/hdf5_layout.h"

#include <stdlib.h>

#define LINK_EQUIPMENT "/links/equipment"

enum cabling_column {
    CABLING_EQUIPMENT,
    CABLING_ELINK,
    CABLING_FEB,
    CABLING_POSITION,
    CABLING_MODULE,
    CABLING_N_SIDE,
    CABLING_PULSER,
    CABLING_COLUMNS
};

static const char *const cabling_paths[CABLING_COLUMNS] = {
    "/cabling/equipment", "/cabling/elink",  "/cabling/feb",   "/cabling/position",
    "/cabling/module",    "/cabling/n_side", "/cabling/pulser"};

static int write_attributes(hid_t file, const struct digi_writer *writer,
                            const struct unpack_report *report)
{
    // clang-format off
    json_t *values = json_pack("{ss si ss ss sb}",
        "format", HDF5_FORMAT_NAME,
        "format_version", HDF5_FORMAT_VERSION,
        "program", "cbmunpack",
        "version", CBM_VERSION,
        "compress", writer->options.compress);
    // clang-format on
    json_object_update_missing(values, writer->description);
    if (!writer->options.description) {
        json_object_set_new(values, "truncated", json_boolean(report->truncated));
        json_add_counters(values, &report->total);
    }
    int status = values ? attributes_write(file, values) : -1;
    json_decref(values);
    return status;
}

/* One row per e-link that leads to a module. */
static int write_cabling(hid_t file, const struct cabling *cabling)
{
    uint32_t *items = calloc(cabling->link_count * ELINK_VALUES + 1, sizeof *items);
    int status = items ? 0 : -1;
    for (size_t column = 0; status == 0 && column < CABLING_COLUMNS; column++) {
        size_t rows = 0;
        for (size_t i = 0; i < cabling->link_count; i++) {
            const struct cabling_link *link = &cabling->links[i];
            for (uint32_t number = 0; number < link->elink_count; number++) {
                const struct cabling_elink *elink = &link->elinks[number];
                const uint32_t row[] = {
                    link->equipment,         number,         (uint32_t)elink->feb, elink->position,
                    (uint32_t)elink->module, !elink->p_side, elink->pulser};
                if (elink->module != UNCONNECTED)
                    items[rows++] = row[column];
            }
        }
        status = column_save(file, cabling_paths[column], ITEM_U32, items, rows);
    }
    free(items);
    return status;
}

static int write_links(hid_t file, const struct cabling *cabling, const struct counters *links)
{
    uint64_t *items = calloc(cabling->link_count + 1, sizeof *items);
    if (!items)
        return -1;
    for (size_t link = 0; link < cabling->link_count; link++)
        items[link] = cabling->links[link].equipment;
    int status = column_save(file, LINK_EQUIPMENT, ITEM_U64, items, cabling->link_count);
    for (int counter = 0; status == 0 && counter < COUNTER_KINDS; counter++) {
        if (!counter_specs[counter].per_link)
            continue;
        char path[64];
        snprintf(path, sizeof path, "/links/%s", counter_specs[counter].name);
        for (size_t link = 0; link < cabling->link_count; link++)
            items[link] = links[link].of[counter];
        status = column_save(file, path, ITEM_U64, items, cabling->link_count);
    }
    free(items);
    return status;
}

int metadata_write(hid_t file, const struct digi_writer *writer, const struct unpack_report *report)
{
    const struct cabling *cabling = writer->options.settings->cabling;
    if (column_save(file, MODULE_ADDRESSES, ITEM_U32, cabling->addresses, cabling->module_count) <
            0 ||
        write_cabling(file, cabling) < 0 || write_links(file, cabling, report->links) < 0)
        return -1;
    return write_attributes(file, writer, report);
}

/* Gives the items of a small column, for the caller to free, or NULL. */
static void *load(hid_t file, const char *path, enum item_type type, size_t most_rows, size_t *rows)
{
    struct column column;
    void *items = NULL;
    if (column_open(&column, file, path) == 0 && column.type == type && column.rows <= most_rows)
        items = calloc(column.rows + 1, column.item_size);
    *rows = column.rows;
    if (items && column_read(&column, items, column.rows) < 0) {
        free(items);
        items = NULL;
    }
    column_close(&column);
    return items;
}

static int read_link_counter(hid_t file, int counter, struct link_tables *tables)
{
    char path[64];
    snprintf(path, sizeof path, "/links/%s", counter_specs[counter].name);
    /* A counter may be younger than the file. */
    if (H5Lexists(file, path, H5P_DEFAULT) == 0)
        return 0;
    size_t rows = 0;
    uint64_t *items = load(file, path, ITEM_U64, tables->count, &rows);
    int status = items && rows == tables->count ? 0 : -1;
    for (size_t link = 0; status == 0 && link < rows; link++)
        tables->counters[link].of[counter] = items[link];
    free(items);
    return status;
}

/* The rows follow the order of the links. */
static int connect_elinks(uint32_t *const columns[CABLING_COLUMNS], size_t rows,
                          size_t module_count, struct link_tables *tables)
{
    for (size_t row = 0, link = 0; row < rows; row++) {
        while (link < tables->count &&
               tables->links[link].equipment != columns[CABLING_EQUIPMENT][row])
            link++;
        if (link == tables->count || columns[CABLING_ELINK][row] >= ELINK_VALUES ||
            columns[CABLING_MODULE][row] >= module_count)
            return -1;
        tables->links[link].elinks[columns[CABLING_ELINK][row]] =
            (struct cabling_elink){.feb = (int32_t)columns[CABLING_FEB][row],
                                   .module = (int32_t)columns[CABLING_MODULE][row],
                                   .position = (uint8_t)columns[CABLING_POSITION][row],
                                   .p_side = !columns[CABLING_N_SIDE][row],
                                   .pulser = columns[CABLING_PULSER][row]};
    }
    return 0;
}

static int read_cabling(hid_t file, size_t module_count, struct link_tables *tables)
{
    uint32_t *columns[CABLING_COLUMNS];
    size_t rows[CABLING_COLUMNS];
    bool fits = true;
    for (int i = 0; i < CABLING_COLUMNS; i++) {
        columns[i] = load(file, cabling_paths[i], ITEM_U32, tables->count * ELINK_VALUES, &rows[i]);
        fits = fits && columns[i] && rows[i] == rows[0];
    }
    int status = fits ? connect_elinks(columns, rows[0], module_count, tables) : -1;
    for (int i = 0; i < CABLING_COLUMNS; i++)
        free(columns[i]);
    return status;
}

int metadata_read_links(hid_t file, size_t module_count, struct link_tables *tables)
{
    uint64_t *equipment = load(file, LINK_EQUIPMENT, ITEM_U64, MAX_LINKS, &tables->count);
    if (!equipment)
        return -1;
    tables->links = calloc(tables->count + 1, sizeof *tables->links);
    tables->counters = calloc(tables->count + 1, sizeof *tables->counters);
    int status = tables->links && tables->counters ? 0 : -1;
    for (size_t i = 0; status == 0 && i < tables->count; i++) {
        tables->links[i].equipment = (uint16_t)equipment[i];
        tables->links[i].elink_count = ELINK_VALUES;
        for (int elink = 0; elink < ELINK_VALUES; elink++)
            tables->links[i].elinks[elink].module = UNCONNECTED;
    }
    free(equipment);
    for (int counter = 0; status == 0 && counter < COUNTER_KINDS; counter++)
        if (counter_specs[counter].per_link)
            status = read_link_counter(file, counter, tables);
    return status < 0 ? -1 : read_cabling(file, module_count, tables);
}
