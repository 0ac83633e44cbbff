/* CbmRoot's calibration file of TRD2D, with a line for each channel of each module. */
#include "unpacker/detectors/trd2d/trd2d.h"

#include "unpacker/detectors/words/numbered_map.h"

#include <stdlib.h>
#include <sys/param.h>

struct top_level {
    float reference_signal;
    struct node modules;
};

struct channel {
    struct trd2d_calibration used;
    struct node noise;
    bool is_masked; /* CbmRoot reads these two, and does not use them */
    int8_t time_offset;
};

struct reading {
    struct trd2d *trd2d;
    bool is_calibrated[TRD2D_MOST_MODULES];
};

static int read_channel(struct node node, struct channel *channel, struct error *error)
{
    static const struct field fields[] = {
        FIELD(struct channel, is_masked, "mask"),      FIELD(struct channel, time_offset, "toff"),
        FIELD(struct channel, used.baseline, "bline"), FIELD(struct channel, used.gain, "gainfee"),
        FIELD(struct channel, noise, "noise"),         {0},
    };
    static const struct field noise_fields[] = {
        FIELD(struct trd2d_calibration, echo_delay, "delay"),
        FIELD(struct trd2d_calibration, echo_window, "window"),
        FIELD(struct trd2d_calibration, echo_threshold, "dnoise"),
        FIELD(struct trd2d_calibration, threshold, "snoise"),
        {0},
    };
    if (node_read_fields(node, "a channel", fields, channel, error) < 0)
        return -1;
    return node_read_fields(channel->noise, "noise", noise_fields, &channel->used, error);
}

static int read_module(void *context, uint16_t id, struct node list, struct error *error)
{
    struct reading *reading = context;
    struct trd2d *trd2d = reading->trd2d;
    size_t module = place_of_key(trd2d->module_ids, trd2d->module_count, id);
    if (node_expect_items(list, "a module of calibMap", TRD2D_MODULE_CHANNELS,
                          TRD2D_MODULE_CHANNELS, error) < 0)
        return -1;
    for (size_t i = 0; i < TRD2D_MODULE_CHANNELS; i++) {
        struct channel channel;
        if (read_channel(node_item(list, i), &channel, error) < 0)
            return -1;
        if (module < trd2d->module_count) {
            trd2d->calibrations[module][i] = channel.used;
            reading->is_calibrated[module] = true;
        }
    }
    return 0;
}

static int read_document(struct trd2d *trd2d, const struct tree *tree, struct error *error)
{
    static const struct quantity module_id = {"a module ID", 0, UINT16_MAX};
    static const struct field fields[] = {
        FIELD(struct top_level, reference_signal, "sCalib"),
        FIELD(struct top_level, modules, "calibMap", .is_optional = true),
        {0},
    };
    struct top_level top;
    struct reading reading = {.trd2d = trd2d};
    if (node_read_fields(tree->root, "a TRD2D calibration", fields, &top, error) < 0 ||
        read_numbered_map(top.modules, "calibMap", module_id, read_module, &reading, error) < 0)
        return -1;
    trd2d->reference_signal = top.reference_signal;
    const char *sign_of_cut = NULL;
    for (size_t module = 0; module < trd2d->module_count; module++) {
        if (reading.is_calibrated[module])
            continue;
        sign_of_cut = "calibMap lacks a module";
        node_warn(top.modules, "calibMap lacks module 0x%x, whose charges stay uncalibrated",
                  trd2d->module_ids[module]);
        for (size_t i = 0; i < TRD2D_MODULE_CHANNELS; i++)
            trd2d->calibrations[module][i].gain = 1;
    }
    return tree_check_end(tree, sign_of_cut, error);
}

int trd2d_read_calibration(struct trd2d *trd2d, struct parameter_file *file, struct error *error)
{
    if (!(trd2d->calibrations = calloc(MAX(trd2d->module_count, 1), sizeof *trd2d->calibrations)))
        return error_no_memory(error);
    struct tree tree;
    int status = tree_load(&tree, file, error) < 0 ? -1 : read_document(trd2d, &tree, error);
    tree_free(&tree);
    return status;
}
