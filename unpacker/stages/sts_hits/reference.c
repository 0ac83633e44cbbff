/* The hit finder as docs/hits.md states it, one module after the other. */
#include "common/clock.h"
#include "unpacker/detectors/sts/sts_tables.h"
#include "unpacker/stages/sts_hits/formulas.h"
#include "unpacker/stages/sts_hits/sts_hits.h"

#include <stdlib.h>
#include <sys/param.h>

struct digi {
    uint32_t side; /* of all modules: the fronts, then the backs */
    uint32_t strip, time, adc, row;
    struct digi *successor;
    bool is_successor;
};

/* `order` settles ties. */
struct ordered_cluster {
    struct cluster values;
    size_t order;
};

struct hit {
    uint32_t time, front, back;
    struct local_point point;
    size_t order;
};

struct reference {
    struct backend backend;
    const struct hit_finder *finder;
    /* Of the timeslice that is being planned or filled; the pipeline never has two. */
    struct buffer digis, side_clusters, module_hits;
    struct table clusters, hits;
    size_t first_cluster[]; /* for each side, and the end */
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The rows are in time order. */
static int in_strip_order(const void *one, const void *other)
{
    const struct digi *a = one, *b = other;
    if (a->side != b->side)
        return COMPARE(a->side, b->side);
    return a->strip != b->strip ? COMPARE(a->strip, b->strip) : COMPARE(a->row, b->row);
}

static int in_cluster_order(const void *one, const void *other)
{
    const struct ordered_cluster *a = one, *b = other;
    return a->values.time != b->values.time ? COMPARE(a->values.time, b->values.time)
                                            : COMPARE(a->order, b->order);
}

static int in_hit_order(const void *one, const void *other)
{
    const struct hit *a = one, *b = other;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* Returns how many lie in the listed modules. */
static size_t sort_digis(const struct hit_finder *finder, const struct table *table,
                         struct digi *digis)
{
    const struct sts_columns columns = sts_columns(table);
    const uint32_t sensors = (uint32_t)finder->parameters.sensor_count;
    size_t count = 0;
    for (uint32_t row = 0; row < table->rows; row++) {
        int32_t sensor = finder->sensor_of_module[columns.module[row]];
        uint32_t channel = columns.channel[row];
        if (sensor != NO_SENSOR)
            digis[count++] = (struct digi){.side = channel / STRIPS * sensors + (uint32_t)sensor,
                                           .strip = channel % STRIPS,
                                           .time = columns.time[row],
                                           .adc = columns.adc[row],
                                           .row = row};
    }
    qsort(digis, count, sizeof *digis, in_strip_order);
    return count;
}

/* A digi's successor is the earliest one on the next strip within the window, even if that is
 * another digi's successor too. */
static void link_digis(struct digi *digis, const struct digi *end, int64_t window)
{
    struct digi *next = digis;
    for (struct digi *digi = digis; digi < end; digi++) {
        while (next < end && (next->strip <= digi->strip ||
                              (next->strip == digi->strip + 1 && next->time < digi->time - window)))
            next++;
        if (next < end && next->strip == digi->strip + 1 && next->time <= digi->time + window) {
            digi->successor = next;
            next->is_successor = true;
        }
    }
}

static struct cluster follow_links(const struct hit_model *model, const struct digi *digi,
                                   enum side side)
{
    struct cluster_sums sums = cluster_start(model, digi->strip, digi->time, digi->adc);
    while ((digi = digi->successor))
        cluster_add(&sums, model, digi->time, digi->adc);
    return cluster_finish(model, &sums, side);
}

static void find_clusters(struct reference *reference, struct digi *digis, const struct digi *end,
                          size_t module, enum side side)
{
    const struct hit_model *model = &reference->finder->parameters.model;
    struct ordered_cluster *clusters = reference->side_clusters.data;
    size_t count = 0;
    link_digis(digis, end, model->link_window);
    for (const struct digi *digi = digis; digi < end; digi++)
        if (!digi->is_successor) {
            clusters[count] = (struct ordered_cluster){follow_links(model, digi, side), count};
            count++;
        }
    qsort(clusters, count, sizeof *clusters, in_cluster_order);

    const struct cluster_columns to = cluster_columns(&reference->clusters);
    for (size_t i = 0; i < count; i++) {
        const struct cluster *cluster = &clusters[i].values;
        size_t row = reference->clusters.rows++;
        to.time[row] = cluster->time;
        to.module[row] = (uint16_t)module;
        to.side[row] = (uint8_t)side;
        to.size[row] = (uint16_t)cluster->size;
        to.charge[row] = cluster->charge;
        to.position[row] = cluster->position;
        to.position_error[row] = cluster->position_error;
        to.time_error[row] = model->time_error[cluster->size];
    }
}

static int find_all_clusters(struct reference *reference, const struct table *table,
                             struct error *error)
{
    const size_t sensors = reference->finder->parameters.sensor_count, rows = table->rows;
    if (hit_finder_check_size(rows, error) < 0 ||
        buffer_reserve(&reference->digis, rows * sizeof(struct digi), error) < 0 ||
        buffer_reserve(&reference->side_clusters, rows * sizeof(struct ordered_cluster), error) <
            0 ||
        table_reserve(&reference->clusters, rows, error) < 0)
        return -1;
    struct digi *next = reference->digis.data;
    const struct digi *end = next + sort_digis(reference->finder, table, next);
    for (enum side side = FRONT; side < SIDES; side++)
        for (size_t module = 0; module < sensors; module++) {
            const size_t number = side * sensors + module;
            struct digi *first = next;
            while (next < end && next->side == number)
                next++;
            find_clusters(reference, first, next, module, side);
            reference->first_cluster[number + 1] = reference->clusters.rows;
        }
    return 0;
}

/* One module while its hits are sought. */
struct module {
    const struct hit_model *model;
    const struct sensor *sensor;
    struct cluster_columns front, back;
    float largest_back_error;
    struct buffer *hits;
    size_t hit_count;
};

static bool passes_cuts(const struct module *module, uint32_t front, uint32_t back)
{
    const struct hit_cuts *cuts = &module->model->cuts;
    float distance = time_distance(module->front.time[front], module->back.time[back]);
    float front_error = module->front.time_error[front], back_error = module->back.time_error[back];
    return distance <= time_cut(cuts, joint_time_error(front_error, back_error)) &&
           distance <= time_ceiling(front_error, module->largest_back_error) &&
           charges_agree(cuts, module->front.charge[front], module->back.charge[back]);
}

static int cross_strips(struct module *module, uint32_t front, uint32_t back, struct error *error)
{
    const struct sensor *sensor = module->sensor;
    float front_top = top_of_strip(sensor, FRONT, module->front.position[front]);
    float back_top = top_of_strip(sensor, BACK, module->back.position[back]);
    if (!is_on_sensor(sensor, front_top) || !is_on_sensor(sensor, back_top))
        return 0;
    uint32_t time =
        hit_time(module->model->rounds_times, module->front.time[front], module->back.time[back]);
    int32_t last_front = last_segment(sensor, FRONT, front_top);
    int32_t last_back = last_segment(sensor, BACK, back_top);
    for (int32_t f = MIN(0, last_front); f <= MAX(0, last_front); f++)
        for (int32_t b = MIN(0, last_back); b <= MAX(0, last_back); b++) {
            struct local_point point =
                crossing(sensor, sensor->form, top_of_segment(sensor, front_top, f),
                         top_of_segment(sensor, back_top, b));
            if (!is_inside(sensor, point))
                continue;
            size_t order = module->hit_count++;
            if (buffer_reserve(module->hits, module->hit_count * sizeof(struct hit), error) < 0)
                return -1;
            ((struct hit *)module->hits->data)[order] =
                (struct hit){time, front, back, point, order};
        }
    return 0;
}

static int store_hits(const struct module *module, size_t number, struct table *table,
                      struct error *error)
{
    const struct sensor *sensor = module->sensor;
    struct hit *hits = module->hits->data;
    if (module->hit_count == 0)
        return 0;
    if (table_grow(table, table->rows + module->hit_count, error) < 0)
        return -1;
    qsort(hits, module->hit_count, sizeof *hits, in_hit_order);
    const struct hit_columns to = hit_columns(table);
    for (const struct hit *hit = hits; hit < hits + module->hit_count; hit++) {
        const struct hit_errors errors =
            hit_errors_of(sensor, sensor->form, module->front.position_error[hit->front],
                          module->back.position_error[hit->back]);
        size_t row = table->rows++;
        to.time[row] = hit->time;
        to.module[row] = (uint16_t)number;
        to.front[row] = hit->front;
        to.back[row] = hit->back;
        to.x[row] = global_coordinate(sensor, hit->point, 0);
        to.y[row] = global_coordinate(sensor, hit->point, 1);
        to.z[row] = global_coordinate(sensor, hit->point, 2);
        to.dx[row] = errors.dx;
        to.dy[row] = errors.dy;
        to.dxy[row] = errors.dxy;
        to.du[row] = errors.du;
        to.dv[row] = errors.dv;
        to.time_error[row] = hit_time_error(joint_time_error(module->front.time_error[hit->front],
                                                             module->back.time_error[hit->back]));
    }
    return 0;
}

static struct table clusters_of(const struct reference *reference, size_t module, enum side side)
{
    const size_t *first =
        &reference->first_cluster[side * reference->finder->parameters.sensor_count + module];
    return table_view(&reference->clusters, first[0], first[1] - first[0]);
}

static int find_hits(struct reference *reference, size_t number, struct error *error)
{
    const struct hit_parameters *parameters = &reference->finder->parameters;
    const struct table fronts = clusters_of(reference, number, FRONT);
    const struct table backs = clusters_of(reference, number, BACK);
    struct module module = {.model = &parameters->model,
                            .sensor = &parameters->sensors[number],
                            .front = cluster_columns(&fronts),
                            .back = cluster_columns(&backs),
                            .hits = &reference->module_hits};
    if (module.sensor->form == PARALLEL)
        return 0;
    for (size_t back = 0; back < backs.rows; back++)
        module.largest_back_error = fmaxf(module.largest_back_error, module.back.time_error[back]);

    /* Beyond this the ceiling lets no pair pass. */
    const float resolution = parameters->asic.time_resolution;
    const int64_t reach = (int64_t)time_ceiling(resolution, resolution);
    for (uint32_t front = 0, first = 0; front < fronts.rows; front++) {
        const int64_t time = module.front.time[front];
        while (first < backs.rows && module.back.time[first] < time - reach)
            first++;
        for (uint32_t back = first; back < backs.rows && module.back.time[back] <= time + reach;
             back++)
            if (passes_cuts(&module, front, back) && cross_strips(&module, front, back, error) < 0)
                return -1;
    }
    return store_hits(&module, number, &reference->hits, error);
}

static int plan(struct backend *backend, struct timeslice_work *work, struct worker *worker)
{
    struct reference *reference = (struct reference *)backend;
    const struct hit_finder *finder = reference->finder;
    double last = clock_seconds();
    reference->hits.rows = 0;
    int status = find_all_clusters(reference, &work->whole[finder->digi_table], worker->error);
    for (size_t module = 0; status == 0 && module < finder->parameters.sensor_count; module++)
        status = find_hits(reference, module, worker->error);
    worker->seconds[STEP_HITS] += clock_lap(&last);
    worker->links->of[COUNT_CLUSTERS] += reference->clusters.rows;
    worker->links->of[COUNT_HITS] += reference->hits.rows;
    work->most_rows = MAX(reference->clusters.rows, reference->hits.rows);
    work->batch_count = batches_for(work->most_rows);
    return status;
}

static int copy_rows(const struct table *from, size_t number, struct table *to, struct error *error)
{
    size_t rows = rows_in_batch(from->rows, number);
    if (table_reserve(to, rows, error) < 0)
        return -1;
    table_append(to, from, number * BATCH_ROWS, rows);
    return 0;
}

static int fill(struct backend *backend, struct timeslice_work *work, size_t number,
                struct batch *batch, struct worker *worker)
{
    (void)work;
    const struct reference *reference = (struct reference *)backend;
    const struct hit_finder *finder = reference->finder;
    if (copy_rows(&reference->clusters, number, &batch->tables[finder->cluster_table],
                  worker->error) < 0)
        return -1;
    return copy_rows(&reference->hits, number, &batch->tables[finder->hit_table], worker->error);
}

static void close_reference(struct backend *backend)
{
    struct reference *reference = (struct reference *)backend;
    buffer_free(&reference->digis);
    buffer_free(&reference->side_clusters);
    buffer_free(&reference->module_hits);
    table_free(&reference->clusters);
    table_free(&reference->hits);
}

struct backend *sts_hits_reference_create(const struct instance *instance,
                                          const struct backend_request *request,
                                          struct error *error)
{
    (void)request;
    const struct hit_finder *finder = instance->state;
    const size_t sides = SIDES * finder->parameters.sensor_count;
    struct reference *reference =
        backend_allocate(sizeof *reference + (sides + 1) * sizeof(size_t), error);
    if (!reference)
        return NULL;
    reference->finder = finder;
    reference->clusters.spec = &cluster_table;
    reference->hits.spec = &hit_table;
    reference->backend = (struct backend){.makes = hit_finder_makes(finder),
                                          .reads = table_bit(finder->digi_table),
                                          .plan = plan,
                                          .fill = fill,
                                          .close = close_reference};
    return &reference->backend;
}
