/* The CPU backend of the trigger. It follows the batches of digis, and so holds no timeslice. */
#include "common/clock.h"
#include "unpacker/stages/events/event_builder.h"

struct cpu {
    struct backend backend;
    const struct instance *instance;
    struct event_builder builder;
    uint32_t last_end;
};

static int follow(struct backend *backend, struct batch *batch, bool is_last, struct worker *worker)
{
    struct cpu *cpu = (struct cpu *)backend;
    struct table *digis = &batch->tables[cpu->builder.settings->digi_table];
    double last = clock_seconds();
    if (event_builder_take(&cpu->builder, digis, is_last, worker->error) < 0 ||
        event_list_store(&cpu->builder.built, &batch->tables[cpu->instance->first_table],
                         &cpu->last_end, worker) < 0)
        return -1;
    cpu->last_end = is_last ? 0 : cpu->last_end;
    worker->seconds[STEP_TRIGGER] += clock_lap(&last);
    return 0;
}

static void close_cpu(struct backend *backend)
{
    event_builder_free(&((struct cpu *)backend)->builder);
}

struct backend *events_cpu_create(const struct instance *instance,
                                  const struct backend_request *request, struct error *error)
{
    /* Later stages need the events of a whole timeslice, which a follower cannot give them. */
    if (request->content->table_count > instance->first_table + 1)
        return events_reference_create(instance, request, error);
    const struct event_settings *settings = instance->state;
    struct cpu *cpu = backend_allocate(sizeof *cpu, error);
    if (!cpu)
        return NULL;
    cpu->instance = instance;
    event_builder_start(&cpu->builder, settings,
                        &request->content->tables[settings->digi_table].spec);
    cpu->backend = (struct backend){.makes = table_bit(instance->first_table),
                                    .reads = table_bit(settings->digi_table),
                                    .follow = follow,
                                    .close = close_cpu};
    return &cpu->backend;
}
