#include "unpacker/digifile/hdf5_metadata.h"

#include "common/version.h"
#include "unpacker/digifile/hdf5_attributes.h"
#include "unpacker/digifile/hdf5_column.h"
#include "unpacker/digifile/hdf5_layout.h"

#include <stdlib.h>
#include <string.h>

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
    static const char *const paths[] = {"/cabling/equipment", "/cabling/elink",  "/cabling/feb",
                                        "/cabling/position",  "/cabling/module", "/cabling/n_side",
                                        "/cabling/pulser"};
    uint32_t *items = calloc(cabling->link_count * ELINK_VALUES, sizeof *items);
    int status = items ? 0 : -1;
    for (size_t column = 0; status == 0 && column < sizeof paths / sizeof *paths; column++) {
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
        status = column_save(file, paths[column], ITEM_U32, items, rows);
    }
    free(items);
    return status;
}

static int write_links(hid_t file, const struct cabling *cabling, const struct counters *links)
{
    uint64_t *items = calloc(cabling->link_count, sizeof *items);
    if (!items)
        return -1;
    for (size_t link = 0; link < cabling->link_count; link++)
        items[link] = cabling->links[link].equipment;
    int status = column_save(file, "/links/equipment", ITEM_U64, items, cabling->link_count);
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
