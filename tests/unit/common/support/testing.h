/* cmocka, and a scratch folder for tests that need files. */
#ifndef CBM_TESTS_UNIT_COMMON_SUPPORT_TESTING_H
#define CBM_TESTS_UNIT_COMMON_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A test's setup and teardown: it runs inside a new, empty folder. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

void write_file(const char *path, const char *text);
void assert_file_holds(const char *path, const char *text);

/* Hidden entries count, "." and ".." do not. */
int count_entries(const char *folder);

#endif
