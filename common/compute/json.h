/* Values that Jansson does not take as they come. */
#ifndef CBM_COMMON_COMPUTE_JSON_H
#define CBM_COMMON_COMPUTE_JSON_H

#include <jansson.h>
#include <stdint.h>

/* File names need not be UTF-8. In one that is not, each byte outside ASCII becomes '?'. */
json_t *json_from_text(const char *text);

/* From 2^63 up the number is rounded. */
json_t *json_from_unsigned(uint64_t number);

#endif
