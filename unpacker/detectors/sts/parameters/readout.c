#include "unpacker/detectors/sts/parameters/readout.h"

#include "unpacker/detectors/sts/parameters/module_index.h"
#include "unpacker/parameters/par_file.h"

#include <inttypes.h>
#include <stdlib.h>

const struct quantity readout_address = {"a module address", 0, UINT32_MAX};
const struct quantity readout_equipment = {"an equipment ID", 0, UINT16_MAX};

int readout_reserve(struct readout *readout, size_t module_count, size_t link_count,
                    struct error *error)
{
    struct cabling *cabling = readout->cabling;
    cabling->name = strdup(readout->file->path);
    cabling->addresses = calloc(module_count, sizeof *cabling->addresses);
    cabling->links = calloc(link_count, sizeof *cabling->links);
    readout->module_types = calloc(module_count, sizeof *readout->module_types);
    return cabling->name && cabling->addresses && cabling->links && readout->module_types
               ? 0
               : error_no_memory(error);
}

void readout_add_module(struct readout *readout, uint32_t address, int64_t type, unsigned line)
{
    struct cabling *cabling = readout->cabling;
    if (!is_module_address(address))
        file_warn(readout->file, line,
                  "0x%08" PRIx32 " is no address of an STS module; CbmRoot cannot store it",
                  address);
    readout->module_types[cabling->module_count] = type;
    cabling->addresses[cabling->module_count++] = address;
}

int readout_wire_feb(const struct readout *readout, const struct feb_entry *entry,
                     struct feb_wiring *feb, struct error *error)
{
    size_t module_count = readout->cabling->module_count;
    *feb = (struct feb_wiring){.module = UNCONNECTED};
    if (entry->module == UNCONNECTED)
        return 0;
    if (entry->module < 0 || entry->module >= (int64_t)module_count)
        return file_error(readout->file, entry->module_line, error,
                          "a FEB reads module %" PRId64 ", but the modules count from 0 to %zu",
                          entry->module, module_count - 1);
    if (entry->side != 0 && entry->side != 1)
        return file_error(readout->file, entry->side_line, error,
                          "the side of a connected FEB is 0 (p) or 1 (n), not %" PRId64,
                          entry->side);
    int64_t type = readout->module_types[entry->module];
    if (type != 0 && type != 1)
        return file_error(readout->file, entry->module_line, error,
                          "a FEB reads module %" PRId64 ", whose type is %" PRId64
                          " instead of 0 or 1",
                          entry->module, type);
    *feb = (struct feb_wiring){
        .module = (int32_t)entry->module,
        .p_side = entry->side == 0,
        .type_b = entry->side != type,
        .pulser = entry->pulser,
    };
    return 0;
}

int readout_add_link(struct readout *readout, uint16_t equipment, unsigned line,
                     const struct elink_table *table, const struct feb_wiring *febs,
                     size_t feb_count, struct error *error)
{
    if (readout->has_equipment[equipment])
        return file_error(readout->file, line, error, "link 0x%04x is described twice", equipment);
    readout->has_equipment[equipment] = true;
    if (readout->rules == RULES_PRODUCTION && feb_count > LINK_FEBS)
        return file_error(readout->file, line, error,
                          "link 0x%04x has %zu FEBs; the production rules number %d per link",
                          equipment, feb_count, LINK_FEBS);
    if (readout->rules == RULES_PRODUCTION)
        feb_count = LINK_FEBS;
    if (readout->cabling->feb_count + feb_count > MAX_FEBS)
        return file_error_of_kind(readout->file, line, error, ERROR_TOO_LARGE, "more than %d FEBs",
                                  MAX_FEBS);
    struct cabling_link *link =
        wiring_add_link(readout->cabling, equipment, table, febs, feb_count);
    if (readout->rules == RULES_CBMRECO)
        link->elink_count = LINK_ELINKS;
    return 0;
}

int readout_parse(struct cabling *cabling, struct parameter_file *file, enum rules rules,
                  struct error *error)
{
    *cabling = (struct cabling){0};
    struct readout readout = {.cabling = cabling, .file = file, .rules = rules};
    int status = par_is_par_file(file) ? readout_parse_par(&readout, error)
                                       : readout_parse_yaml(&readout, error);
    free(readout.module_types);
    return status;
}

bool cablings_agree(const struct cabling *one, const struct cabling *other)
{
    for (size_t i = 0; i < one->link_count; i++) {
        const struct cabling_link *link = &one->links[i];
        const struct cabling_link *twin = cabling_find(other, link->equipment);
        for (int number = 0; twin && number < ELINK_VALUES; number++) {
            const struct cabling_elink *a = &link->elinks[number], *b = &twin->elinks[number];
            if (a->module != UNCONNECTED && b->module != UNCONNECTED &&
                (one->addresses[a->module] != other->addresses[b->module] ||
                 a->position != b->position || a->p_side != b->p_side))
                return false;
        }
    }
    return true;
}
