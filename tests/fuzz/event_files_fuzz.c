/* An event configuration, on which the fast search must agree with the reference, and the file with
 * the stations of TOF. */
#include "tests/fuzz/harness.h"
#include "tests/unit/unpacker/support/random_events.h"

void fuzz(struct sample sample)
{
    static struct tof_stations stations;
    struct parameter_file file;
    struct event_trial trial = {0};
    struct error error;
    int status = parameter_file_read(&file, sample_save(sample, "input"), MAX_PARAMETER_BYTES,
                                     (struct warning_sink){0}, &error);
    if (status == 0)
        status = sample.choice % 2 ? tof_stations_read(&stations, &file, &error)
                                   : event_config_read(&trial.settings.config, &file, &error);
    if (succeeded(status, &error) && sample.choice % 2 == 0) {
        event_trial_start(&trial, &(struct random){sample.choice}, 100);
        demand(event_trial_agrees(&trial, 3), "the search finds the reference's events");
    }
    event_trial_free(&trial);
    parameter_file_free(&file);
}
