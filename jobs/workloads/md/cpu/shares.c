#include "jobs/workloads/md/cpu/shares.h"

#include <omp.h>

void shares_deal(struct share *shares, int threads, uint32_t chunk_count)
{
    uint32_t end = 0;
    for (int i = 0; i < threads; i++) {
        shares[i].next = end;
        shares[i].end = end = (uint32_t)((int64_t)chunk_count * (i + 1) / threads);
    }
}

bool shares_take(struct share *shares, int threads, struct turn *turn)
{
    for (; turn->shares_emptied < threads; turn->shares_emptied++) {
        struct share *share = &shares[(omp_get_thread_num() + turn->shares_emptied) % threads];
        /* The plain look first leaves the cache line of an empty share where it is. */
        if (share->next < share->end && (turn->chunk = share->next++) < share->end)
            return true;
    }
    return false;
}
