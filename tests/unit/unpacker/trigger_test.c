/* The trigger's option, and the event builder against the reference wherever batches are cut. */
#include "tests/unit/common/support/testing.h"
#include "tests/unit/unpacker/support/random_archive.h"
#include "unpacker/core/random.h"
#include "unpacker/stages/events/event_builder.h"
#include "unpacker/stages/events/whole_timeslice.h"

static void assert_reads_as(const char *text, const char *expected)
{
    struct trigger trigger;
    struct error error;
    assert_int_equal(trigger_parse(&trigger, text, &error), 0);
    assert_string_equal(trigger_format(&trigger).text, expected);
}

static void the_option_takes_what_people_type(void **state)
{
    (void)state;
    assert_reads_as("10,100,50,-20,30", "10,100,50,-20,30");
    assert_reads_as(" 10, 100 ,50, -20, +30 ", "10,100,50,-20,30");
    assert_reads_as("10.9,1e2,0.5,-20.7,30.7", "10,100,0,-20.5,30.5");
    assert_reads_as("1e30,1,0,-1e30,0", "4294967296,1,0,-4294967296,0");
}

static void a_bad_option_is_refused_with_its_fault(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "five numbers"},
        {"1,2,3,4", "five numbers"},
        {"1,2,3,4,5,6", "five numbers"},
        {"1;2;3;4;5", "five numbers"},
        {"1,2,,4,5", "five numbers"},
        {"nan,2,3,4,5", "five numbers"},
        {"-1,2,3,4,5", "negative"},
        {"1,2,-3,4,5", "negative"},
        {"1,0,3,4,5", "threshold"},
        {"1,2.5,3,4,5", "threshold"},
        {"1,5e9,3,4,5", "threshold"},
        {"1,2,3,5,4", "end before"},
        {"1,2,3,0.1,0.4", "no whole or half ns"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct trigger trigger;
        struct error error;
        assert_int_equal(trigger_parse(&trigger, cases[i][0], &error), -1);
        assert_int_equal(error.kind, ERROR_USAGE);
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

/* A digi's channel is its number. */
static void make_digis(struct table *digis, const uint32_t *times, uint32_t count)
{
    struct error error;
    digis->spec = &sts_digi_table;
    assert_int_equal(table_reserve(digis, count, &error), 0);
    const struct sts_columns columns = sts_columns(digis);
    for (uint32_t i = 0; i < count; i++) {
        columns.time[i] = times[i];
        columns.channel[i] = (uint16_t)i;
    }
    digis->rows = count;
}

/* What the reference finds, in the form of the builder. With `events_only` the rows count among
 * those of `kept`. */
static void find_expected(struct event_settings settings, const struct table *digis,
                          struct event_list *list, struct table *kept)
{
    struct content content = {0};
    struct error error;
    content_add(&content, digis->spec);
    assert_int_equal(events_start(&settings, &content, NULL, &error), 0);
    struct table events = {.spec = &content.tables[1].spec};
    struct event_search search = {.settings = &settings, .whole = digis, .events = &events};
    assert_int_equal(reference_find_events(&search, &error), 0);
    kept->spec = digis->spec;
    assert_int_equal(table_reserve(kept, digis->rows, &error), 0);
    list->count = 0;
    for (size_t i = 0, next = 0; i < events.rows; i++) {
        struct event event = {(uint32_t)(2 * table_real(&events, 0, i)),
                              (uint32_t)table_bits(&events, 1, i),
                              (uint32_t)table_bits(&events, 2, i)};
        for (; next < event.first + event.count; next++)
            table_append(kept, digis, next, next >= event.first);
        if (settings.events_only)
            event.first = (uint32_t)kept->rows - event.count;
        assert_int_equal(event_list_add(list, event, &error), 0);
    }
    table_free(&events);
    content_free(&content);
}

static void events_follow_the_rules(void **state)
{
    (void)state;
    struct event_settings settings = {0};
    struct table digis = {0}, kept = {0};
    struct event_list list = {0};
    struct error error;
    /* The dead time runs from the last digi, 13, so 18 is dead and 19 is not. */
    make_digis(&digis, (const uint32_t[]){0, 10, 13, 13, 18, 19, 22, 100, 100}, 9);
    assert_int_equal(trigger_parse(&settings.trigger, "3,2,5,1.5,6.5", &error), 0);
    find_expected(settings, &digis, &list, &kept);
    const struct event expected[] = {{23, 2, 3}, {41, 6, 1}, {200, 9, 0}};
    assert_int_equal(list.count, 3);
    assert_memory_equal(list.events, expected, sizeof expected);
    table_free(&kept);
    table_free(&digis);
    buffer_free(&list.storage);
}

/* Feeds the digis in batches of random sizes, and compares what comes out with the expected. */
static void check_timeslice(struct event_builder *builder, struct random *random,
                            const struct table *all, const struct table *expected_digis,
                            const struct event_list *expected)
{
    struct table batch = {.spec = all->spec};
    struct error error;
    size_t digis = 0, events = 0;
    uint32_t largest = 1 + random_below(random, 60);
    bool is_last = false;
    for (size_t next = 0, size = 0; !is_last; next += size) {
        size = random_below(random, largest + 1);
        is_last = size > all->rows - next;
        size = is_last ? all->rows - next : size;
        assert_int_equal(table_reserve(&batch, size, &error), 0);
        table_append(&batch, all, next, size);
        assert_int_equal(event_builder_take(builder, &batch, is_last, &error), 0);
        assert_in_range(digis + batch.rows, 0, expected_digis->rows);
        assert_in_range(events + builder->built.count, 0, expected->count);
        for (size_t i = 0; i < batch.rows; i++)
            assert_int_equal(sts_columns(&batch).channel[i],
                             sts_columns(expected_digis).channel[digis++]);
        for (size_t i = 0; i < builder->built.count; i++)
            assert_memory_equal(&builder->built.events[i], &expected->events[events++],
                                sizeof(struct event));
    }
    assert_int_equal(digis, expected_digis->rows);
    assert_int_equal(events, expected->count);
    table_free(&batch);
}

static void the_cuts_between_batches_change_nothing(void **state)
{
    (void)state;
    size_t events = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct random random = {seed};
        struct sts_run run = {0};
        choose_random_trigger(&run, seed);
        struct event_builder builder;
        event_builder_start(&builder, &run.events, &sts_digi_table);
        struct table digis = {0}, kept = {0};
        struct event_list list = {0};
        for (int timeslice = 0; timeslice < 2 && run.events.trigger.threshold; timeslice++) {
            uint32_t times[500], count = random_below(&random, 500), time = 0;
            uint32_t step = 2U << random_below(&random, 20);
            for (uint32_t i = 0; i < count; i++)
                times[i] = time += random_below(&random, random_below(&random, 8) ? 3 : step);
            make_digis(&digis, times, count);
            find_expected(run.events, &digis, &list, &kept);
            check_timeslice(&builder, &random, &digis, run.events.events_only ? &kept : &digis,
                            &list);
            events += list.count;
        }
        event_builder_free(&builder);
        table_free(&digis);
        table_free(&kept);
        buffer_free(&list.storage);
    }
    assert_true(events > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_option_takes_what_people_type),
        cmocka_unit_test(a_bad_option_is_refused_with_its_fault),
        cmocka_unit_test(events_follow_the_rules),
        cmocka_unit_test(the_cuts_between_batches_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
