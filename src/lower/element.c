/* The value of one element of an array, in the body of a sweep. */
#include "lower/lowering.h"

enum { DEEPEST_EXPRESSION = 4 };

IrVariable *body_variable(Body *body, const char *name, const char *suffix, IrType type) {
    IrVariable *variable = variable_new(
        body->lowering, arena_printf(body->lowering->arena, "%s%s", name ? name : "t", suffix), type);
    g_ptr_array_add(body->locals, (char *)variable->name);
    return variable;
}

Body body_new(Lowering *lowering, const Sweep *sweep, int rank, int unroll) {
    Arena *arena = lowering->arena;
    Body body = {.lowering = lowering,
                 .sweep = sweep,
                 .rank = rank,
                 .unroll = unroll,
                 .layouts = arena_list(arena),
                 .declarations = arena_list(arena),
                 .loads = arena_list(arena),
                 .products = arena_list(arena),
                 .work = arena_list(arena),
                 .after_work = arena_list(arena),
                 .after = arena_list(arena),
                 .preloads = arena_list(arena),
                 .values = arena_table(arena, NULL, NULL),
                 .locals = arena_list(arena)};
    if (unroll > 1)
        body.slot = ir_use(arena, body_variable(&body, "k", "", (IrType){.kind = IR_INT32}));
    return body;
}

void body_finish(Body *body) {
    FOR_EACH (char, name, body->locals)
        names_release(body->lowering->names, name);
}

IrExpr *body_declare(Body *body, GPtrArray *block, const char *name, IrExpr *value) {
    return ir_declare(body->lowering->arena, block, body_variable(body, name, "", value->type), value);
}

GPtrArray *body_each_slot(const Body *body, GPtrArray *block) {
    Arena *arena = body->lowering->arena;
    if (!body->slot)
        return block;
    return ir_add(arena, block,
                  (IrStmt){.kind = IR_FOR,
                           .variable = body->slot->variable,
                           .value = ir_int32(arena, 0),
                           .limit = ir_int32(arena, body->unroll),
                           .step = ir_int32(arena, 1),
                           .unrolled = true})
        ->body;
}

static bool is_own_near_row(const Body *body, const Buffer *buffer, IrExpr *const index[2]) {
    return buffer_is_near(body->lowering, buffer) && body->rank == 1 && index[0] == body->index[0];
}

void body_store(Body *body, GPtrArray *block, const Buffer *buffer, IrExpr *const index[2], IrExpr *value) {
    Lowering *lowering = body->lowering;
    if (!is_own_near_row(body, buffer, index)) {
        ir_assign(lowering->arena, block, buffer_element(lowering, buffer, index), value);
        return;
    }
    IrExpr *array = buffer_pointer(lowering, buffer);
    IrExpr *near = near_place(lowering, buffer);
    ir_evaluate(lowering->arena, block,
                IR_HELPER(lowering->arena, buffer->is_published ? "bf_store_and_publish" : "bf_store",
                          (IrType){0}, array, near, index[0], value));
}

/* Loads that come before any store can all be in flight together. */
IrExpr *body_preload(Body *body, const char *name, IrExpr *element) {
    Arena *arena = body->lowering->arena;
    FOR_EACH (Preload, preload, body->preloads)
        if (ir_equal(preload->element, element))
            return preload->in_register;
    IrVariable *variable = body_variable(body, name, "_in", element->type);
    variable->length = body->slot ? body->unroll : 0;
    ir_declare(arena, body->declarations, variable, NULL);
    IrExpr *in_register =
        body->slot ? ir_element(arena, ir_use(arena, variable), body->slot) : ir_use(arena, variable);
    ir_assign(arena, body->loads, in_register, element);
    g_ptr_array_add(body->preloads, ARENA_NEW(arena, Preload, element, in_register));
    return in_register;
}

IrExpr *body_load(Body *body, const Buffer *buffer, const char *name, IrExpr *const index[2]) {
    IrExpr *element = buffer_element(body->lowering, buffer, index);
    if (is_own_near_row(body, buffer, index))
        element = IR_HELPER(body->lowering->arena, "bf_load", element->type, element->operands[0],
                            near_place(body->lowering, buffer), index[0]);
    return body->loads ? body_preload(body, name ? name : buffer->name, element) : element;
}

void body_copy(Body *body, const GPtrArray *moves) {
    FOR_EACH (Move, move, moves)
        body_store(body, body->work, move->to, body->index, body_load(body, move->from, NULL, body->index));
}

void window_apply(Lowering *lowering, const Window *window, IrExpr *const index[2], IrExpr *inner[2]) {
    for (int axis = 0; axis < 2; axis++) {
        inner[axis] = window->start[axis] ? scalar_value(lowering, window->start[axis]) : NULL;
        if (inner[axis] && window->axis[axis] != AXIS_FIXED)
            inner[axis] = ir_affine(lowering->arena, inner[axis], scalar_value(lowering, window->step[axis]),
                                    index[window->axis[axis]]);
    }
}

static IrExpr *reshaped_element(Body *body, const Node *node, IrExpr *const index[2]) {
    Lowering *lowering = body->lowering;
    const Node *source = node->operands[0];
    IrExpr *inner[2] = {index[0]};
    if (node->shape.rank == 2)
        inner[0] =
            ir_affine(lowering->arena, index[0], scalar_value(lowering, node->shape.extent[0]), index[1]);
    if (source->shape.rank == 2) {
        IrExpr *rows = scalar_value(lowering, source->shape.extent[0]);
        inner[1] = IR_OPERATION(lowering->arena, OP_DIV, rows->type, inner[0], rows);
        inner[0] = IR_OPERATION(lowering->arena, OP_MOD, rows->type, inner[0], rows);
    }
    return body_element(body, source, inner);
}

/* Indices have 31 bits, and a GPU divides 32 several times as fast as 64. */
static const IrType narrow = {.kind = IR_UINT32};

IrExpr *index_narrowed(Arena *arena, IrExpr *index) {
    return index->type.kind == IR_UINT32 ? index : IR_OPERATION(arena, OP_CONVERT, narrow, index);
}

static IrExpr *narrow_scalar(Lowering *lowering, const Node *scalar) {
    return index_narrowed(lowering->arena, scalar_value(lowering, scalar));
}

IrExpr *index_element(Lowering *lowering, const Node *node, IrExpr *index) {
    Arena *arena = lowering->arena;
    if (node->operands[0] && !node_is_constant(node->operands[0], 1))
        index = IR_OPERATION(arena, OP_DIVIDE, narrow, index_narrowed(arena, index),
                             narrow_scalar(lowering, node->operands[0]));
    if (node->operands[1])
        index = IR_OPERATION(arena, OP_REMAINDER, narrow, index_narrowed(arena, index),
                             narrow_scalar(lowering, node->operands[1]));
    return IR_OPERATION(arena, OP_CONVERT, ir_value_type(BF_INT), index);
}

/* The source may be empty, so nothing of it is loaded ahead. */
static IrExpr *padded_element(const Body *body, const Node *source, IrExpr *index) {
    Arena *arena = body->lowering->arena;
    Body on_demand = *body;
    on_demand.loads = NULL;
    IrExpr *own = index_narrowed(arena, index);
    IrExpr *element = body_element(&on_demand, source, (IrExpr *[2]){own});
    return IR_OPERATION(arena, OP_WHERE, element->type,
                        IR_HELPER(arena, "bf_is_inside", ir_value_type(BF_BOOL), own,
                                  scalar_value(body->lowering, source->shape.extent[0])),
                        element, ir_constant(arena, element->type, 0));
}

static IrExpr *shifted_element(Body *body, const Node *node, IrExpr *index) {
    if (node->shape.extent[0] != node->operands[0]->shape.extent[0])
        return padded_element(body, node->operands[0], index);
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    IrExpr *own = index_narrowed(arena, index);
    IrExpr *distance = narrow_scalar(lowering, node->operands[1]);
    IrExpr *moved = IR_OPERATION(arena, OP_ADD, narrow, own, distance);
    if (node->operands[2]) {
        IrExpr *period = narrow_scalar(lowering, node->operands[2]);
        IrExpr *in_ring = node->operands[2] == node->shape.extent[0]
                              ? own
                              : IR_OPERATION(arena, OP_REMAINDER, narrow, own, period);
        IrExpr *stays = IR_OPERATION(arena, OP_LESS, ir_value_type(BF_BOOL),
                                     IR_OPERATION(arena, OP_ADD, narrow, in_ring, distance), period);
        moved = IR_OPERATION(arena, OP_WHERE, narrow, stays, moved,
                             IR_OPERATION(arena, OP_SUBTRACT, narrow, moved, period));
    } else {
        moved = IR_HELPER(arena, "bf_clamped", narrow, moved, scalar_value(lowering, node->shape.extent[0]));
    }
    return body_element(body, node->operands[0], (IrExpr *[2]){moved});
}

/* `index` is NULL for the sweep's own element, whose operands are at hand. */
static IrExpr *map_element(Body *body, const Node *map, IrExpr *const index[2]) {
    IrExpr *operands[4] = {NULL};
    for (int i = 0; i < op_info(map->op)->arity; i++)
        operands[i] =
            index ? body_element(body, map->operands[i], index) : body_value(body, map->operands[i]);
    if (map->op == OP_COPY)
        return operands[0];
    return map_operation(body->lowering, map, operands);
}

static IrExpr *worked_out_element(Body *body, const Node *node, IrExpr *const index[2]) {
    if (node->kind == NODE_INDEX)
        return (size_is_share(node->shape.extent[node->axis]) ? share_index_element : index_element)(
            body->lowering, node, index[node->axis]);
    if (node->kind == NODE_SHIFT)
        return (node->reach ? share_shifted_element : shifted_element)(body, node, index[0]);
    if (node->kind == NODE_RESHAPE)
        return reshaped_element(body, node, index);
    if (node->kind == NODE_MAP)
        return map_element(body, node, index);
    IrExpr *of_slice = turns_slice_element(body->lowering, node, index);
    if (of_slice)
        return body->loads ? body_preload(body, node->operands[0]->name, of_slice) : of_slice;
    IrExpr *inner[2];
    window_apply(body->lowering, &node->window, index, inner);
    return body_element(body, node->operands[0], inner);
}

IrExpr *body_element(Body *body, const Node *node, IrExpr *const index[2]) {
    if (!node_is_array(node))
        return scalar_value(body->lowering, node);
    if (sweep_loads(body->sweep, node))
        return body_load(body, schedule_home(body->lowering->schedule, node), node->name, index);
    return worked_out_element(body, node, index);
}

IrExpr *body_value(Body *body, const Node *node) {
    IrExpr *value = g_hash_table_lookup(body->values, node);
    return value ? value : body_element(body, node, body->index);
}

IrExpr *body_gather(Body *body, const Node *array, bool transposed) {
    Arena *arena = body->lowering->arena;
    IrVariable *first =
        body_variable(body, array->shape.rank == 2 ? "row" : "j", "", (IrType){.kind = IR_INT32});
    IrVariable *second = array->shape.rank == 2 ? body_variable(body, "column", "", first->type) : NULL;
    IrExpr *index[2];
    index[transposed] = ir_use(arena, first);
    index[!transposed] = second ? ir_use(arena, second) : NULL;
    Body gathering = *body;
    gathering.loads = NULL;
    IrExpr *function = ir_expr(
        arena,
        (IrExpr){.kind = IR_FUNCTION, .type = ir_record_type("auto"), .variable = first, .second = second},
        (IrExpr *[]){body_element(&gathering, array, index), NULL});
    return body_declare(body, body->before,
                        arena_printf(arena, "%s_at", array->name ? array->name : "operand"), function);
}

/* `count` products of one matrix, whose operands `gather` gives. */
static IrExpr *walk_of_matrix(Body *body, const Node *node, int count, IrExpr *gather, IrExpr *guard) {
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    LayoutUse *use = layout_use(lowering, node);
    int earlier = 0;
    FOR_EACH (LayoutUse, other, body->layouts)
        earlier += other == use;
    for (int i = 0; i < count; i++)
        g_ptr_array_add(body->layouts, use);
    use->products = MAX(use->products, earlier + count);
    use->cached |= g_hash_table_contains(lowering->schedule->cached, node);
    IrExpr *matrix = product_matrix(lowering, use);
    IrExpr *slot = ir_int32(arena, earlier);
    guard = exchange_begins_product(lowering, node, guard);
    ir_evaluate(
        arena, guard ? ir_if(arena, body->before, guard) : body->before,
        IR_HELPER(arena, "bf_begin_product", (IrType){0}, team_value(lowering), matrix, slot, gather));
    return IR_HELPER(arena, "bf_row_product", count > 1 ? gather->type : ir_value_type(node->type), matrix,
                     slot, body->index[0], gather);
}

/* It leaves the values of the others that share its walk. */
static IrExpr *team_product(Body *body, const Node *node, IrExpr *guard) {
    Arena *arena = body->lowering->arena;
    Node *together[MOST_TOGETHER];
    const int count =
        body->lowering->current->kernel->is_resident ? 1 : sweep_products_led_by(body->sweep, node, together);
    if (count == 1)
        return exchange_complete_product(
            body, node, walk_of_matrix(body, node, 1, body_gather(body, node->operands[0], false), guard));
    GPtrArray *gathers = arena_list(arena);
    for (int i = 0; i < count; i++)
        g_ptr_array_add(gathers, body_gather(body, together[i]->operands[0], false));
    IrExpr *gather = body_declare(body, body->before, "operands_at",
                                  ir_call_with(arena, "bf_gather_together", ir_record_type("auto"), gathers));
    IrExpr *all =
        body_declare(body, body->products, "products", walk_of_matrix(body, node, count, gather, NULL));
    for (int i = 0; i < count; i++)
        g_hash_table_insert(body->values, together[i],
                            exchange_complete_product(body, together[i],
                                                      IR_HELPER(arena, "bf_part", ir_value_type(node->type),
                                                                all, ir_int32(arena, i))));
    return g_hash_table_lookup(body->values, node);
}

static IrExpr *pattern_element(Body *body, const Node *node) {
    Arena *arena = body->lowering->arena;
    const IrType type = ir_value_type(node->type);
    IrExpr *pattern = pattern_of(body->lowering, node);
    IrExpr *values = body_gather(body, node_own_values(node), false);
    return node->kind == NODE_SPARSE_DIAGONAL
               ? IR_HELPER(arena, "bf_pattern_diagonal", type, pattern, body->index[0], values)
               : IR_HELPER(arena, "bf_pattern_product", type, pattern, body->index[0],
                           body_gather(body, node->operands[0], false), values);
}

static IrExpr *layout_element(Body *body, const Node *node, IrExpr *guard) {
    Lowering *lowering = body->lowering;
    Arena *arena = lowering->arena;
    const IrType type = ir_value_type(node->type);
    IrExpr *matrix = argument_value(lowering, layout_use(lowering, node)->field);
    if (node->kind == NODE_SPARSE_DIAGONAL)
        return IR_HELPER(arena, "bf_diagonal_entry", type, matrix, body->index[0]);
    return lowering->group ? IR_HELPER(arena, "bf_row_product_in_turn", type, matrix, body->index[0],
                                       body_gather(body, node->operands[0], false))
                           : team_product(body, node, guard);
}

static IrExpr *sparse_element(Body *body, const Node *node) {
    Arena *arena = body->lowering->arena;
    const IrType type = ir_value_type(node->type);
    IrExpr *guard = node->guard ? scalar_value(body->lowering, node->guard) : NULL;
    IrExpr *product = node_own_values(node) ? pattern_element(body, node) : layout_element(body, node, guard);
    return guard ? IR_OPERATION(arena, OP_WHERE, type, guard, product, ir_constant(arena, type, 0)) : product;
}

void body_compute(Body *body) {
    Arena *arena = body->lowering->arena;
    FOR_EACH (Node, node, body->sweep->computed) {
        if (g_hash_table_contains(body->values, node))
            continue;
        const GPtrArray *blocks[] = {body->before, body->loads, body->products, body->work};
        guint firsts[G_N_ELEMENTS(blocks)];
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
            firsts[i] = blocks[i] ? blocks[i]->len : 0;
        IrExpr *value = node->port                    ? sparse_element(body, node)
                        : node->kind == NODE_ROW_DOTS ? thin_row_dot(body, node)
                        : node->kind == NODE_MAP      ? map_element(body, node, NULL)
                                                      : worked_out_element(body, node, body->index);
        const bool is_plain = value->kind != IR_OP && value->kind != IR_CALL;
        const bool is_product = node->port || node->kind == NODE_ROW_DOTS;
        if (is_product ||
            (!is_plain && (node->name || node->use_count > 1 || value->depth > DEEPEST_EXPRESSION))) {
            const char *name = node->name || !is_product ? node->name : "product";
            IrVariable *variable = body_variable(body, name, body->sweep->shape.rank == 2 ? "_ij" : "_i",
                                                 ir_value_type(node->type));
            ir_add(arena, is_product && !node_own_values(node) ? body->products : body->work,
                   (IrStmt){.kind = IR_DECLARE, .variable = variable, .value = value});
            value = ir_use(arena, variable);
        }
        g_hash_table_insert(body->values, node, value);
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
            if (blocks[i])
                ir_locate(blocks[i], firsts[i], &node->location);
    }
}

void body_accumulate(Body *body, GPtrArray *block, IrExpr *accumulator, const Node *reduction) {
    IrExpr *index = reduction->reduction == REDUCTION_ARGMAX ? body->index[0] : NULL;
    IrExpr *term = body_value(body, reduction->operands[0]);
    ir_evaluate(body->lowering->arena, block,
                IR_HELPER(body->lowering->arena, "bf_accumulate", (IrType){0}, accumulator, term, index));
    ir_locate(block, block->len - 1, &reduction->location);
}

void body_add_result(Body *body, GPtrArray *block, const Node *root) {
    Lowering *lowering = body->lowering;
    if (root->kind == NODE_REDUCE) {
        body_accumulate(body, block, accumulator_of(lowering, root), root);
        return;
    }
    if (root->kind == NODE_COLUMN_DOTS) {
        thin_add_column_dots(body, root);
        return;
    }
    IrExpr *index[2] = {body->index[0], body->index[1]};
    if (root->kind == NODE_UPDATE)
        window_apply(lowering, &root->window, body->index, index);
    IrExpr *value = body_value(body, root->kind == NODE_UPDATE ? root->operands[1] : root);
    body_store(body, block, schedule_home(lowering->schedule, root), index, value);
    ir_locate(block, block->len - 1, &root->location);
}
