/* Cablings from CbmRoot's readout files: mStsPar.par, and the YAML layouts of 2023 and 2025. */
#ifndef CBM_UNPACKER_READOUT_H
#define CBM_UNPACKER_READOUT_H

#include "unpacker/core/producer.h"
#include "unpacker/detectors/sts/rules/wiring.h"
#include "unpacker/parameters/parameter_file.h"

/* Tells the formats apart by content. The rules decide how FEBs are numbered and which e-links are
 * out of range. Call cabling_free after a failure too. */
int readout_parse(struct cabling *cabling, struct parameter_file *file, enum rules rules,
                  struct error *error);

/* Whether two cablings give the same digi for every e-link that both connect. */
bool cablings_agree(const struct cabling *one, const struct cabling *other);

/* The rest serves the parsers of the two formats. */

struct readout {
    struct cabling *cabling;
    struct parameter_file *file;
    enum rules rules;
    int64_t *module_types;
    bool has_equipment[UINT16_MAX + 1];
};

/* A FEB as both formats describe it. */
struct feb_entry {
    int64_t module, side;
    unsigned module_line, side_line;
    bool pulser;
};

extern const struct quantity readout_address, readout_equipment;

int readout_reserve(struct readout *readout, size_t module_count, size_t link_count,
                    struct error *error);
void readout_add_module(struct readout *readout, uint32_t address, int64_t type, unsigned line);
int readout_wire_feb(const struct readout *readout, const struct feb_entry *entry,
                     struct feb_wiring *feb, struct error *error);
int readout_add_link(struct readout *readout, uint16_t equipment, unsigned line,
                     const struct elink_table *table, const struct feb_wiring *febs,
                     size_t feb_count, struct error *error);

int readout_parse_par(struct readout *readout, struct error *error);
int readout_parse_yaml(struct readout *readout, struct error *error);

#endif
