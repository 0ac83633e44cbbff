#include "tests/unit/unpacker/support/hit_runs.h"

#include "common/sort.h"
#include "tests/unit/common/support/testing.h"
#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/stages/sts_hits/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

void hit_setup_connect(struct hit_setup *setup)
{
    const struct hit_parameters *parameters = &setup->finder.parameters;
    const size_t count = parameters->sensor_count;
    uint32_t *addresses = calloc(count + 2, sizeof *addresses);
    assert_non_null(addresses);
    for (size_t i = 0; i < count; i++)
        addresses[i] = parameters->addresses[count - 1 - i];
    addresses[count + 1] = addresses[0];
    struct error error;
    size_t table = content_add(&setup->content, &sts_digi_table);
    assert_int_equal(content_set_addresses(&setup->content, table, addresses, count + 2, &error),
                     0);
    assert_int_equal(hit_finder_connect(&setup->finder, &setup->content, &error), 0);
    setup->digis.spec = &sts_digi_table;
    free(addresses);
}

void hit_setup_free(struct hit_setup *setup)
{
    hit_finder_free(&setup->finder);
    content_free(&setup->content);
    table_free(&setup->digis);
}

const struct sensor_parameters usual_sensor = {
    .height = 5.96F, .pitch = 0.0058F, .stereo_angle = {0, 7.5F}, .rotation = {1, 0, 0, 0, 1}};

void make_setup(struct hit_setup *setup, const struct sensor_parameters *sensors, size_t count,
                float resolution, const struct hit_cuts *cuts)
{
    *setup = (struct hit_setup){0};
    struct hit_parameters *parameters = &setup->finder.parameters;
    parameters->asic = (struct asic_parameters){31, 75000, 3000, resolution, 1000};
    parameters->sensor_count = count;
    parameters->addresses = calloc(count + 1, sizeof *parameters->addresses);
    parameters->sensors = calloc(count + 1, sizeof *parameters->sensors);
    assert_true(parameters->addresses && parameters->sensors);
    for (size_t i = 0; i < count; i++) {
        parameters->addresses[i] = (uint32_t)(0x10000002 + 16 * i);
        parameters->sensors[i] = derive_sensor(&sensors[i]);
    }
    float widths[] = {100, 1200, 2300, 3100};
    derive_model(&parameters->model, &parameters->asic, &(struct landau_table){widths, 4, 20000},
                 cuts);
    hit_setup_connect(setup);
}

static struct sensor_parameters draw_sensor(struct random *random)
{
    static const float angles[] = {0, 0, 0, 0.0005F, 7.5F, 7.5F, -7.5F, 7.2F, 45, -60, 84};
    /* Half a pitch puts the outer strips right on the edges. */
    static const float shifts[] = {0, 0, 0.0029F, -0.0029F, 0.03F, -0.5F};
    static const float heights[] = {5.96F, 5.9392F, 2.2F, 9};
    struct sensor_parameters sensor = usual_sensor;
    if (random_below(random, 3) == 0)
        return sensor;
    sensor.height = PICK(random, heights);
    for (int side = 0; side < SIDES; side++) {
        sensor.stereo_angle[side] = PICK(random, angles);
        sensor.lorentz_shift[side] = PICK(random, shifts);
    }
    for (size_t i = 0; i < 9; i++)
        sensor.rotation[i] = sensor.translation[i / 3] = (float)random_below(random, 999) / 499 - 1;
    return sensor;
}

void draw_setup(struct hit_setup *setup, struct random *random)
{
    static const float digi_ns[] = {-1, -1, -1, -1, 0.5F, 20, 300, 10000};
    static const float digi_sigmas[] = {3, 3, 3, 3, 1, 0, -1};
    static const float cluster_ns[] = {-1, -1, 0, 6, 20, 100};
    static const float cluster_sigmas[] = {4, 4, 4, 1.5F, 9, 0};
    static const float resolutions[] = {5, 5, 0.3F, 17};
    struct hit_cuts cuts = {.charge_difference = 20000};
    cuts.digi_ns = PICK(random, digi_ns);
    cuts.digi_sigmas = PICK(random, digi_sigmas);
    cuts.cluster_ns = PICK(random, cluster_ns);
    cuts.cluster_sigmas = PICK(random, cluster_sigmas);
    cuts.compares_charges = random_below(random, 4) == 0;
    struct sensor_parameters sensors[5];
    const size_t count = 1 + random_below(random, 5);
    for (size_t i = 0; i < count; i++)
        sensors[i] = draw_sensor(random);
    make_setup(setup, sensors, count, PICK(random, resolutions), &cuts);
}

void append_digi(struct hit_setup *setup, uint32_t time, uint32_t channel)
{
    struct error error;
    assert_int_equal(table_grow(&setup->digis, setup->digis.rows + 1, &error), 0);
    const struct sts_columns digis = sts_columns(&setup->digis);
    const size_t row = setup->digis.rows++;
    digis.time[row] = time;
    digis.module[row] = 0;
    digis.channel[row] = (uint16_t)channel;
    digis.adc[row] = (uint8_t)(row % ADC_VALUES);
}

/* Each digi is a key: the time, 8 random bits that order equal times, module, channel and ADC. */
struct drawing {
    struct random *random;
    uint64_t *keys;
    size_t count, capacity;
    uint32_t module;
};

static void add_digi(struct drawing *drawing, int64_t time, uint32_t channel)
{
    if (drawing->count == drawing->capacity || time < 0 || time >= TIME_LIMIT)
        return;
    const uint64_t bits = random_bits(drawing->random);
    drawing->keys[drawing->count++] = (uint64_t)time << 32 | (bits & 0xFF00001F) |
                                      drawing->module << 16 | channel % MODULE_CHANNELS << 5;
}

static void add_row(struct drawing *drawing, int64_t time, uint32_t channel, uint32_t length,
                    int64_t drift)
{
    for (uint32_t i = 0; i < length; i++, time += drift)
        add_digi(drawing, time + (drift == 0 ? random_below(drawing->random, 12) : 0), channel + i);
}

static void add_particles(struct drawing *drawing, int64_t time, uint32_t count, uint32_t spread)
{
    struct random *random = drawing->random;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t strip = random_below(random, STRIPS);
        const uint32_t shift = random_below(random, 3) == 0 ? 0 : random_below(random, 160);
        const int64_t at = time + random_below(random, spread);
        add_row(drawing, at, strip, 1 + random_below(random, 4), 0);
        add_row(drawing, at, STRIPS + (strip - shift) % STRIPS, 1 + random_below(random, 4), 0);
    }
}

static void add_something(struct drawing *drawing, int64_t time, int64_t window)
{
    struct random *random = drawing->random;
    const uint32_t kind = random_below(random, 200),
                   channel = random_below(random, MODULE_CHANNELS);
    if (kind < 80)
        add_digi(drawing, time, channel);
    else if (kind < 184)
        add_particles(drawing, time, 1 + random_below(random, 6), 30);
    else if (kind < 185)
        add_particles(drawing, time, 150, 1 + random_below(random, 200));
    else if (kind < 187)
        add_row(drawing, time, channel & STRIPS, STRIPS,
                window * ((int64_t)random_below(random, 3) - 1));
    else if (kind < 192)
        add_row(drawing, time, channel, random_below(random, 60), window / 2);
    else
        for (uint32_t i = 0, step = random_below(random, 32); i < 40; i++)
            add_digi(drawing, time + (int64_t)i * step, channel + random_below(random, 3));
}

void draw_digis(struct hit_setup *setup, struct random *random, size_t count, uint32_t start)
{
    const int64_t window = MAX(setup->finder.parameters.model.link_window, 0);
    const uint32_t modules = (uint32_t)MIN(setup->finder.module_count, UINT8_MAX);
    const uint32_t pause = UINT32_C(16) << random_below(random, 14);
    struct drawing drawing = {random, calloc(count + 1, sizeof(uint64_t)), 0, count, 0};
    assert_non_null(drawing.keys);
    for (int64_t time = start; drawing.count < count && time < TIME_LIMIT;) {
        drawing.module = random_below(random, modules);
        add_something(&drawing, time, window);
        time += random_below(random, random_below(random, 300) == 0 ? 9000000 : pause);
    }
    sort_keys(drawing.keys, drawing.count);
    struct error error;
    assert_int_equal(table_reserve(&setup->digis, drawing.count, &error), 0);
    const struct sts_columns digis = sts_columns(&setup->digis);
    for (size_t i = 0; i < drawing.count; i++) {
        digis.time[i] = (uint32_t)(drawing.keys[i] >> 32);
        digis.module[i] = drawing.keys[i] >> 16 & UINT8_MAX;
        digis.channel[i] = (uint16_t)drawing.keys[i] >> 5;
        digis.adc[i] = drawing.keys[i] % ADC_VALUES;
    }
    setup->digis.rows = drawing.count;
    free(drawing.keys);
}

static void keep_rows(struct table *all, const struct table *more, size_t most_rows)
{
    struct error error;
    assert_int_equal(table_grow(all, all->rows + more->rows, &error), 0);
    table_append(all, more, 0, more->rows);
    assert_true(all->rows <= most_rows);
}

static void run_timeslice(struct backend *backend, const struct hit_setup *setup, void *on_device,
                          struct worker *worker, struct hit_result *result)
{
    struct timeslice_work work = {.state = calloc(1, backend->state_size + 1),
                                  .whole = &setup->digis,
                                  .on_device = &on_device};
    assert_non_null(work.state);
    do {
        work.piece_count = 0;
        assert_int_equal(backend->plan(backend, &work, worker), 0);
        work.round++;
        for (size_t piece = work.piece_count; piece-- > 0;)
            assert_int_equal(backend->compute(backend, &work, piece, worker), 0);
    } while (work.piece_count > 0);
    struct batch batch = {0};
    for (size_t number = 0; number < work.batch_count; number++) {
        batch_clear(&batch, &setup->content);
        assert_int_equal(backend->fill(backend, &work, number, &batch, worker), 0);
        keep_rows(&result->clusters, &batch.tables[setup->finder.cluster_table], work.most_rows);
        keep_rows(&result->hits, &batch.tables[setup->finder.hit_table], work.most_rows);
    }
    batch_free(&batch);
    if (backend->free_state)
        backend->free_state(work.state);
    free(work.state);
}

struct hit_result find_hits(const struct hit_setup *setup, struct hit_choice choice)
{
    struct hit_finder finder = setup->finder;
    const struct instance instance = {.state = &finder};
    const struct backend_request request = {.content = &setup->content, .simd = choice.simd};
    struct error error;
    struct backend *backend =
        choice.simd == SIMD_AUTO
            ? sts_hits_reference_create(&instance, &request, &error)
            : sts_hits_cpu_create_with_pieces(&instance, &request, choice.piece_rows, &error);
    return run_hit_backend(backend, setup, NULL, choice.only_counts);
}

struct hit_result run_hit_backend(struct backend *backend, const struct hit_setup *setup,
                                  void *on_device, bool only_counts)
{
    struct error error;
    assert_non_null(backend);
    backend->wanted = only_counts ? 0 : backend->makes;
    struct hit_result result = {.clusters.spec = &cluster_table, .hits.spec = &hit_table};
    double seconds[STEP_KINDS] = {0};
    struct worker worker = {&result.counters, seconds, calloc(1, backend->scratch_size + 1),
                            &error};
    assert_non_null(worker.scratch);
    run_timeslice(backend, setup, on_device, &worker, &result);
    if (backend->free_scratch)
        backend->free_scratch(worker.scratch);
    free(worker.scratch);
    backend_destroy(backend);
    return result;
}

void hit_result_free(struct hit_result *result)
{
    table_free(&result->clusters);
    table_free(&result->hits);
}

const char *first_difference(const struct table *a, const struct table *b)
{
    if (a->rows != b->rows)
        return "rows";
    for (size_t i = 0; a->rows > 0 && *a->spec->columns[i].name; i++)
        if (memcmp(a->columns[i], b->columns[i], a->rows * type_size(a->spec->columns[i].type)) !=
            0)
            return a->spec->columns[i].name;
    return NULL;
}

const char *compare_hit_backends(const struct hit_setup *setup, size_t piece_rows,
                                 struct counters *sum)
{
    static char fault[128];
    *fault = '\0';
    struct hit_result expected = find_hits(setup, (struct hit_choice){SIMD_AUTO, 0, false});
    counters_add(sum, &expected.counters);
    for (enum simd_level simd = SIMD_AVX512; !*fault && simd <= SIMD_NONE; simd++) {
        if (!simd_is_available(simd))
            continue;
        struct hit_result found = find_hits(setup, (struct hit_choice){simd, piece_rows, false});
        struct hit_result counted = find_hits(setup, (struct hit_choice){simd, piece_rows, true});
        const char *clusters = first_difference(&found.clusters, &expected.clusters);
        const char *hits = first_difference(&found.hits, &expected.hits);
        if (clusters || hits)
            snprintf(fault, sizeof fault, "%s: %s of the %s", simd_names[simd],
                     clusters ? clusters : hits, clusters ? "clusters" : "hits");
        else if (memcmp(&found.counters, &expected.counters, sizeof found.counters) != 0 ||
                 memcmp(&counted.counters, &expected.counters, sizeof found.counters) != 0)
            snprintf(fault, sizeof fault, "%s: the counters", simd_names[simd]);
        hit_result_free(&found);
        hit_result_free(&counted);
    }
    hit_result_free(&expected);
    return *fault ? fault : NULL;
}
