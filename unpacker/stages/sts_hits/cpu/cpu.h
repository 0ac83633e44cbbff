/* The hit finder on the CPU threads. */
#ifndef CBM_UNPACKER_STAGES_STS_HITS_CPU_CPU_H
#define CBM_UNPACKER_STAGES_STS_HITS_CPU_CPU_H

#include "unpacker/core/backend.h"

/* Like sts_hits_cpu_create, with another size of the pieces than PIECE_ROWS. */
struct backend *sts_hits_cpu_create_with_pieces(const struct instance *instance,
                                                const struct backend_request *request,
                                                size_t piece_rows, struct error *error);

#endif
