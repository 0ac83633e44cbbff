/* Which components of a timeslice go to which detector, and the account of those that go to none.
 */
#ifndef CBM_UNPACKER_PIPELINE_COMPONENTS_H
#define CBM_UNPACKER_PIPELINE_COMPONENTS_H

#include "unpacker/core/backend.h"
#include "unpacker/core/detector.h"
#include "unpacker/pipeline/unpack.h"

/* A component's group is the number of its detector's instance. */
struct chooser component_chooser(const struct unpack_settings *settings);

/* -1 if the cabling has no such link. */
int link_of_equipment(const struct instance *instance, uint16_t equipment);
bool detector_knows_format(const struct detector *detector, uint8_t format);

/* Whether the run has met anything that it can unpack. Starts as {0}. */
struct usability {
    bool has_usable_component;
    struct error first_skip; /* why the first component was skipped, if one was */
};

/* It may leave a warning in the inputs. */
void usability_note(struct usability *usability, const struct unpack_settings *settings,
                    const struct timeslice *slice, struct inputs *inputs);
/* At the end of the inputs: fails if components were skipped and none was usable. */
int usability_check(const struct usability *usability, struct error *error);

/* Adds what the backend of an instance has counted in a timeslice. */
void report_add_counts(struct unpack_report *report, size_t instance, const struct counters *links);
/* Adds the timeslice itself, with the components that no backend got to see. */
int report_add_timeslice(struct unpack_report *report, const struct unpack_settings *settings,
                         const struct timeslice *slice, struct error *error);

/* As unpack_check_loss, but a live stream passes. */
int check_loss_unless_live(const struct unpack_settings *settings,
                           const struct unpack_report *report, struct error *error);

#endif
