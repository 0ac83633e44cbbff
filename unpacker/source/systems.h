/* The system ids by which flesnet tells the sources of microslices apart. */
#ifndef CBM_UNPACKER_SOURCE_SYSTEMS_H
#define CBM_UNPACKER_SOURCE_SYSTEMS_H

#include <stdbool.h>
#include <stdint.h>

/* Flesnet's name for it, or "unknown". */
const char *system_name(uint8_t system);

/* Starts as {0}. */
struct system_set {
    uint64_t bits[4];
};

static inline void system_set_add(struct system_set *set, uint8_t system)
{
    set->bits[system / 64] |= UINT64_C(1) << system % 64;
}

static inline bool system_set_has(const struct system_set *set, uint8_t system)
{
    return set->bits[system / 64] >> system % 64 & 1;
}

#endif
