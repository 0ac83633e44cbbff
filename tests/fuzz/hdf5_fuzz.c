/* Our checks of HDF5 digi files. A sample is a description, a zero byte, and edits. The HDF5
 * library applies them to a copy of "base.h5", so the file stays valid for that library. With
 * bit 3 of the choice they go to a file with clusters and hits instead, made from "hits.rra". */
#include "common/path_list.h"
#include "tests/fuzz/digi_file.h"
#include "unpacker/formats/hdf5/hdf5_attributes.h"
#include "unpacker/formats/hdf5/hdf5_layout.h"
#include "unpacker/tools/diff/diff.h"
#include "unpacker/tools/merge/merge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INPUT "input.h5"

enum {
    MOST_ROWS = 1024,
    MOST_EDITS = 16
};

enum action {
    SET_ITEM,
    RESIZE,
    RESIZE_GROUP,
    CLAIM_ROWS,
    CHANGE_TYPE,
    REMOVE,
    ACTIONS
};

struct edit {
    uint8_t action, column;
    uint16_t row;
    uint8_t value[sizeof(uint64_t)];
};

static struct base {
    const char *path;
    struct sample content;
    struct path_list columns;
    uint8_t bytes[1 << 20];
} bases[2], *base;

static herr_t list_column(hid_t file, const char *name, const H5L_info_t *info, void *error)
{
    (void)file;
    (void)info;
    return strchr(name, '/') ? path_list_add(&base->columns, name, error) : 0;
}

static void load_base(const char *path)
{
    struct error error;
    FILE *stream = fopen(base->path = path, "r");
    demand(stream, "the scratch folder has the file");
    base->content = (struct sample){.bytes = base->bytes,
                                    .size = fread(base->bytes, 1, sizeof base->bytes, stream)};
    fclose(stream);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    demand(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, list_column, &error) == 0,
           "its columns are listed");
    H5Fclose(file);
}

static void load_bases(void)
{
    struct error error;
    const struct merge_options options = {
        .inputs = (const char *const[]){"hits.rra"}, .input_count = 1, .output = "hits.h5"};
    demand(merge_files(&options, &(struct merge_report){0}, &error) == 0, "hits.rra is converted");
    for (base = bases; base < bases + 2; base++)
        load_base(base == bases ? "base.h5" : options.output);
}

/* Without a slash, the path of a mask stays in the scratch folder. */
static void describe(hid_t file, char *text)
{
    for (char *slash = text; (slash = strchr(slash, '/'));)
        *slash = '_';
    hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    H5Tset_size(type, strlen(text) + 1);
    H5Adelete(file, "json");
    hid_t attribute = H5Acreate2(file, "json", type, space, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, type, text);
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
}

/* The column is written anew, so its checksum fits. */
static void edit_column(hid_t file, const char *path, struct edit edit)
{
    uint64_t items[MOST_ROWS] = {0};
    struct column column;
    enum column_type type = TYPE_U8;
    for (; column_open(&column, file, path, hdf5_type(type)) < 0 && type < TYPE_F64; type++)
        column_close(&column);
    bool is_read = column.dataset > 0 && column.rows <= MOST_ROWS &&
                   column_read(&column, items, column.rows) == 0;
    size_t rows = column.rows, item_size = column.item_size;
    if (is_read && edit.action == CLAIM_ROWS)
        H5Dset_extent(column.dataset, &(hsize_t){1ULL << (40 + edit.row % 24)});
    column_close(&column);
    if (!is_read || edit.action == CLAIM_ROWS)
        return;
    if (edit.action == SET_ITEM && rows > 0)
        memcpy((char *)items + edit.row % rows * item_size, edit.value, item_size);
    else if (edit.action == RESIZE || edit.action == RESIZE_GROUP)
        rows = edit.row % MOST_ROWS;
    else if (edit.action == CHANGE_TYPE)
        type = edit.row % (TYPE_F64 + 1);
    H5Ldelete(file, path, H5P_DEFAULT);
    if (edit.action != REMOVE)
        demand(column_save(file, path, hdf5_type(type), items, rows) == 0, "the column is written");
}

static void apply(hid_t file, struct edit edit)
{
    edit.action %= ACTIONS;
    const char *chosen = base->columns.paths[edit.column % base->columns.count];
    size_t group_length = strcspn(chosen, "/");
    for (size_t i = 0; i < base->columns.count; i++)
        if (edit.action == RESIZE_GROUP ? strncmp(base->columns.paths[i], chosen, group_length) == 0
                                        : base->columns.paths[i] == chosen)
            edit_column(file, base->columns.paths[i], edit);
}

static void write_input(struct sample sample)
{
    hid_t file = H5Fopen(sample_save(base->content, INPUT), H5F_ACC_RDWR, H5P_DEFAULT);
    char *text = sample_text(sample);
    if (*text)
        describe(file, text);
    struct edit edit;
    size_t at = strlen(text) + 1;
    for (int i = 0; i < MOST_EDITS && at + sizeof edit <= sample.size; i++, at += sizeof edit) {
        memcpy(&edit, sample.bytes + at, sizeof edit);
        apply(file, edit);
    }
    free(text);
    demand(H5Fclose(file) == 0, "the file is written");
}

static void merge(const char *output, size_t input_count)
{
    struct error error;
    const struct merge_options options = {.inputs = (const char *const[]){INPUT, base->path},
                                          .input_count = input_count,
                                          .output = output};
    if (succeeded(merge_files(&options, &(struct merge_report){0}, &error), &error))
        demand(read_digi_file(output, 1), "a merged file can be read");
}

static void compare(void)
{
    struct error error;
    struct diff_report *report = diff_files(
        &(struct diff_options){.paths = {INPUT, base->path}, .spool_folder = "."}, &error);
    if (succeeded(report ? 0 : -1, &error))
        diff_report_free(report);
}

/* The choice says what is done with a file that is accepted. */
void fuzz(struct sample sample)
{
    struct error error;
    demand(hdf5_enter(&error) == 0, "there is memory");
    if (!base)
        load_bases();
    base = &bases[sample.choice / 8 % 2];
    write_input(sample);
    if (!read_digi_file(INPUT, 0))
        return;
    static const char *const outputs[] = {"merged.h5", "merged.rra", "merged.csv"};
    unsigned use = sample.choice % 8;
    if (use < 6)
        merge(outputs[use / 2], 1 + use % 2);
    else if (use == 6)
        compare();
    else
        make_report(INPUT);
}
