#include "tests/fuzz/detector_use.h"

void demand_decoders_agree(const struct open_detector *detector, struct decoding microslice)
{
    struct decoder_trial trial = {0};
    const char *fault = try_decoders(detector, microslice, &trial);
    demand(!fault, fault);
}

void read_detector_file(struct sample sample, const char *name, const char *const *words,
                        struct decoding probe)
{
    struct open_detector detector;
    struct error error;
    sample_save(sample, "input");
    if (succeeded(detector_open(&detector, name, words, &error), &error) &&
        detector.instance.link_count > 0) {
        const uint32_t *addresses = content_addresses(&detector.content, 0);
        for (size_t i = 1; i < detector.content.tables[0].address_count; i++)
            demand(addresses[i - 1] < addresses[i], "the addresses rise");
        demand_decoders_agree(&detector, probe);
        probe.link = (uint32_t)detector.instance.link_count - 1;
        demand_decoders_agree(&detector, probe);
    }
    detector_close(&detector);
}
