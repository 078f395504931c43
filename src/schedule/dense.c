/* The tile of each sweep over a matrix, and the memory through which its threads and blocks exchange sums. */
#include "schedule/dense.h"

#include "graph/build.h"
#include "schedule/steps.h"

enum {
    TILE_BYTES = 128, /* of matrix elements that a thread loads at once */
    RUN_BYTES = 16,
    SMALLEST_TILE = 2,
    MOST_COLUMNS = 4,
    MOST_COLUMNS_ALONG_ROWS = 8,
    KEPT_TILES = 2,
};

static int bytes_of(const GPtrArray *values) {
    int bytes = 0;
    FOR_EACH (Node, value, values)
        bytes += type_bytes(value->type);
    return bytes;
}

int dense_kept_area(const DenseSweep *dense, const Node *value) {
    int bytes = 0;
    FOR_EACH (Node, kept, dense->kept) {
        if (kept == value)
            break;
        bytes += KEPT_TILES * dense->kind.tile[0] * dense->kind.tile[1] * type_bytes(kept->type);
    }
    return bytes;
}

int dense_area(const Task *task, const Node *value, bool as_handed) {
    const Sweep *sweep = task->sweep;
    int bytes = task->dense->kept_bytes;
    if (!sweep || !sweep->along)
        return bytes;
    const int lines_a_thread = sweep->axis ? task->dense->kind.tile[0] : 1;
    FOR_EACH (Node, sum, sweep->along->roots) {
        if (sum == value && !as_handed)
            return bytes;
        bytes += (1 + lines_a_thread) * type_bytes(sum->type);
    }
    FOR_EACH (Node, handed, sweep->handed) {
        if (handed == value)
            return bytes;
        bytes += lines_a_thread * type_bytes(handed->type);
    }
    return bytes;
}

int thin_area(const Sweep *sweep, const Node *value) {
    int bytes = 0;
    FOR_EACH (Node, root, sweep->roots) {
        if (root == value)
            break;
        if (root->kind == NODE_COLUMN_DOTS || root->kind == NODE_TOTALS)
            bytes += BF_NEAR_COLUMNS / BF_WARP * type_bytes(root->type);
    }
    return bytes;
}

/* ---- Tiles */

/* The matrices that one pass over a tile holds in registers. */
typedef struct Traffic {
    GPtrArray *loaded, *stored;
} Traffic;

static void add_traffic(Traffic *traffic, const Sweep *part) {
    if (!part)
        return;
    FOR_EACH (Load, load, part->loads)
        if (load->value->shape.rank == 2)
            list_add_once(traffic->loaded, load->value);
    FOR_EACH (Node, root, part->roots)
        if (root->shape.rank == 2 && root->kind != NODE_PARTIAL_SUMS)
            g_ptr_array_add(traffic->stored, root);
}

static Traffic traffic_of(Arena *arena, const Task *task, const Sweep *part, const Sweep *other_part) {
    Traffic traffic = {arena_list(arena), arena_list(arena)};
    add_traffic(&traffic, part);
    add_traffic(&traffic, other_part);
    if (!task->sweep)
        FOR_EACH (Move, move, task->items)
            g_ptr_array_add(traffic.loaded, ARENA_NEW(arena, Node, .type = move->from->type));
    return traffic;
}

static int elements_for(const Knobs *knobs, Traffic traffic) {
    const int bytes = MAX(bytes_of(traffic.loaded), bytes_of(traffic.stored));
    int elements = TILE_BYTES / type_bytes(BF_F32);
    while (elements > SMALLEST_TILE && elements * bytes > knob_or(knobs, KNOB_TILE_BYTES, TILE_BYTES))
        elements /= 2;
    return elements;
}

static int run_for(const Knobs *knobs, Traffic traffic) {
    int widest = type_bytes(BF_F32);
    FOR_EACH (Node, matrix, traffic.loaded)
        widest = MAX(widest, type_bytes(matrix->type));
    FOR_EACH (Node, matrix, traffic.stored)
        widest = MAX(widest, type_bytes(matrix->type));
    return MAX(knob_or(knobs, KNOB_VECTOR_BYTES, RUN_BYTES) / widest, 1);
}

/* A thread has few lines and many positions along them, so that few sums cross lanes. */
static void shape_tile(DenseSweep *dense, int tile[2], int elements, bool is_along_rows) {
    tile[1] = is_along_rows ? CLAMP(elements / dense->run, SMALLEST_TILE, MOST_COLUMNS_ALONG_ROWS)
                            : MIN(elements / SMALLEST_TILE, MOST_COLUMNS);
    tile[0] = is_along_rows ? MIN(elements / tile[1], dense->run) : elements / tile[1];
    dense->run = MIN(dense->run, tile[0]);
}

/* ---- Panels that are used again */

static bool leaves_partial_sums(const Sweep *part) {
    FOR_EACH (Node, root, part->roots)
        if (root->kind == NODE_PARTIAL_SUMS)
            return true;
    return false;
}

bool dense_sums(const Task *task) {
    return task->sweep && (task->sweep->along || leaves_partial_sums(task->sweep));
}

static bool is_worth_keeping(const Sweep *along, const Node *value) {
    FOR_EACH (Load, load, along->loads)
        if (load->value == value && load->reach == REACH_SAME)
            return true;
    return list_contains(along->computed, value) && value->kind != NODE_INDEX &&
           (value->kind == NODE_MAP || value->operands[0]->shape.rank == 2);
}

static Node *value_of_result(Node *root) {
    return root->kind == NODE_UPDATE                                      ? root->operands[1]
           : root->kind == NODE_REDUCE || root->kind == NODE_PARTIAL_SUMS ? root->operands[0]
                                                                          : root;
}

/* From these results back, so that what is kept has had the most work done on it. Returns whether that spares
   the second use every load of a matrix. */
static bool keep_for(Arena *arena, DenseSweep *dense, const Sweep *sweep, GPtrArray *roots) {
    const int room = TILE_BYTES / (dense->kind.tile[0] * dense->kind.tile[1]);
    GHashTable *needed = arena_table(arena, NULL, NULL);
    GPtrArray *pending = arena_list(arena);
    bool keeps_all = true;
    FOR_EACH (Node, root, roots)
        g_ptr_array_add(pending, value_of_result(root));
    dense->kept = arena_list(arena);
    for (guint i = 0; i < pending->len; i++) {
        Node *value = pending->pdata[i];
        if (!node_is_array(value) || !g_hash_table_add(needed, value))
            continue;
        if (is_worth_keeping(sweep->along, value) && bytes_of(dense->kept) + type_bytes(value->type) <= room)
            g_ptr_array_add(dense->kept, value);
        else if (value->kind == NODE_MAP && list_contains(sweep->again->computed, value))
            for (int k = 0; k < op_info(value->op)->arity; k++)
                g_ptr_array_add(pending, value->operands[k]);
        else
            keeps_all &=
                value->kind == NODE_INDEX || (node_is_view(value) && value->operands[0]->shape.rank < 2);
    }
    dense->recalled = ARENA_NEW(arena, Sweep, .shape = sweep->shape, .roots = roots,
                                .computed = arena_list(arena), .loads = sweep->again->loads);
    FOR_EACH (Node, value, sweep->again->computed)
        if (g_hash_table_contains(needed, value))
            g_ptr_array_add(dense->recalled->computed, value);
    return keeps_all;
}

/* A store that the first use has the value for is done there, while it is in registers anyway; unless the
   second use might load what it overwrites. */
static void choose_kept(Arena *arena, DenseSweep *dense, const Sweep *sweep) {
    GPtrArray *later = arena_list(arena);
    dense->early = arena_list(arena);
    FOR_EACH (Node, root, sweep->again->roots) {
        const bool stores = root->shape.rank == 2 && root->kind != NODE_PARTIAL_SUMS;
        g_ptr_array_add(stores && list_contains(sweep->along->computed, value_of_result(root)) ? dense->early
                                                                                               : later,
                        root);
    }
    if (!keep_for(arena, dense, sweep, later)) {
        g_ptr_array_set_size(dense->early, 0);
        keep_for(arena, dense, sweep, sweep->again->roots);
    }
    dense->kept_bytes = dense_kept_area(dense, NULL);
    FOR_EACH (Node, root, sweep->again->roots)
        if (root->kind == NODE_PARTIAL_SUMS)
            dense->kept_bytes =
                MAX(dense->kept_bytes, dense->kind.tile[sweep->axis] * type_bytes(root->type));
}

/* Sweeps run one after another, so all of them can use the same few buffers. */
static Buffer *passing_buffer(Schedule *schedule, GPtrArray *in_use, Buffer wanted) {
    FOR_EACH (Buffer, buffer, schedule->buffers)
        if (buffer->name == wanted.name && buffer->type == wanted.type && buffer->count == wanted.count &&
            !list_contains(in_use, buffer))
            return buffer;
    return buffer_new(schedule, wanted);
}

static Buffer *mail_buffer(Schedule *schedule, GPtrArray *in_use, Node *letters, bf_type type) {
    static const char name[] = "mail";
    Builder *sizes = &(Builder){.graph = schedule->graph};
    Node *count = build_binary(sizes, OP_MULTIPLY, letters, build_int(sizes, type_bytes(type) / 4));
    return passing_buffer(schedule, in_use,
                          (Buffer){.name = name, .type = BF_INT, .count = count, .is_mail = true});
}

static void add_handed_buffers(Schedule *schedule, DenseSweep *dense, const Sweep *sweep) {
    static const char name[] = "line_results";
    Builder *sizes = &(Builder){.graph = schedule->graph};
    Node *excess =
        build_binary(sizes, OP_DIV, sweep->shape.capacity[sweep->axis], build_int(sizes, BF_ALWAYS_KEPT + 1));
    Node *count = build_binary(sizes, OP_MULTIPLY, sweep->shape.capacity[!sweep->axis],
                               build_binary(sizes, OP_MIN, excess, build_int(sizes, 1)));
    dense->handed = arena_list(schedule->graph->arena);
    FOR_EACH (Node, value, sweep->handed)
        g_ptr_array_add(dense->handed,
                        passing_buffer(schedule, dense->handed,
                                       (Buffer){.name = name, .type = value->type, .count = count}));
}

static void arrange_sweep(Schedule *schedule, Task *task) {
    Arena *arena = schedule->graph->arena;
    const Knobs *knobs = &schedule->graph->knobs;
    const Sweep *sweep = task->sweep;
    const Sweep *along = sweep ? sweep->along : NULL;
    const Sweep *again = sweep ? sweep->again : NULL;
    const bool uses_again = along && again && (sweep->handed->len || leaves_partial_sums(again));
    const Traffic all = traffic_of(arena, task, along, again);
    DenseSweep *dense = task->dense = ARENA_NEW(
        arena, DenseSweep, .run = run_for(knobs, all),
        .kind = {.along = along ? sweep->axis : BF_NO_AXIS, .is_banded = shape_is_banded(task_shape(task))});
    shape_tile(dense, dense->kind.tile, elements_for(knobs, all), dense->kind.along == 1);
    if (uses_again) {
        shape_tile(dense, dense->kind.again_tile, elements_for(knobs, traffic_of(arena, task, again, NULL)),
                   false);
        choose_kept(arena, dense, sweep);
        add_handed_buffers(schedule, dense, sweep);
    }
    if (again)
        FOR_EACH (Node, root, again->roots)
            if (root->kind == NODE_PARTIAL_SUMS)
                g_hash_table_insert(schedule->counting, root->shape.extent[1], task);
    if (!along)
        return;
    Builder *sizes = &(Builder){.graph = schedule->graph};
    Node *letters = build_binary(sizes, OP_MULTIPLY, size_of_card(schedule->graph),
                                 build_int(sizes, BF_MAIL_DEPTH * BF_MOST_EXCHANGED));
    task->items = arena_list(arena);
    FOR_EACH (Node, sum, along->roots)
        g_ptr_array_add(task->items, mail_buffer(schedule, task->items, letters, sum->type));
}

void dense_arrange(Schedule *schedule, const GPtrArray *tasks) {
    FOR_EACH (Task, task, tasks) {
        const Node *solve = task_solve(task);
        if (solve) {
            task->items = arena_list(schedule->graph->arena);
            g_ptr_array_add(task->items,
                            mail_buffer(schedule, task->items, solve->shape.capacity[0], solve->type));
        } else if (task_shape(task)->rank == 2) {
            arrange_sweep(schedule, task);
            task->dense->from_last_block = task_at % 2;
        }
        for (int i = 0; i < 2 && task->bodies[i] && !task_is_spread(task); i++)
            dense_arrange(schedule, task->bodies[i]);
    }
}
