/* A fast backend agrees with `reference` in awkward boxes, and gives the same bits however a run is
 * cut. It tests the CPU's; with the argument "cuda", the GPU's. A second one, "brief", selects
 * the comparisons with `reference`. */
#include "jobs/workloads/md/engine.h"
#include "jobs/workloads/md/settings.h"
#include "jobs/workloads/md/start.h"
#include "tests/unit/common/support/testing.h"

#include <string.h>

struct scene {
    const char *name;
    uint32_t count;
    double density;    /* of the cube in which the particles start */
    struct triple box; /* 0 for that cube */
    double cutoff, skin, temperature;
    double squeeze; /* their speed towards the cube's centre, per distance from it */
};

enum {
    STEPS = 24,
    MOST_FOR_REFERENCE = 1000
};

static const struct scene scenes[] = {
    {"liquid", 256, 0.8, {{0}}, 2.5, 0.3, 2, 0},
    {"cutoff of half the box", 108, 0.5, {{6, 6, 6}}, 3, 1.5, 8, 0},
    {"two particles", 2, 0.25, {{2.5, 2.5, 2.5}}, 1.25, 0.4, 3, 0},
    {"one past a chunk", 33, 0.3, {{0}}, 2.3, 0.1, 3, 0},
    {"no skin", 65, 0.5, {{0}}, 2.5, 0, 1, 0},
    {"repulsion alone", 200, 0.5, {{0}}, 1.122462048309373, 0.2, 3, 0},
    {"column", 125, 0.5, {{6.3, 6.4, 90}}, 3.1, 0.4, 5, 0},
    {"slab", 125, 0.5, {{50, 6.3, 41}}, 2.5, 0.4, 5, 0},
    {"thin gas", 100, 0.001, {{0}}, 4, 0.4, 20, 0},
    {"droplet in the largest box", 256, 0.9, {{1e5, 1e5, 1e5}}, 3, 0.4, 2, 0},
    {"cloud whose lists grow", 300, 0.02, {{60, 60, 60}}, 9, 0.4, 0.1, 2.5},
};

static const struct scene large_scenes[] = {
    {"small liquid with an interior", 6000, 0.8, {{0}}, 2.5, 0.4, 2, 0},
    {"large liquid", 30001, 0.8442, {{0}}, 2.5, 0.3, 1.44, 0},
    {"large gas beside a void", 200003, 0.38, {{81, 120, 90}}, 3, 0.4, 2, 0},
};

static struct execution tested = {BACKEND_CPU, SIMD_AUTO, 1};

struct run {
    struct model model;
    struct state state;
    struct readings readings;
};

/* The cube lies across a corner of the box. */
static struct run set_up(const struct scene *scene, enum ensemble ensemble)
{
    struct run run = {0};
    struct error error;
    struct state *state = &run.state;
    double side = cbrt(scene->count / scene->density);
    assert_int_equal(state_create(state, scene->count, (struct triple){{side, side, side}}, &error),
                     0);
    assert_int_equal(start_place_particles(state, 7, &error), 0);
    start_draw_velocities(state, scene->temperature, 7);
    for (uint32_t i = 0; i < state->count; i++) {
        for (int axis = 0; axis < AXES; axis++) {
            state->positions[i].of[axis] -= side / 2;
            state->velocities[i].of[axis] -= scene->squeeze * state->positions[i].of[axis];
        }
    }
    state->box = scene->box.of[0] > 0 ? scene->box : state->box;
    state_anchor(state);
    state->heat.kinetic = state_kinetic_energy(state);
    struct fixed_settings fixed = {.ensemble = ensemble,
                                   .temperature = 2 * state->heat.kinetic / (3.3 * state->count),
                                   .tau = 0.2,
                                   .dt = 0.004,
                                   .cutoff = scene->cutoff,
                                   .skin = scene->skin,
                                   .shift = ensemble == ENSEMBLE_NVE};
    assert_int_equal(settings_make_model(&fixed, state, &run.model, &error), 0);
    return run;
}

static struct engine *engine_for(const struct run *run, struct execution execution)
{
    struct error error;
    struct engine *engine = engine_create(&run->model, &run->state, 0,
                                          &(struct placement){.execution = execution}, &error);
    if (!engine)
        fail_msg("%s", error.message);
    return engine;
}

/* With a new engine, in calls of `stretch` steps. */
static void go_on(struct run *run, struct execution execution, uint32_t steps, uint32_t stretch)
{
    struct error error;
    struct engine *engine = engine_for(run, execution);
    for (uint32_t done = 0; done < steps; done += stretch)
        if (engine->advance(engine, stretch, done + stretch == steps, &error) < 0)
            fail_msg("%s", error.message);
    assert_int_equal(engine->save(engine, &run->state, &error), 0);
    run->readings = engine->readings;
    engine->destroy(engine);
}

static void assert_near(const char *scene, const char *what, double miss, double allowed)
{
    if (!(fabs(miss) <= allowed))
        fail_msg("%s: %s is off by %g, more than %g", scene, what, miss, allowed);
}

static void assert_agree(const char *scene, const struct run *found, const struct run *expected)
{
    const struct state *a = &found->state, *b = &expected->state;
    const struct triple unbounded = {{1e300, 1e300, 1e300}};
    /* A position is rounded relative to the box, and the steps magnify that. */
    double unit = longest_side(a->box) * (a->step > 0 ? 1e-11 : 1e-13);
    assert_int_equal(a->step, b->step);
    for (uint32_t i = 0; i < a->count; i++) {
        assert_near(scene, "a position",
                    sqrt(length_squared(separation(a->positions[i], b->positions[i], a->box))),
                    unit);
        assert_near(scene, "a velocity",
                    sqrt(length_squared(separation(a->velocities[i], b->velocities[i], unbounded))),
                    unit);
        assert_near(scene, "a force",
                    sqrt(length_squared(separation(a->forces[i], b->forces[i], unbounded))),
                    unit * (10 + sqrt(length_squared(b->forces[i]))));
    }
    const struct readings *c = &found->readings, *d = &expected->readings;
    assert_near(scene, "the potential", c->potential - d->potential, 10 * unit * a->count);
    assert_near(scene, "the virial", c->virial - d->virial, 10 * unit * a->count);
    assert_near(scene, "the kinetic energy", c->heat.kinetic - d->heat.kinetic, unit * a->count);
    assert_near(scene, "the friction", c->heat.friction - d->heat.friction, unit);
}

/* Frees `found`. */
static void assert_same_bits(struct run *found, const struct run *expected)
{
    size_t size = found->state.count * sizeof(struct triple);
    assert_memory_equal(&found->readings, &expected->readings, sizeof found->readings);
    assert_memory_equal(found->state.positions, expected->state.positions, size);
    assert_memory_equal(found->state.velocities, expected->state.velocities, size);
    state_free(&found->state);
}

static void check_agreement(const struct scene *scene, enum ensemble ensemble)
{
    struct execution judge = {.backend = scene->count <= MOST_FOR_REFERENCE ? BACKEND_REFERENCE
                                                                            : BACKEND_CPU};
    struct run found = set_up(scene, ensemble), expected = set_up(scene, ensemble);
    for (uint32_t steps = 0; steps <= STEPS; steps += STEPS) {
        go_on(&found, tested, steps, steps);
        go_on(&expected, judge, steps, steps);
        assert_agree(scene->name, &found, &expected);
    }
    state_free(&found.state);
    state_free(&expected.state);
}

static void check_cuts(const struct scene *scene, enum ensemble ensemble)
{
    struct run whole = set_up(scene, ensemble), cut = set_up(scene, ensemble);
    go_on(&whole, tested, STEPS, STEPS);
    go_on(&cut, tested, 10, 1);
    go_on(&cut, tested, STEPS - 10, 7);
    assert_same_bits(&cut, &whole);
    state_free(&whole.state);
}

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static void agrees_with_reference(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(scenes); i++)
        check_agreement(&scenes[i], i % 2 ? ENSEMBLE_NVE : ENSEMBLE_NVT);
}

static void cuts_change_no_bit(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(scenes); i++)
        check_cuts(&scenes[i], i % 2 ? ENSEMBLE_NVT : ENSEMBLE_NVE);
}

static void a_collision_is_reported_with_its_step(void **unused)
{
    (void)unused;
    struct error errors[2];
    const struct execution executions[] = {tested, {.backend = BACKEND_REFERENCE}};
    struct run run = set_up(&scenes[0], ENSEMBLE_NVT);
    run.model.dt = 0.04;
    for (int i = 0; i < 2; i++) {
        struct engine *engine = engine_for(&run, executions[i]);
        assert_int_equal(engine->advance(engine, 100, true, &errors[i]), -1);
        engine->destroy(engine);
    }
    assert_non_null(strstr(errors[0].message, "blew up at step"));
    assert_string_equal(errors[0].message, errors[1].message);
    state_free(&run.state);
}

static void vector_width_and_threads_change_no_bit(void **unused)
{
    (void)unused;
    if (!simd_is_available(SIMD_AVX2))
        skip();
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        struct run found = set_up(&scenes[i], ENSEMBLE_NVT),
                   expected = set_up(&scenes[i], ENSEMBLE_NVT);
        go_on(&expected, (struct execution){BACKEND_CPU, SIMD_AVX2, 1}, 8, 8);
        go_on(&found, (struct execution){BACKEND_CPU, SIMD_AUTO, i == 0 ? 3 : 1}, 8, 8);
        assert_same_bits(&found, &expected);
        state_free(&expected.state);
    }
}

static void scalar_code_agrees_with_reference(void **unused)
{
    tested.simd = SIMD_NONE;
    agrees_with_reference(unused);
    tested.simd = SIMD_AUTO;
}

static void a_system_of_many_cells_has_the_forces_of_reference(void **unused)
{
    (void)unused;
    const struct scene scene = {"many cells", 2500, 0.5, {{17.1, 18, 21}}, 2.5, 0.4, 1, 0};
    struct run found = set_up(&scene, ENSEMBLE_NVE), expected = set_up(&scene, ENSEMBLE_NVE);
    go_on(&found, (struct execution){tested.backend, SIMD_AUTO, 3}, 0, 0);
    go_on(&expected, (struct execution){.backend = BACKEND_REFERENCE}, 0, 0);
    assert_agree(scene.name, &found, &expected);
    state_free(&found.state);
    state_free(&expected.state);
}

static void large_systems_agree_with_the_cpu(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(large_scenes); i++) {
        check_agreement(&large_scenes[i], i % 2 ? ENSEMBLE_NVE : ENSEMBLE_NVT);
        check_cuts(&large_scenes[i], ENSEMBLE_NVT);
    }
}

static void auto_takes_the_gpu_only_for_much_work(void **unused)
{
    (void)unused;
    struct model small = {.count = 500, .box = {{8.4, 8.4, 8.4}}, .cutoff = 2.5, .skin = 0.4};
    struct model large = {.count = 1000000, .box = {{106, 106, 106}}, .cutoff = 2.5, .skin = 0.4};
    assert_false(gpu_pays(&small, 1000, 1));
    assert_false(gpu_pays(&large, 0, 1));
    assert_false(gpu_pays(&large, 10, 16));
    assert_true(gpu_pays(&large, 1000, 16));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest on_cpu[] = {
        cmocka_unit_test(agrees_with_reference),
        cmocka_unit_test(a_system_of_many_cells_has_the_forces_of_reference),
        cmocka_unit_test(cuts_change_no_bit),
        cmocka_unit_test(a_collision_is_reported_with_its_step),
        cmocka_unit_test(vector_width_and_threads_change_no_bit),
        cmocka_unit_test(scalar_code_agrees_with_reference),
        cmocka_unit_test(auto_takes_the_gpu_only_for_much_work),
    };
    const struct CMUnitTest on_gpu[] = {
        cmocka_unit_test(agrees_with_reference),
        cmocka_unit_test(a_system_of_many_cells_has_the_forces_of_reference),
        cmocka_unit_test(cuts_change_no_bit),
        cmocka_unit_test(a_collision_is_reported_with_its_step),
        cmocka_unit_test(large_systems_agree_with_the_cpu),
    };
    if (argc < 2 || strcmp(argv[1], "cuda") != 0)
        return cmocka_run_group_tests(on_cpu, NULL, NULL);
    tested.backend = BACKEND_CUDA;
    if (argc > 2)
        cmocka_set_test_filter("a*");
    return cmocka_run_group_tests(on_gpu, NULL, NULL);
}
