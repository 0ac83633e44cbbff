/* Runs the hit finder's backends on digis in memory, without archive or pipeline. */
#ifndef CBM_TESTS_UNIT_UNPACKER_HIT_RUNS_H
#define CBM_TESTS_UNIT_UNPACKER_HIT_RUNS_H

#include "unpacker/core/random.h"
#include "unpacker/stages/sts_hits/sts_hits.h"

#define PICK(random, choices) (choices)[random_below(random, sizeof(choices) / sizeof *(choices))]

/* Starts as {0}; then the finder gets its parameters, and hit_setup_connect does the rest. */
struct hit_setup {
    struct hit_finder finder;
    struct content content;
    struct table digis;
};

/* The digis get the finder's modules in reverse, then one that it lacks, and the first once more.
 */
void hit_setup_connect(struct hit_setup *setup);
void hit_setup_free(struct hit_setup *setup);

/* That of mCBM. */
extern const struct sensor_parameters usual_sensor;

/* These two give a connected setup without digis; the second has random sensors and cuts. */
void make_setup(struct hit_setup *setup, const struct sensor_parameters *sensors, size_t count,
                float resolution, const struct hit_cuts *cuts);
void draw_setup(struct hit_setup *setup, struct random *random);

/* To the first module. The times must not fall. */
void append_digi(struct hit_setup *setup, uint32_t time, uint32_t channel);

/* Fills `digis` with about so many, from `start` on: noise, particles, bursts, strips that fire
 * again and again, and long rows of strips whose times drift. */
void draw_digis(struct hit_setup *setup, struct random *random, size_t count, uint32_t start);

struct hit_choice {
    enum simd_level simd; /* SIMD_AUTO is the reference */
    size_t piece_rows;
    bool only_counts;
};

struct hit_result {
    struct table clusters, hits;
    struct counters counters;
};

struct hit_result find_hits(const struct hit_setup *setup, struct hit_choice choice);
/* With any backend, which it destroys. */
struct hit_result run_hit_backend(struct backend *backend, const struct hit_setup *setup,
                                  void *on_device, bool only_counts);
void hit_result_free(struct hit_result *result);

/* The name of the first column that differs, "rows", or NULL. */
const char *first_difference(const struct table *a, const struct table *b);

/* Compares every available vector level with the reference. Returns what differs, or NULL. */
const char *compare_hit_backends(const struct hit_setup *setup, size_t piece_rows,
                                 struct counters *sum);

#endif
