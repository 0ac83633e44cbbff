/* Numbers in text, through C++'s from_chars and to_chars, which are several times as fast as
 * strtod and printf. */
#ifndef CBM_COMMON_COMPUTE_NUMBER_TEXT_H
#define CBM_COMMON_COMPUTE_NUMBER_TEXT_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    LONGEST_NUMBER = 24 /* -2.2250738585072014e-308 */
};

/* Returns the end of the number at `text`, or NULL if none is there or it is out of range. */
const char *number_read(const char *text, const char *end, double *number);

/* Whether the whole text is a number as people and programs write it: also with a plus sign, a
 * decimal comma, Fortran's exponent D, or in hexadecimal. It need not be finite. */
bool number_read_whole(const char *text, const char *end, double *number);

/* Writes the shortest text that reads back exactly, and returns its end. */
char *number_write(char *text, double number);

#ifdef __cplusplus
}
#endif

#endif
