#include "common/cluster/slurm_versions.h"

#include "tests/unit/common/support/testing.h"

#define MAGIC 0xf0b7392cU

static void the_admin_comment_is_found_in_both_layouts_and_no_other(void **state)
{
    (void)state;
    static struct {
        uint32_t magic;
        char *account, *admin_comment, *more[4];
    } older = {.magic = MAGIC};
    static struct {
        slurm_step_id_t step_id;
        uint32_t magic;
        char *account, *admin_comment;
    } newer = {.magic = MAGIC};
    assert_ptr_equal(job_record_admin_comment(&older), &older.admin_comment);
    assert_ptr_equal(job_record_admin_comment(&newer), &newer.admin_comment);
    newer.magic = 0;
    assert_null(job_record_admin_comment(&newer));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_admin_comment_is_found_in_both_layouts_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
