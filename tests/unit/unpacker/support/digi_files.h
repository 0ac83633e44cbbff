/* Digi files whose contents follow from their timeslice indices. */
#ifndef CBM_TESTS_UNIT_UNPACKER_DIGI_FILES_H
#define CBM_TESTS_UNIT_UNPACKER_DIGI_FILES_H

#include "unpacker/core/batch.h"

struct made_timeslice {
    uint64_t index;
    size_t digis;
    bool is_reversed; /* within each time, which three digis share */
    size_t changed;   /* the digi before this one gets another ADC; 0 changes none */
};

/* `shift` turns the file's list of modules, and changes no digi's address. */
void write_made_file(const char *path, bool compress, unsigned shift,
                     const struct made_timeslice *timeslices, size_t count);

/* Fails the test unless the file holds just these, none of them reversed or changed. */
void assert_made_file(const char *path, const struct made_timeslice *timeslices, size_t count);

#endif
