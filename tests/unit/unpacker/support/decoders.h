/* Runs one detector's decoders without the pipeline. */
#ifndef CBM_TESTS_UNIT_UNPACKER_SUPPORT_DECODERS_H
#define CBM_TESTS_UNIT_UNPACKER_SUPPORT_DECODERS_H

#include "unpacker/core/detector.h"
#include "unpacker/parameters/loader.h"

/* Must not move. */
struct open_detector {
    struct instance instance;
    struct arguments options;
    struct content content;
    struct loader loader;
};

/* `words` are options of that detector and --verbatim, and end with NULL. Call detector_close after
 * a failure too. */
int detector_open(struct open_detector *detector, const char *name, const char *const *words,
                  struct error *error);
void detector_close(struct open_detector *detector);

struct decoder_trial {
    size_t digis;           /* that the reference made */
    size_t tuned, declined; /* how often a tuned decoder ran, and gave up */
};

/* Gives a microslice to the reference and to each tuned decoder that this processor can run, in
 * memory that ends where the interface lets it end. `microslice` has content, size, link, format
 * and the two starts. Adds to `trial`, and returns what is wrong, or NULL. */
const char *try_decoders(const struct open_detector *detector, struct decoding microslice,
                         struct decoder_trial *trial);

#endif
