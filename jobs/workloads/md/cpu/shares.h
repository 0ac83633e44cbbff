/* Deals chunks out to the threads of a parallel region. A thread starts with the same share in each
 * step, which its cache still holds. Then it helps the others, as cores are rarely equally fast. */
#ifndef CBM_MD_CPU_SHARES_H
#define CBM_MD_CPU_SHARES_H

#include <stdbool.h>
#include <stdint.h>

struct share {
    _Alignas(64) _Atomic uint32_t next;
    uint32_t end;
};

/* Each thread has its own, which starts as {0}. */
struct turn {
    uint32_t chunk;
    int shares_emptied;
};

/* Before the region. There is a share for each thread. */
void shares_deal(struct share *shares, int threads, uint32_t chunk_count);

/* Returns false when all chunks are taken. */
bool shares_take(struct share *shares, int threads, struct turn *turn);

#endif
