/* A buffer is refused if it would fit the machine alone, but not beside those in use. */
#include "tests/unit/common/support/testing.h"
#include "unpacker/core/buffer.h"

#include <string.h>
#include <sys/sysinfo.h>

enum {
    USED_BYTES = 32 << 20
};

static void memory_in_use_counts_against_the_machine(void **state)
{
    (void)state;
    struct sysinfo machine;
    assert_int_equal(sysinfo(&machine), 0);
    size_t usable = (machine.totalram + machine.totalswap) * machine.mem_unit / 10 * 9;
    struct buffer used = {0}, refused = {0};
    struct error error;
    assert_int_equal(buffer_reserve(&used, USED_BYTES, &error), 0);
    memset(used.data, 1, USED_BYTES);

    assert_int_equal(buffer_reserve(&refused, usable - USED_BYTES, &error), -1);
    assert_int_equal(error.kind, ERROR_MEMORY);
    assert_non_null(strstr(error.message, "this machine has"));
    assert_null(refused.data);
    buffer_free(&used);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_in_use_counts_against_the_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
