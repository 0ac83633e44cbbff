/* The tracking station of each TOF counter, from the file of CbmRoot's TOF hit finder. */
#ifndef CBM_UNPACKER_STAGES_EVENTS_TOF_STATIONS_H
#define CBM_UNPACKER_STAGES_EVENTS_TOF_STATIONS_H

#include "unpacker/parameters/loader.h"

enum {
    NO_STATION = -1,
    /* What the fields of an address can hold. */
    TOF_TYPES = 16,
    TOF_MODULES = 128,
    TOF_COUNTERS = 64,
};

extern const struct file_spec tof_stations_file;

/* A number below 0 means that there is none. */
struct tof_stations {
    int32_t of[TOF_TYPES][TOF_MODULES][TOF_COUNTERS];
};

int tof_stations_read(struct tof_stations *stations, struct parameter_file *file,
                      struct error *error);

static inline int32_t tof_station(const struct tof_stations *stations, uint32_t address)
{
    return stations->of[(address >> 11) % TOF_TYPES][(address >> 4) % TOF_MODULES]
                       [(address >> 15) % TOF_COUNTERS];
}

#endif
