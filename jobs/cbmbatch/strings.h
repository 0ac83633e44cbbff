/* Tests on strings, and text that JSON and MySQL can hold. */
#ifndef CBM_JOBS_CBMBATCH_STRINGS_H
#define CBM_JOBS_CBMBATCH_STRINGS_H

#include <stdbool.h>

/* What follows `start`, or NULL if the text starts otherwise. */
const char *text_after(const char *text, const char *start);
/* The lists end with NULL. */
bool text_starts_with_any(const char *text, const char *const *starts);
bool text_has_any(const char *text, const char *const *parts);

bool text_is_utf8(const char *text);
bool text_has_controls(const char *text);
/* A copy that is valid UTF-8, for the caller to free. May be NULL. */
char *text_as_utf8(const char *text);

#endif
