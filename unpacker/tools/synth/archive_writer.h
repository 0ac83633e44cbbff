/* Writes timeslice archives (.tsa) in the layout of flesnet's writer, from data in memory.
 * The contents are not looked at, so they may hold any words or none. */
#ifndef CBM_UNPACKER_TOOLS_SYNTH_ARCHIVE_WRITER_H
#define CBM_UNPACKER_TOOLS_SYNTH_ARCHIVE_WRITER_H

#include "common/error.h"
#include "common/overwrite.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct archive_layout {
    uint16_t boost_version;
    uint32_t archive_version;   /* 0 to 2 */
    uint32_t timeslice_version; /* 0 to 2 */
    uint32_t component_version; /* 0 or 1 */
    bool compressed;            /* needs archive version 2 */
};

/* What flesnet wrote in those years, uncompressed. */
#define ARCHIVE_LAYOUT_2022 ((struct archive_layout){18, 1, 1, 0, false})
#define ARCHIVE_LAYOUT_2024 ((struct archive_layout){18, 2, 1, 0, false})
#define ARCHIVE_LAYOUT_2026 ((struct archive_layout){18, 2, 2, 1, false})

struct microslice_draft {
    uint64_t start; /* Unix ns */
    const void *content;
    uint32_t size; /* bytes */
    uint32_t gap;  /* unused bytes after the content */
    uint16_t flags;
};

struct component_draft {
    uint16_t equipment;
    uint8_t system, format;
    uint32_t flags; /* from component version 1 on */
    const struct microslice_draft *microslices;
    size_t microslice_count;
    uint64_t first_offset; /* of the first content in the writer's buffer; any value will do */
};

struct timeslice_draft {
    uint64_t index; /* from timeslice version 1 on */
    const struct component_draft *components;
    size_t component_count;
    uint32_t core_microslices;
    uint32_t flags; /* this and the rest from timeslice version 2 on */
    uint64_t start_time, duration;
};

struct archive_writer;

/* Returns NULL and sets `error` on failure. Nothing appears at `path` before the commit. */
struct archive_writer *archive_writer_open(const char *path, struct archive_layout layout,
                                           struct error *error);

/* Keeps no pointer into `timeslice`. After a failure the writer can only be discarded. */
int archive_writer_add(struct archive_writer *writer, const struct timeslice_draft *timeslice,
                       struct error *error);

/* The bytes so far, header included, before compression. */
uint64_t archive_writer_size(const struct archive_writer *writer);

/* Gives the archive its name, with `sync` only after it is on disk. Frees the writer, also on
 * failure. */
int archive_writer_commit(struct archive_writer *writer, bool sync, struct error *error);

/* Frees the writer and leaves no file. Accepts NULL. */
void archive_writer_discard(struct archive_writer *writer);

/* Whether this writer made it. */
bool is_synthetic_archive(const struct old_file *file);

#endif
