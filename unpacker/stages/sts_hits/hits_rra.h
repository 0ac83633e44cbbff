/* Clusters and hits in .rra files. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_HITS_RRA_H
#define CBM_UNPACKER_STAGES_STS_HITS_HITS_RRA_H

#include "unpacker/detectors/rra_codec.h"

extern const struct rra_codec cluster_rra_codec, hit_rra_codec;

/* CbmRoot leaves the clusters of a side in the order of their strips, and a module's hits in
 * several sorted parts. This gives both the order of hit_tables.h, and checks that each hit's
 * clusters exist, if there are any. The batch has all of a timeslice. */
int restore_hit_order(const struct content *content, struct batch *batch, struct error *error);

#endif
