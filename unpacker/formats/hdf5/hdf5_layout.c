#include "unpacker/formats/hdf5/hdf5_layout.h"

static const struct {
    const char *path;
    enum item_type type;
} specs[GROUP_KINDS][MOST_COLUMNS + 1] = {
    [GROUP_DIGIS] = {{"/digis/time", ITEM_U32},
                     {"/digis/channel", ITEM_U16},
                     {"/digis/adc", ITEM_U8},
                     {"/digis/module", ITEM_U16}},
    [GROUP_PULSER] = {{"/pulser/time", ITEM_U32},
                      {"/pulser/channel", ITEM_U16},
                      {"/pulser/adc", ITEM_U8},
                      {"/pulser/module", ITEM_U16}},
    [GROUP_RANGES] = {{"/timeslices/first", ITEM_U64}, {"/timeslices/count", ITEM_U64}},
    [GROUP_PULSER_RANGES] = {{"/timeslices/pulser_first", ITEM_U64},
                             {"/timeslices/pulser_count", ITEM_U64}},
    [GROUP_TIMESLICES] = {{"/timeslices/index", ITEM_U64},
                          {"/timeslices/start", ITEM_U64},
                          {"/timeslices/origin", ITEM_U64}},
    [GROUP_EVENTS] = {{"/events/timeslice", ITEM_U64},
                      {"/events/time", ITEM_F64},
                      {"/events/first", ITEM_U64},
                      {"/events/count", ITEM_U64}},
};

static enum item_type type_in(const struct hdf5_file *file, enum group_kind kind, int column)
{
    bool is_module = kind <= GROUP_PULSER && column == DIGI_MODULE;
    return is_module && file->module_count <= UINT8_MAX + 1 ? ITEM_U8 : specs[kind][column].type;
}

bool group_exists(const struct hdf5_file *file, enum group_kind kind)
{
    if (kind == GROUP_PULSER || kind == GROUP_PULSER_RANGES)
        return file->has_pulser;
    return kind != GROUP_EVENTS || file->has_events;
}

int group_create(struct hdf5_file *file, enum group_kind kind, size_t chunk_rows, bool compress)
{
    struct group *group = &file->groups[kind];
    for (int i = 0; specs[kind][i].path; i++)
        if (column_create(&group->columns[group->column_count++], file->id, specs[kind][i].path,
                          type_in(file, kind, i), chunk_rows, compress) < 0)
            return -1;
    return 0;
}

static int write_block(struct group *group)
{
    size_t rows = group->block_rows;
    group->block_rows = 0;
    for (int i = 0; i < group->column_count; i++) {
        column_add_to_checksum(&group->columns[i], group->block[i], rows);
        if (column_append(&group->columns[i], group->block[i], rows) < 0)
            return -1;
    }
    return 0;
}

int group_add_row(struct group *group, const union table_cell *row)
{
    for (int i = 0; i < group->column_count; i++)
        group->block[i][group->block_rows] = row[i];
    return ++group->block_rows == TABLE_BLOCK_ROWS ? write_block(group) : 0;
}

int group_finish(struct group *group)
{
    if (write_block(group) < 0)
        return -1;
    for (int i = 0; i < group->column_count; i++)
        if (column_finish(&group->columns[i]) < 0)
            return -1;
    return 0;
}

int group_open(struct hdf5_file *file, enum group_kind kind, const char **path)
{
    struct group *group = &file->groups[kind];
    for (int i = 0; specs[kind][i].path; i++) {
        struct column *column = &group->columns[group->column_count++];
        *path = specs[kind][i].path;
        if (column_open(column, file->id, *path) < 0 || column->type != type_in(file, kind, i) ||
            column->rows != group->columns[0].rows)
            return -1;
    }
    return 0;
}

int group_peek_row(struct group *group, union table_cell *row, const char **path)
{
    if (group->block_rows_taken == group->block_rows) {
        uint64_t left = group->columns[0].rows - group->columns[0].rows_read;
        if (left == 0)
            return 0;
        group->block_rows = left < TABLE_BLOCK_ROWS ? left : TABLE_BLOCK_ROWS;
        group->block_rows_taken = 0;
        for (int i = 0; i < group->column_count; i++) {
            *path = group->columns[i].path;
            if (column_read(&group->columns[i], group->block[i], group->block_rows) < 0)
                return -1;
        }
    }
    for (int i = 0; i < group->column_count; i++)
        row[i] = group->block[i][group->block_rows_taken];
    return 1;
}

int hdf5_file_close(struct hdf5_file *file)
{
    for (struct group *group = file->groups; group < file->groups + GROUP_KINDS; group++)
        for (int i = 0; i < group->column_count; i++)
            column_close(&group->columns[i]);
    herr_t status = file->id > 0 ? H5Fclose(file->id) : 0;
    file->id = 0;
    return status < 0 ? -1 : 0;
}
