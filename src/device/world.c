#include "device/world.h"

#include "distribute/distribute.h"

#include <dlfcn.h>
#include <string.h>

static bool carry(const World *world, bf_traffic traffic, GError **error) {
    bf_transport *channel = world->channel;
    if (channel->carry(channel, &traffic))
        return true;
    g_set_error_literal(error, RUN_ERROR, channel->failure.status, channel->failure.words);
    return false;
}

World *world_open(const char *prefix, const char *transport, GError **error) {
    g_autofree char *path = g_strdup_printf("%s/lib/blasfuse/%s.so", prefix, transport);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_set_error(
            error, RUN_ERROR, BF_TRANSPORT_FAILED,
            "this blasfuse was built without the transport '%s'; install its library, and build again",
            transport);
        return NULL;
    }
    /* MPI opens parts of its own, which must see it. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const Launcher *launcher = module ? dlsym(module, "blasfuse_launcher") : NULL;
    if (!launcher) {
        g_set_error(error, RUN_ERROR, BF_TRANSPORT_FAILED, "cannot load the transport: %s", dlerror());
        return NULL;
    }
    World *world = g_new(World, 1);
    *world = (World){launcher, .seat = launcher->start()};
    world->channel = launcher->open_for_host();
    g_assert(world->channel);
    world->meeting = g_malloc0(world->channel->count + 1);
    return world;
}

void world_close(World *world, const GError *failure) {
    if (!world)
        return;
    if (failure)
        world->channel->give_up(world->channel, BF_INVALID_ARGUMENT, failure->message);
    world->channel->destroy(world->channel);
    world->launcher->finish();
    g_free(world->meeting);
    g_free(world);
}

bool world_meet(const World *world, GError **error) {
    return !world ||
           carry(world,
                 (bf_traffic){.record = world->meeting, .records = world->meeting + 1, .record_bytes = 1},
                 error);
}

/* ---- Shares */

/* A rank's part of an array as the command holds it. */
typedef struct Block {
    int64_t first[2], count[2];
} Block;

static Block block_of(const Port *port, const DenseArray *whole, int rank, int ranks) {
    Block block = {.count = {whole->rows, whole->cols}};
    for (int axis = 0; axis < port->shape.rank && axis < 2; axis++)
        if (size_is_share(port_logical_extent(port, axis))) {
            block.first[axis] = even_share_start(block.count[axis], rank, ranks);
            block.count[axis] = even_share_start(block.count[axis], rank + 1, ranks) - block.first[axis];
        }
    return block;
}

typedef enum Direction { TO_PART, TO_WHOLE } Direction;

static void move_block(const DenseArray *whole, const DenseArray *part, Block block, Direction direction) {
    const size_t bytes = element_bytes(whole->type);
    for (int64_t column = 0; column < part->cols && part->rows > 0; column++) {
        char *in_whole =
            (char *)whole->elements + (block.first[0] + (block.first[1] + column) * whole->rows) * bytes;
        char *in_part = (char *)part->elements + column * part->rows * bytes;
        memcpy(direction == TO_PART ? in_part : in_whole, direction == TO_PART ? in_whole : in_part,
               part->rows * bytes);
    }
}

static DenseArray *dense_share(Arena *arena, const World *world, const Port *port, const DenseArray *whole,
                               GError **error) {
    const Block block = block_of(port, whole, world_rank(world), world_count(world));
    DenseArray *part =
        arena_adopt_dense(arena, dense_new(whole->type, block.count[0], block.count[1], error));
    if (part)
        move_block(whole, part, block, TO_PART);
    return part;
}

/* It points into the whole. */
static SparseArray *sparse_share(Arena *arena, const World *world, const SparseArray *whole) {
    const int64_t first = even_share_start(whole->rows, world_rank(world), world_count(world));
    const int64_t rows = even_share_start(whole->rows, world_rank(world) + 1, world_count(world)) - first;
    const int64_t skipped = whole->row_start[first];
    int64_t *starts = ARENA_ARRAY(arena, int64_t, rows + 1);
    for (int64_t row = 0; row <= rows; row++)
        starts[row] = whole->row_start[first + row] - skipped;
    return ARENA_NEW(arena, SparseArray, rows, whole->cols, starts, whole->column + skipped,
                     whole->value + skipped, whole->imaginary ? whole->imaginary + skipped : NULL);
}

Argument *world_share_out(Arena *arena, const World *world, const Graph *script, const Graph *graph,
                          const Argument *whole, GError **error) {
    const int64_t *values = rank_port_values(arena, graph, argument_port_values(arena, script, whole),
                                             world_rank(world), world_count(world));
    Argument *own = ARENA_ARRAY(arena, Argument, graph->ports->len);
    FOR_EACH (Port, port, graph->ports) {
        if (!port_is_of_script(port)) {
            own[port_at].dense = ARENA_NEW(arena, DenseArray, BF_INT, 1, 1, (int64_t *)&values[port_at]);
            continue;
        }
        own[port_at] = *whole++;
        if (own[port_at].sparse)
            own[port_at].sparse = sparse_share(arena, world, own[port_at].sparse);
        else if (own[port_at].dense && shape_share(&port->shape) &&
                 !(own[port_at].dense = dense_share(arena, world, port, own[port_at].dense, error)))
            return NULL;
    }
    return own;
}

static bf_parcel parcel_of(const DenseArray *part, int rank) {
    return (bf_parcel){rank, part->elements, part->rows * part->cols * element_bytes(part->type)};
}

static bool receive_part(const World *world, const Port *port, const DenseArray *whole, int rank,
                         GError **error) {
    const Block block = block_of(port, whole, rank, world_count(world));
    DenseArray *part = dense_new(whole->type, block.count[0], block.count[1], error);
    if (!part)
        return false;
    const bf_parcel parcel = parcel_of(part, rank);
    if (!carry(world, (bf_traffic){.receives = &parcel, .receive_count = 1}, error))
        return false; /* the message may yet arrive, so its memory stays */
    move_block(whole, part, block, TO_WHOLE);
    dense_free(part);
    return true;
}

static DenseArray *gather_array(Arena *arena, const World *world, const Port *port, const DenseArray *before,
                                DenseArray *own, GError **error) {
    const bf_parcel parcel = parcel_of(own, 0);
    if (world_rank(world) > 0)
        return carry(world, (bf_traffic){.sends = &parcel, .send_count = 1}, error) ? own : NULL;
    DenseArray *whole = arena_adopt_dense(arena, dense_copy(before, error));
    if (whole)
        move_block(whole, own, block_of(port, whole, 0, world_count(world)), TO_WHOLE);
    for (int rank = 1; whole && rank < world_count(world); rank++)
        whole = receive_part(world, port, whole, rank, error) ? whole : NULL;
    return whole;
}

DenseArray **world_gather(Arena *arena, const World *world, const Graph *script, const Graph *graph,
                          const Argument *whole, DenseArray *const *own, GError **error) {
    DenseArray **results = ARENA_ARRAY(arena, DenseArray *, script->ports->len);
    if (!world_meet(world, error))
        return NULL;
    guint at = 0;
    FOR_EACH (Port, port, graph->ports) {
        if (!port_is_of_script(port))
            continue;
        results[at] = port->written && shape_share(&port->shape)
                          ? gather_array(arena, world, port, whole[at].dense, own[port_at], error)
                          : own[port_at];
        if (!results[at++] && port->written)
            return NULL;
    }
    return results;
}
