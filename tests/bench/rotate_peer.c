/* What track-rotate is measured against, and its input. tests/bench/rotate_bench.py runs it.
 *
 *   rotate_peer track SEED LINES     prints a track's file
 *   rotate_peer track SEED LINES H5  writes it as HDF5
 *   rotate_peer plain IN OUT ...     the plain loop of fscanf and printf, for each pair of files
 *   rotate_peer arithmetic ROWS      prints the CPU seconds of each kernel for that many rows
 */
#include "jobs/workloads/rotate/engine.h"
#include "jobs/workloads/rotate/hdf5_table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <time.h>

enum {
    INPUT_COLUMNS = 5
};

/* Every row has angles of its own, so no sine can be reused. */
static void draw_row(double *row, size_t stride)
{
    row[0] = 2 * M_PI * drand48();
    row[stride] = acos(2 * drand48() - 1);
    for (size_t i = 2; i < INPUT_COLUMNS; i++)
        row[i * stride] = 1000 * drand48() - 500;
}

static int print_track(long seed, long lines)
{
    srand48(seed);
    for (double row[INPUT_COLUMNS]; lines-- > 0;) {
        draw_row(row, 1);
        printf("%.9f %.9f %.6f %.6f %.6f\n", row[0], row[1], row[2], row[3], row[4]);
    }
    return 0;
}

static int save_track(long seed, size_t lines, const char *path)
{
    double *values = calloc(lines, INPUT_COLUMNS * sizeof *values);
    srand48(seed);
    for (size_t row = 0; values && row < lines; row++)
        draw_row(values + row, lines);
    struct hdf5_table table = {0};
    struct error error;
    bool done = values &&
                hdf5_table_create(&table, path, &form_angles_and_position, lines, &error) == 0 &&
                hdf5_table_append(&table, lines, values, lines, &error) == 0;
    free(values);
    return hdf5_table_close(&table, &error) == 0 && done ? 0 : EX_IOERR;
}

static void rotate_plainly(FILE *in, FILE *out)
{
    double phi, theta, x, y, z;
    // NOLINTNEXTLINE(cert-err34-c): this call is what the benchmark measures
    while (fscanf(in, "%lf %lf %lf %lf %lf", &phi, &theta, &x, &y, &z) == INPUT_COLUMNS) {
        double ct = cos(theta), st = sin(theta), cp = cos(phi), sp = sin(phi);
        fprintf(out, "%.17g %.17g %.17g\n", ct * cp * x + ct * sp * y - st * z, -sp * x + cp * y,
                st * cp * x + st * sp * y + ct * z);
    }
}

static int rotate_files(char **paths)
{
    for (; paths[0] && paths[1]; paths += 2) {
        FILE *in = fopen(paths[0], "r"), *out = fopen(paths[1], "w");
        if (in && out)
            rotate_plainly(in, out);
        bool closed_in = in && fclose(in) == 0, closed_out = out && fclose(out) == 0;
        if (!closed_in || !closed_out)
            return EX_IOERR;
    }
    return 0;
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The kernels take turns on fresh rows, which are in the cache as they are after parsing. */
static int time_arithmetic(size_t rows)
{
    struct engine engines[SIMD_NONE + 1] = {{.execution.backend = BACKEND_REFERENCE}};
    double seconds[SIMD_NONE + 1] = {0};
    struct lane lane = {.rows.operation = ROTATE_BY_ANGLES};
    struct error error;
    for (enum simd_level level = SIMD_AUTO; level <= SIMD_NONE; level++) {
        engines[level].execution.simd = level;
        engine_open(&engines[level], &error);
    }
    if (lane_prepare(&engines[0], &lane, &error) < 0)
        return EX_OSERR;
    for (size_t done = 0; done < rows; done += lane.rows.count) {
        lane.rows.count = rows - done < engines[0].block_rows ? rows - done : engines[0].block_rows;
        for (int i = 0; i <= SIMD_NONE; i++) {
            if (!engines[i].kernel)
                continue;
            for (size_t row = 0; row < lane.rows.count; row++)
                draw_row(lane.rows.values + row, lane.rows.stride);
            double start = cpu_seconds();
            engines[i].kernel(&lane.rows);
            seconds[i] += cpu_seconds() - start;
        }
    }
    for (int i = 0; i <= SIMD_NONE; i++)
        if (engines[i].kernel)
            printf("%s %g\n", i == 0 ? "reference" : simd_names[i], seconds[i]);
    lane_free(&lane);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "track") == 0)
        return print_track(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    if (argc == 5 && strcmp(argv[1], "track") == 0)
        return save_track(strtol(argv[2], NULL, 10), strtoul(argv[3], NULL, 10), argv[4]);
    if (argc >= 4 && strcmp(argv[1], "plain") == 0)
        return rotate_files(argv + 2);
    if (argc == 3 && strcmp(argv[1], "arithmetic") == 0)
        return time_arithmetic(strtoul(argv[2], NULL, 10));
    fputs("usage: rotate_peer track SEED LINES [H5] | plain IN OUT ... | arithmetic ROWS\n",
          stderr);
    return EX_USAGE;
}
