/* YAML maps whose keys are numbers of up to 16 bits, such as equipment ids. */
#ifndef CBM_UNPACKER_DETECTORS_WORDS_NUMBERED_MAP_H
#define CBM_UNPACKER_DETECTORS_WORDS_NUMBERED_MAP_H

#include "unpacker/parameters/yaml_tree.h"

typedef int entry_reader(void *context, uint16_t key, struct node value, struct error *error);

/* Calls `read` for each entry, in the order of the file. Refuses a key that is given twice. */
int read_numbered_map(struct node map, const char *what, struct quantity keys, entry_reader *read,
                      void *context, struct error *error);

/* The place of `key` among these, or `count` if it is not there. */
size_t place_of_key(const uint16_t *keys, size_t count, uint16_t key);

#endif
