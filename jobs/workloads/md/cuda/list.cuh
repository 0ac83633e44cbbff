/* The kernels that sort the particles and list their neighbours. Within a cell, particles are in
 * the order of their ids, so that a run gives the same bits each time. */

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = ~0U;
constexpr int SCAN_BLOCK = TILE / 4;
constexpr double FIXED_ONE = 4294967296.0;

static __device__ uint32_t thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ triple position_of(const device_particles &particles, uint32_t i)
{
    double2 xy = particles.xy[i];
    return {{xy.x, xy.y, particles.z[i]}};
}

static __device__ void set_position(const device_particles &particles, uint32_t i, triple at)
{
    particles.xy[i] = make_double2(at.of[0], at.of[1]);
    particles.z[i] = at.of[2];
}

static __device__ triple wrapped_position(const device_system &system, uint32_t i)
{
    triple at = position_of(system.particles, i);
    for (int axis = 0; axis < AXES; axis++)
        at.of[axis] = wrapped(at.of[axis], system.model.box.of[axis]);
    return at;
}

/* The difference of two such numbers overflows to the nearest image. */
static __device__ uint3 in_fixed_point(triple at, triple box)
{
    return make_uint3(__double2uint_rz(at.of[0] / box.of[0] * FIXED_ONE),
                      __double2uint_rz(at.of[1] / box.of[1] * FIXED_ONE),
                      __double2uint_rz(at.of[2] / box.of[2] * FIXED_ONE));
}

static __device__ uint32_t first_grid_cell(const device_system &system)
{
    return system.curve_side * system.curve_side * system.curve_side;
}

static __global__ void count_cells(const device_system system)
{
    uint32_t i = thread_number(), side = system.curve_side;
    if (i == 0)
        system.control->stale_at = NEVER;
    if (i >= system.model.count)
        return;
    uint3 at = in_fixed_point(wrapped_position(system, i), system.model.box);
    const uint32_t *size = system.grid_size;
    uint32_t curve = curve_cell(__umulhi(at.x, side), __umulhi(at.y, side), __umulhi(at.z, side));
    uint32_t row = __umulhi(at.z, size[2]) * size[1] + __umulhi(at.y, size[1]);
    uint32_t grid = first_grid_cell(system) + row * size[0] + __umulhi(at.x, size[0]);
    system.tickets[i] = make_uint4(curve, grid, atomicAdd(&system.cell_counts[curve], 1),
                                   atomicAdd(&system.cell_counts[grid], 1));
}

static __device__ uint32_t warp_running_sum(uint32_t value)
{
    for (int distance = 1; distance < WARP; distance *= 2) {
        uint32_t before = __shfl_up_sync(ALL_LANES, value, distance);
        value += threadIdx.x % WARP >= distance ? before : 0;
    }
    return value;
}

/* The sum up to and including this thread's value, in a block of SCAN_BLOCK threads. */
static __device__ uint32_t block_running_sum(uint32_t value)
{
    static_assert(SCAN_BLOCK == WARP * WARP, "one warp sums the warps");
    __shared__ uint32_t of_warps[WARP];
    uint32_t lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    value = warp_running_sum(value);
    if (lane == WARP - 1)
        of_warps[warp] = value;
    __syncthreads();
    uint32_t own = of_warps[lane];
    __syncthreads();
    return value + __shfl_sync(ALL_LANES, warp_running_sum(own) - own, warp);
}

static __global__ void __launch_bounds__(SCAN_BLOCK) sum_tiles(const device_system system)
{
    uint4 counts = reinterpret_cast<const uint4 *>(system.cell_counts)[thread_number()];
    uint32_t sum = block_running_sum(counts.x + counts.y + counts.z + counts.w);
    if (threadIdx.x == SCAN_BLOCK - 1)
        system.tile_sums[blockIdx.x] = sum;
}

/* Also clears the counts for the next time. */
static __global__ void __launch_bounds__(SCAN_BLOCK) find_cell_starts(const device_system system)
{
    __shared__ uint32_t tile_start;
    uint32_t earlier = 0;
    for (uint32_t tile = threadIdx.x; tile < blockIdx.x; tile += SCAN_BLOCK)
        earlier += system.tile_sums[tile];
    earlier = block_running_sum(earlier);
    if (threadIdx.x == SCAN_BLOCK - 1)
        tile_start = earlier;
    __syncthreads();

    uint4 *own = reinterpret_cast<uint4 *>(system.cell_counts) + thread_number();
    uint4 counts = *own;
    *own = make_uint4(0, 0, 0, 0);
    uint32_t sum = counts.x + counts.y + counts.z + counts.w;
    uint32_t start = tile_start + block_running_sum(sum) - sum;
    reinterpret_cast<uint4 *>(system.cell_starts)[thread_number()] =
        make_uint4(start, start + counts.x, start + counts.x + counts.y, start + sum - counts.w);
}

static __global__ void enter_members(const device_system system)
{
    uint32_t i = thread_number();
    if (i >= system.model.count)
        return;
    uint4 ticket = system.tickets[i];
    uint32_t id = system.particles.ids[i];
    system.members[system.cell_starts[ticket.x] + ticket.z] = id;
    system.members[system.cell_starts[ticket.y] + ticket.w] = id;
}

static __device__ uint32_t place_in(const device_system &system, uint32_t cell, uint32_t id)
{
    uint32_t start = system.cell_starts[cell], end = system.cell_starts[cell + 1], place = start;
    for (uint32_t at = start; at < end; at++)
        place += system.members[at] < id;
    return place;
}

static __global__ void move_to_places(const device_system system)
{
    uint32_t i = thread_number();
    if (i >= system.model.count)
        return;
    uint4 ticket = system.tickets[i];
    uint32_t id = system.particles.ids[i], place = place_in(system, ticket.x, id);
    uint32_t candidate = place_in(system, ticket.y, id) - system.model.count;
    triple at = wrapped_position(system, i), velocity;
    for (int axis = 0; axis < AXES; axis++)
        velocity.of[axis] = system.particles.velocities[axis * system.stride + i];

    set_position(system.spare, place, at);
    system.spare.ids[place] = id;
    for (int axis = 0; axis < AXES; axis++) {
        system.anchors[axis * system.stride + place] = at.of[axis];
        system.spare.velocities[axis * system.stride + place] = velocity.of[axis];
    }
    uint3 fixed = in_fixed_point(at, system.model.box);
    system.candidates[candidate] = make_uint4(fixed.x, fixed.y, fixed.z, place);
}

/* In single precision, for each axis. */
struct search_scales {
    float radius;
    float cell_width[AXES], cells_per_length[AXES], cells_per_unit[AXES], length_per_unit[AXES];
};

/* The cells within reach along one axis, each once. Their numbers may lie one box outside. */
struct cell_range {
    int first, count;
    float centre;
    float width; /* 0 if the range is the whole axis, where either image of a cell may be nearer */

    __device__ cell_range(const device_system &system, const search_scales &scales, int axis,
                          uint32_t at, float reach)
    {
        int size = static_cast<int>(system.grid_size[axis]);
        centre = static_cast<float>(at) * scales.cells_per_unit[axis];
        first = __float2int_rd(centre - reach * scales.cells_per_length[axis]);
        count = __float2int_rd(centre + reach * scales.cells_per_length[axis]) - first + 1;
        width = count > size ? 0 : scales.cell_width[axis];
        count = min(count, size);
    }

    __device__ float gap_squared(int cell) const
    {
        float gap = width * fmaxf(0, fmaxf(cell - centre, centre - (cell + 1)));
        return gap * gap;
    }
};

static __device__ uint32_t inside(int cell, uint32_t size)
{
    cell += cell < 0 ? static_cast<int>(size) : 0;
    return static_cast<uint32_t>(cell) >= size ? cell - size : cell;
}

/* Gathers a particle's neighbours in registers, and stores whole packs. */
struct list_writer {
    uint4 *next;
    uint32_t stride, room, count;
    uint4 pack;

    __device__ void add(uint32_t neighbour)
    {
        pack = make_uint4(pack.y, pack.z, pack.w, neighbour);
        if (++count % PACK == 0 && count <= room) {
            *next = pack;
            next += stride;
        }
    }
};

static __global__ void __launch_bounds__(BLOCK)
    list_neighbours(const device_system system, const search_scales scales, uint64_t step)
{
    uint32_t i = thread_number();
    if (i >= system.model.count)
        return;
    const uint3 own = in_fixed_point(position_of(system.particles, i), system.model.box);
    const float limit = scales.radius * scales.radius;
    list_writer writer = {system.list + i, system.stride, system.pack_capacity * PACK, 0, {}};

    auto search_cells = [&](const uint32_t *first, const uint32_t *end) {
        uint32_t stop = __ldg(end) - system.model.count;
        for (uint32_t at = __ldg(first) - system.model.count; at < stop; at += CANDIDATES_AT_ONCE) {
            uint4 others[CANDIDATES_AT_ONCE];
            for (int k = 0; k < CANDIDATES_AT_ONCE; k++)
                others[k] = __ldg(system.candidates + at + k);
            bool is_neighbour[CANDIDATES_AT_ONCE];
            for (int k = 0; k < CANDIDATES_AT_ONCE; k++) {
                float x = static_cast<int>(others[k].x - own.x) * scales.length_per_unit[0];
                float y = static_cast<int>(others[k].y - own.y) * scales.length_per_unit[1];
                float z = static_cast<int>(others[k].z - own.z) * scales.length_per_unit[2];
                is_neighbour[k] =
                    (fmaf(x, x, fmaf(y, y, z * z)) < limit) & (others[k].w != i) & (at + k < stop);
            }
            for (int k = 0; k < CANDIDATES_AT_ONCE; k++)
                if (is_neighbour[k])
                    writer.add(others[k].w);
        }
    };

    const uint32_t *size = system.grid_size;
    const cell_range zs(system, scales, 2, own.z, scales.radius);
    const cell_range ys(system, scales, 1, own.y, scales.radius);
    for (int z = zs.first; z < zs.first + zs.count; z++) {
        for (int y = ys.first; y < ys.first + ys.count; y++) {
            float left = limit - zs.gap_squared(z) - ys.gap_squared(y);
            if (left <= 0)
                continue;
            const cell_range xs(system, scales, 0, own.x, sqrtf(left));
            const uint32_t *row = system.cell_starts + first_grid_cell(system) +
                                  (inside(z, size[2]) * size[1] + inside(y, size[1])) * size[0];
            uint32_t first = inside(xs.first, size[0]), end = first + xs.count;
            search_cells(row + first, row + min(end, size[0]));
            if (end > size[0])
                search_cells(row, row + (end - size[0]));
        }
    }

    while (writer.count % PACK != 0)
        writer.add(i);
    system.pack_counts[i] = writer.count / PACK;
    if (writer.count > writer.room) {
        atomicMax(&system.control->packs_needed, writer.count / PACK);
        system.control->stale_at = step;
    }
}
