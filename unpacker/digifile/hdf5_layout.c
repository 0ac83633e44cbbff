#include "unpacker/digifile/hdf5_layout.h"

const char *const digi_paths[] = {"/digis/time", "/digis/channel", "/digis/adc", "/digis/module"};
const char *const timeslice_paths[] = {"/timeslices/index", "/timeslices/start",
                                       "/timeslices/origin", "/timeslices/first",
                                       "/timeslices/count"};

size_t digi_item_size(enum digi_column column, size_t module_count)
{
    const size_t sizes[DIGI_COLUMNS] = {4, 2, 1, module_count > UINT8_MAX + 1 ? 2 : 1};
    return sizes[column];
}

int hdf5_file_close(struct hdf5_file *file)
{
    for (int i = 0; i < DIGI_COLUMNS; i++)
        column_close(&file->digis[i]);
    for (int i = 0; i < TIMESLICE_COLUMNS; i++)
        column_close(&file->timeslices[i]);
    herr_t status = file->id > 0 ? H5Fclose(file->id) : 0;
    file->id = 0;
    return status < 0 ? -1 : 0;
}
