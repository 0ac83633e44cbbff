#include "unpacker/core/batch.h"

void batch_clear(struct batch *batch, const struct content *content)
{
    for (size_t i = 0; i < content->table_count; i++) {
        struct table *table = &batch->tables[i];
        table->spec = &content->tables[i].spec;
        table->rows = table->capacity = 0;
    }
}

void batch_free(struct batch *batch)
{
    for (size_t i = 0; i < MAX_TABLES; i++)
        table_free(&batch->tables[i]);
    digis_free(&batch->digis);
    digis_free(&batch->pulser);
    buffer_free(&batch->events.storage);
    buffer_free(&batch->encoded);
}
