/* The CPU backend of --trigger. It follows the batches of digis, and so holds no timeslice. */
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
    struct table *digis = &batch->tables[cpu->builder.settings->sources[EVENT_STS].table];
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

struct backend *events_stream_create(const struct instance *instance,
                                     const struct backend_request *request, struct error *error)
{
    const struct event_settings *settings = instance->state;
    struct cpu *cpu = backend_allocate(sizeof *cpu, error);
    if (!cpu)
        return NULL;
    cpu->instance = instance;
    event_builder_start(&cpu->builder, settings,
                        &request->content->tables[settings->sources[EVENT_STS].table].spec);
    cpu->backend = (struct backend){.makes = table_bit(instance->first_table),
                                    .reads = table_bit(settings->sources[EVENT_STS].table),
                                    .follow = follow,
                                    .close = close_cpu};
    return &cpu->backend;
}
