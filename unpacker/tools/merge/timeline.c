#include "unpacker/tools/merge/timeline.h"

#include "unpacker/formats/streams.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    MOST_OPEN_FILES = 16, /* each takes some MB for its caches */
    OTHER_DESCRIPTORS = 8,
};

struct open_file {
    struct digi_reader *reader;
    size_t known_modules;
    bool renumbers;
    uint16_t numbers[MAX_MODULES]; /* ours, by the reader's */
};

static int check_stop(const struct timeline *timeline, struct error *error)
{
    return timeline->stop && *timeline->stop ? error_set(error, ERROR_INTERRUPTED, "interrupted")
                                             : 0;
}

static bool keeps_rising(const struct digis *digis, uint32_t *last_time)
{
    bool falls = digis->count > 0 && digis->time[0] < *last_time;
    for (size_t i = 1; i < digis->count; i++)
        falls |= digis->time[i] < digis->time[i - 1];
    if (digis->count > 0)
        *last_time = digis->time[digis->count - 1];
    return !falls;
}

static int list_timeslices(struct timeline *timeline, struct digi_reader *reader,
                           struct error *error)
{
    struct batch *batch = &timeline->passing;
    bool is_sorted = true;
    uint32_t last_time = 0;
    for (int found = 0; (found = digi_reader_next(reader, batch, error));) {
        if (found < 0 || check_stop(timeline, error) < 0)
            return -1;
        timeline->digis += batch->digis.count;
        if (timeline->takes_any_order && is_sorted)
            is_sorted = keeps_rising(&batch->digis, &last_time);
        if (!batch->ends_timeslice)
            continue;
        if (buffer_reserve(&timeline->entry_storage,
                           (timeline->count + 1) * sizeof *timeline->entries, error) < 0)
            return -1;
        timeline->entries = timeline->entry_storage.data;
        timeline->entries[timeline->count++] =
            (struct timeline_entry){.index = batch->timeslice_index,
                                    .file = (uint32_t)timeline->file_count,
                                    .is_sorted = is_sorted};
        is_sorted = true;
        last_time = 0;
    }
    return check_stop(timeline, error);
}

int timeline_add(struct timeline *timeline, struct digi_reader *reader, struct error *error)
{
    size_t first = timeline->count;
    reader->skips_digis = true;
    reader->takes_any_order = timeline->takes_any_order;
    timeline->digis += (uint64_t)json_integer_value(json_object_get(reader->description, "digis"));
    if (list_timeslices(timeline, reader, error) < 0 ||
        buffer_reserve(&timeline->file_storage,
                       (timeline->file_count + 1) * sizeof *timeline->files, error) < 0)
        return -1;
    timeline->files = timeline->file_storage.data;
    timeline->files[timeline->file_count++] =
        (struct timeline_file){reader->path, first, timeline->count, NULL};
    const uint32_t *addresses = reader->addresses.data;
    for (size_t i = 0; i < reader->module_count; i++)
        if (module_table_number(timeline->modules, addresses[i], error) < 0)
            return error_prefix(error, "%s, with the files before it", reader->path);
    return 0;
}

static int compare_entries(const void *left, const void *right)
{
    const struct timeline_entry *a = *(struct timeline_entry *const *)left;
    const struct timeline_entry *b = *(struct timeline_entry *const *)right;
    return a->index != b->index ? (a->index > b->index) - (a->index < b->index) : (a > b) - (a < b);
}

int timeline_sort(struct timeline *timeline, struct error *error)
{
    /* Half of what the limit leaves, as some descriptors may have been inherited. */
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t room = limit.rlim_cur > OTHER_DESCRIPTORS ? (limit.rlim_cur - OTHER_DESCRIPTORS) / 2 : 0;
    timeline->most_open = room < MOST_OPEN_FILES ? room : MOST_OPEN_FILES;
    timeline->order = calloc(timeline->count + 1, sizeof *timeline->order);
    if (!timeline->order)
        return error_no_memory(error);
    for (size_t i = 0; i < timeline->count; i++)
        timeline->order[i] = &timeline->entries[i];
    qsort(timeline->order, timeline->count, sizeof *timeline->order, compare_entries);
    return 0;
}

size_t timeline_count_index(const struct timeline *timeline, size_t position, uint64_t index)
{
    size_t end = position;
    while (end < timeline->count && timeline->order[end]->index == index)
        end++;
    return end - position;
}

static int open_file(struct timeline *timeline, struct timeline_file *file, struct error *error)
{
    file->open = calloc(1, sizeof *file->open);
    if (!file->open)
        return error_no_memory(error);
    timeline->open_count++;
    file->open->reader = digi_reader_open(file->path, error);
    if (!file->open->reader)
        return -1;
    file->open->reader->takes_any_order = timeline->takes_any_order;
    return 0;
}

static void close_file(struct timeline *timeline, struct timeline_file *file)
{
    if (!file->open)
        return;
    digi_reader_close(file->open->reader);
    free(file->open);
    file->open = NULL;
    timeline->open_count--;
}

static int changed(const struct timeline_file *file, struct error *error)
{
    return error_set(error, ERROR_READ, "%s: it changed while it was being read", file->path);
}

static int renumber(struct module_table *modules, const struct timeline_file *file,
                    struct batch *batch, struct error *error)
{
    struct open_file *open = file->open;
    const uint32_t *addresses = open->reader->addresses.data;
    for (size_t listed = modules->count; open->known_modules < open->reader->module_count;) {
        size_t module = open->known_modules++;
        int number = module_table_number(modules, addresses[module], error);
        if (number < 0 || modules->count != listed)
            return changed(file, error);
        open->numbers[module] = (uint16_t)number;
        open->renumbers |= (size_t)number != module;
    }
    for (int stream = 0; open->renumbers && stream < STREAM_KINDS; stream++) {
        struct digis *digis = BATCH_STREAM(batch, stream);
        for (size_t i = 0; i < digis->count; i++)
            digis->module[i] = open->numbers[digis->module[i]];
    }
    return 0;
}

/* Opens the file for its first batch, and closes it after its last. */
static int read_batch(struct timeline *timeline, struct timeline_file *file, struct batch *batch,
                      struct error *error)
{
    if (!file->open && open_file(timeline, file, error) < 0)
        return -1;
    int found = digi_reader_next(file->open->reader, batch, error);
    if (found < 0 || check_stop(timeline, error) < 0)
        return -1;
    if (found == 0 || batch->timeslice_index != timeline->entries[file->next_entry].index)
        return changed(file, error);
    if (renumber(timeline->modules, file, batch, error) < 0)
        return -1;
    file->next_entry += batch->ends_timeslice;
    if (file->next_entry < file->end_entry)
        return 0;
    struct batch none = {0};
    found = digi_reader_next(file->open->reader, &none, error);
    batch_free(&none);
    close_file(timeline, file);
    return found > 0 ? changed(file, error) : found;
}

static int spool_until(struct timeline *timeline, struct timeline_file *file, size_t end_entry,
                       struct error *error)
{
    while (file->next_entry < end_entry) {
        timeline->entries[file->next_entry].spool_position = timeline->spool.size;
        do {
            if (read_batch(timeline, file, &timeline->passing, error) < 0 ||
                spool_put(&timeline->spool, &timeline->passing, error) < 0)
                return -1;
        } while (!timeline->passing.ends_timeslice);
    }
    return 0;
}

/* Afterwards the entry is its file's next one, or in the spool. */
static int reach(struct timeline *timeline, struct timeline_file *file, size_t entry,
                 struct error *error)
{
    if (entry < file->next_entry)
        return 0;
    /* One file too many may be open, but only for its last timeslice. */
    bool must_close =
        !file->open && timeline->open_count >= timeline->most_open && entry + 1 < file->end_entry;
    return spool_until(timeline, file, must_close ? file->end_entry : entry, error);
}

int timeline_next(struct timeline *timeline, struct batch *batch, struct error *error)
{
    if (timeline->done == timeline->count)
        return 0;
    struct timeline_entry *entry = timeline->order[timeline->done];
    struct timeline_file *file = &timeline->files[entry->file];
    size_t number = (size_t)(entry - timeline->entries);
    if (check_stop(timeline, error) < 0 || reach(timeline, file, number, error) < 0)
        return -1;
    if ((number < file->next_entry
             ? spool_get(&timeline->spool, &entry->spool_position, batch, error)
             : read_batch(timeline, file, batch, error)) < 0)
        return -1;
    timeline->done += batch->ends_timeslice;
    return 1;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->file_count; i++)
        close_file(timeline, &timeline->files[i]);
    spool_close(&timeline->spool);
    batch_free(&timeline->passing);
    buffer_free(&timeline->file_storage);
    buffer_free(&timeline->entry_storage);
    free(timeline->order);
}
