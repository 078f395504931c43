/* The kernels' argument, and the variables that hold scalars and pointers. */
#include "graph/build.h"
#include "lower/lowering.h"

#include <blasfuse/peers.h>

static int bytes_of(IrType type) {
    if (type.record && g_str_has_suffix(type.record, "_halo"))
        return sizeof(bf_halo);
    if (g_strcmp0(type.record, "bf_peers") == 0)
        return sizeof(bf_peers);
    if (type.kind == IR_RECORD_OF_TYPE)
        return sizeof(bf_matrix_argument);
    if (g_strcmp0(type.record, "bf_pattern") == 0)
        return sizeof(bf_pattern);
    if (g_strcmp0(type.record, "bf_sweep_plan") == 0)
        return sizeof(bf_sweep_plan);
    if (type.record)
        return g_str_equal(type.record, "bf_launch") ? sizeof(bf_launch) : sizeof(bf_place);
    return type.kind == IR_VALUE ? type_bytes(type.element) : type.kind == IR_INT32 ? 4 : 8;
}

IrField *structure_add(Arena *arena, IrStructure *structure, const char *name, IrType type) {
    const int bytes = bytes_of(type);
    const int alignment = type.kind == IR_VALUE ? type_bytes(type_part(type.element)) : MIN(bytes, 8);
    const IrField *last = list_last(structure->fields);
    const int end = last ? last->offset + bytes_of(last->type) : 0;
    IrField *field = ARENA_NEW(arena, IrField, name, type, (end + alignment - 1) / alignment * alignment);
    g_ptr_array_add(structure->fields, field);
    structure->bytes = (field->offset + bytes + 7) / 8 * 8;
    return field;
}

IrField *argument_add(Lowering *lowering, const char *name, const char *suffix, IrType type) {
    const char *wish = arena_printf(lowering->arena, "%s%s", name, suffix);
    return structure_add(lowering->arena, &lowering->code->arguments, names_take(lowering->names, wish),
                         type);
}

static void add_port(Lowering *lowering, Port *port) {
    const bool is_pointer = port->written || port->shape.rank > 0;
    const IrType type = {!is_pointer     ? IR_VALUE
                         : port->written ? IR_POINTER
                                         : IR_CONST_POINTER,
                         port->type, NULL};
    const bool is_output = port->written && port->shape.rank == 0;
    g_hash_table_insert(lowering->code->fields, port,
                        argument_add(lowering, port->name, is_output ? "_out" : "",
                                     port->kind == BF_PARAMETER_RANKS ? ir_record_type("bf_peers") : type));
    if (port->kind == BF_PARAMETER_MATRIX || port->kind == BF_PARAMETER_STRIDED)
        argument_add(lowering, port->kind == BF_PARAMETER_MATRIX ? "ld" : "inc", port->name,
                     ir_value_type(BF_INT));
    else if (port->kind == BF_PARAMETER_SHARE)
        argument_add(lowering, port->name, "_first", type);
    else if (is_output && port->read)
        argument_add(lowering, port->name, "_in", (IrType){IR_CONST_POINTER, port->type, NULL});
}

void lower_arguments(Lowering *lowering) {
    argument_add(lowering, "launch", "", ir_record_type("bf_launch"));
    FOR_EACH (Port, port, lowering->schedule->graph->ports)
        if (port->kind != BF_PARAMETER_SPARSE)
            add_port(lowering, port);
    FOR_EACH (Buffer, buffer, lowering->schedule->buffers)
        if (buffer->count)
            g_hash_table_insert(lowering->code->fields, buffer,
                                argument_add(lowering, buffer->name ? buffer->name : "scratch", "",
                                             (IrType){IR_POINTER, buffer->type, NULL}));
    FOR_EACH (Buffer, buffer, lowering->schedule->near)
        if (lowering->schedule->fusion->aim != AIM_RESIDENT)
            g_hash_table_insert(lowering->code->near_fields, buffer,
                                argument_add(lowering, buffer->name ? buffer->name : "scratch", "_near",
                                             ir_record_type("bf_place")));
    turns_add_arguments(lowering);
    exchange_add_arguments(lowering);
}

IrVariable *variable_new(Lowering *lowering, const char *wish, IrType type) {
    lowering->code->uses_f32 |= type.kind != IR_RECORD && type_part(type.element) == BF_F32;
    return ARENA_NEW(lowering->arena, IrVariable, .name = names_take(lowering->names, wish), .type = type);
}

IrExpr *argument_value(Lowering *lowering, const IrField *field) {
    return ir_expr(lowering->arena, (IrExpr){.kind = IR_ARGUMENT, .type = field->type, .field = field}, NULL);
}

static Shared *add_shared(Lowering *lowering, const void *key, IrVariable *variable) {
    Shared *shared = ARENA_NEW(lowering->arena, Shared, .variable = variable, .declared_in = -1,
                               .users = arena_list(lowering->arena));
    g_hash_table_insert(lowering->shared_by_key, (void *)key, shared);
    g_ptr_array_add(lowering->shared, shared);
    return shared;
}

static IrExpr *use_shared(Lowering *lowering, Shared *shared) {
    if (list_last(shared->users) != lowering->current) {
        g_ptr_array_add(shared->users, lowering->current);
        g_ptr_array_add(lowering->current->uses, shared);
    }
    return ir_use(lowering->arena, shared->variable);
}

static IrExpr *field_value(Lowering *lowering, const IrField *field, bool is_constant_of_plan) {
    Shared *shared = g_hash_table_lookup(lowering->shared_by_key, field);
    if (!shared) {
        lowering->code->uses_f32 |= type_part(field->type.element) == BF_F32;
        shared = add_shared(lowering, field,
                            ARENA_NEW(lowering->arena, IrVariable, .name = field->name, .type = field->type));
        shared->source = argument_value(lowering, field);
        shared->is_constant_of_plan = is_constant_of_plan;
    }
    return use_shared(lowering, shared);
}

IrExpr *port_field(Lowering *lowering, const Port *port, int which) {
    const GPtrArray *fields = lowering->code->arguments.fields;
    guint first = 0;
    if (port->kind == BF_PARAMETER_SPARSE && !g_hash_table_contains(lowering->code->fields, port))
        g_hash_table_insert(lowering->code->fields, (Port *)port,
                            argument_add(lowering, port->name, "_nonzeros", ir_value_type(BF_INT)));
    g_ptr_array_find((GPtrArray *)fields, g_hash_table_lookup(lowering->code->fields, port), &first);
    return field_value(lowering, fields->pdata[first + which], port->at_create);
}

static Shared *shared_scalar(Lowering *lowering, const Node *scalar) {
    Shared *shared = g_hash_table_lookup(lowering->shared_by_key, scalar);
    if (shared)
        return shared;
    const char *wish = scalar->name                  ? scalar->name
                       : scalar->kind == NODE_REDUCE ? "total"
                       : scalar->type == BF_BOOL     ? "holds"
                                                     : "t";
    return add_shared(lowering, scalar, variable_new(lowering, wish, ir_value_type(scalar->type)));
}

/* A script's ints wrap. nvcc would take it that C's do not, and drop the very checks that catch it. */
IrExpr *map_operation(Lowering *lowering, const Node *map, IrExpr *const *operands) {
    const char *wrapping = map->op == OP_ADD        ? "bf_plus"
                           : map->op == OP_SUBTRACT ? "bf_minus"
                           : map->op == OP_MULTIPLY ? "bf_times"
                           : map->op == OP_NEGATE   ? "bf_negative"
                                                    : NULL;
    const IrType type = ir_value_type(map->type);
    return ir_expr(lowering->arena,
                   wrapping && map->type == BF_INT && !map->is_size
                       ? (IrExpr){.kind = IR_CALL, .name = wrapping, .type = type}
                       : (IrExpr){.kind = IR_OP, .op = map->op, .type = type},
                   operands);
}

IrExpr *scalar_operation(Lowering *lowering, const Node *map) {
    IrExpr *operands[4] = {NULL};
    for (int i = 0; i < op_info(map->op)->arity; i++)
        operands[i] = scalar_value(lowering, map->operands[i]);
    return map_operation(lowering, map, operands);
}

IrExpr *scalar_value(Lowering *lowering, const Node *scalar) {
    Arena *arena = lowering->arena;
    lowering->code->uses_f32 |= type_part(scalar->type) == BF_F32;
    if (scalar->kind == NODE_CONSTANT) {
        IrExpr *constant = ir_constant(arena, ir_value_type(scalar->type), node_number(scalar));
        constant->name = scalar->type == BF_ENUM ? scalar->name : NULL;
        return constant;
    }
    if (scalar->kind == NODE_PARAMETER && !scalar->port)
        return IR_HELPER(arena, "bf_multiprocessors", ir_value_type(BF_INT), team_value(lowering));
    if (scalar->kind == NODE_PARAMETER && scalar->port->kind == BF_PARAMETER_SPARSE && scalar->type != BF_INT)
        return argument_value(lowering, layout_use(lowering, scalar)->field);
    if (scalar->kind == NODE_PARAMETER && scalar->port->written)
        return ir_element(arena, port_field(lowering, scalar->port, 1), ir_int32(arena, 0));
    if (scalar->kind == NODE_PARAMETER)
        return port_field(lowering, scalar->port, 0);
    if (!scalar->region || g_hash_table_contains(lowering->inlined, scalar))
        return scalar_operation(lowering, scalar);
    return use_shared(lowering, shared_scalar(lowering, scalar));
}

IrExpr *scalar_declare(Lowering *lowering, GPtrArray *block, const Node *scalar, IrExpr *value) {
    Shared *shared = shared_scalar(lowering, scalar);
    shared->declared_in = lowering->current->index;
    ir_declare(lowering->arena, block, shared->variable, value);
    return use_shared(lowering, shared);
}

IrExpr *buffer_pointer(Lowering *lowering, const Buffer *buffer) {
    IrExpr *private = lowering->group ? g_hash_table_lookup(lowering->group->pointers, buffer) : NULL;
    if (private)
        return private;
    if (buffer->port)
        return port_field(lowering, buffer->port, 0);
    /* Within one kernel, it does not matter what order the kernel before left swapped buffers in. */
    const bool is_handed_on = buffer->swapped && lowering->schedule->is_staged;
    return field_value(lowering, g_hash_table_lookup(lowering->code->fields, buffer), !is_handed_on);
}

IrExpr *buffer_column_step(Lowering *lowering, const Buffer *buffer) {
    return buffer->port ? port_field(lowering, buffer->port, 1)
                        : scalar_value(lowering, buffer_stored_rows(lowering->schedule->graph, buffer));
}

static IrExpr *stored_bound(Lowering *lowering, Node *bound) {
    Builder *sizes = &(Builder){.graph = lowering->schedule->graph};
    return scalar_value(lowering, build_binary(sizes, OP_MAX, bound, build_int(sizes, 0)));
}

static IrExpr *matrix_offset(Lowering *lowering, const Buffer *buffer, IrExpr *i, IrExpr *j) {
    Arena *arena = lowering->arena;
    const IrType wide = ir_value_type(BF_INT);
    const Shape *shape = &buffer->shape;
    if (buffer->storage == STORAGE_BANDED) {
        IrExpr *step = buffer_column_step(lowering, buffer);
        IrExpr *below = stored_bound(lowering, shape->below);
        return IR_HELPER(arena, "bf_banded_at", wide, i, j, step, below,
                         stored_bound(lowering, shape->above));
    }
    if (buffer->storage == STORAGE_PACKED)
        return shape->below ? IR_HELPER(arena, "bf_packed_upper_at", wide, i, j)
                            : IR_HELPER(arena, "bf_packed_lower_at", wide, i, j,
                                        scalar_value(lowering, shape->extent[0]));
    if (buffer->port && shape_is_banded(shape))
        return IR_HELPER(arena, shape->below ? "bf_upper_at" : "bf_lower_at", wide, i, j,
                         buffer_column_step(lowering, buffer));
    return j->kind == IR_CONSTANT && j->value == 0
               ? i
               : ir_affine(arena, i, buffer_column_step(lowering, buffer), j);
}

IrExpr *buffer_element(Lowering *lowering, const Buffer *buffer, IrExpr *const index[2]) {
    Arena *arena = lowering->arena;
    if (buffer->shape.rank == 2 && buffer->storage == STORAGE_PLAIN && !shape_is_banded(&buffer->shape) &&
        index[0]->type.kind == IR_UINT32 && !buffer->private_to) {
        IrExpr *matrix = buffer_pointer(lowering, buffer);
        IrExpr *start = IR_OPERATION(arena, OP_MULTIPLY, ir_value_type(BF_INT),
                                     buffer_column_step(lowering, buffer), index[1]);
        return ir_element(arena, IR_HELPER(arena, "bf_column", matrix->type, matrix, start), index[0]);
    }
    IrExpr *offset = buffer->shape.rank == 2 ? matrix_offset(lowering, buffer, index[0], index[1]) : index[0];
    if (buffer->storage == STORAGE_STRIDED)
        offset = IR_OPERATION(arena, OP_MULTIPLY, ir_value_type(BF_INT),
                              port_field(lowering, buffer->port, 1), offset);
    return ir_element(arena, buffer_pointer(lowering, buffer), offset);
}

/* Shared memory is set aside for the run, not for the prepare kernel. */
bool buffer_is_near(const Lowering *lowering, const Buffer *buffer) {
    return buffer->is_near && !lowering->group && !is_in_prepare_kernel(lowering);
}

/* A variable that each kernel makes for itself at its start. */
static Shared *add_prologue_value(Lowering *lowering, const void *key, const char *name, IrExpr *source) {
    Shared *shared =
        add_shared(lowering, key, ARENA_NEW(lowering->arena, IrVariable, .name = name, .type = source->type));
    shared->source = source;
    shared->is_constant_of_plan = true;
    return shared;
}

IrExpr *prologue_value(Lowering *lowering, const char *wish, IrExpr *value) {
    FOR_EACH (Shared, shared, lowering->shared)
        if (shared->source && ir_equal(shared->source, value))
            return use_shared(lowering, shared);
    return use_shared(lowering,
                      add_prologue_value(lowering, value, names_take(lowering->names, wish), value));
}

IrExpr *near_place(Lowering *lowering, const Buffer *buffer) {
    Arena *arena = lowering->arena;
    const IrField *field = g_hash_table_lookup(lowering->code->near_fields, buffer);
    if (field && !buffer->is_constant)
        return field_value(lowering, field, true);
    Shared *shared = g_hash_table_lookup(lowering->shared_by_key, buffer);
    IrExpr *array = buffer_pointer(lowering, buffer);
    if (!shared && field) {
        IrExpr *rows = scalar_value(lowering, buffer->shape.extent[0]);
        shared =
            add_prologue_value(lowering, buffer, field->name,
                               IR_HELPER(arena, "bf_fetch_constant", ir_record_type("auto"),
                                         team_value(lowering), array, argument_value(lowering, field), rows));
    } else if (!shared) {
        const char *name = names_take(lowering->names, arena_printf(arena, "%s_near", array->variable->name));
        shared = add_prologue_value(lowering, buffer, name,
                                    IR_HELPER(arena, "bf_make_registers", ir_record_type("auto"), array));
        shared->variable->is_assigned = true;
    }
    return use_shared(lowering, shared);
}

IrExpr *product_matrix(Lowering *lowering, const LayoutUse *use) {
    IrExpr *matrix = argument_value(lowering, use->field);
    if (!lowering->current->kernel->is_resident)
        return matrix;
    Shared *shared = g_hash_table_lookup(lowering->shared_by_key, use);
    const int entries = lowering->schedule->graph->knobs.of[KNOB_ENTRIES_A_LANE];
    if (!shared)
        shared = add_prologue_value(lowering, use, use->field->name,
                                    IR_HELPER(lowering->arena, "bf_cache_matrix", ir_record_type("auto"),
                                              team_value(lowering), matrix,
                                              entries ? ir_int32(lowering->arena, entries) : NULL));
    return use_shared(lowering, shared);
}

LayoutUse *layout_use(Lowering *lowering, const Node *node) {
    const int sum_bytes = MAX(type_bytes(node->type), BF_SUM_BYTES);
    const char *record = sum_bytes > BF_SUM_BYTES ? "bf_wide_sparse_matrix" : "bf_sparse_matrix";
    const bool rounded = node_rounds_matrix(node);
    FOR_EACH (LayoutUse, use, lowering->code->layouts)
        if (use->port == node->port && use->transposed == node->transposed && use->sum_bytes == sum_bytes &&
            use->rounded == rounded)
            return use;
    const bf_type stored =
        rounded ? type_in_precision(BF_F32, type_is_complex(node->port->type)) : node->port->type;
    const char *name = arena_printf(lowering->arena, "%s%s", node->port->name, rounded ? "_rounded" : "");
    const IrField *field = argument_add(lowering, name, node->transposed ? "_transposed" : "",
                                        (IrType){IR_RECORD_OF_TYPE, stored, record});
    g_ptr_array_add(lowering->code->layouts,
                    ARENA_NEW(lowering->arena, LayoutUse, .port = node->port, .transposed = node->transposed,
                              .sum_bytes = sum_bytes, .rounded = rounded, .field = field));
    return list_last(lowering->code->layouts);
}

IrExpr *pattern_of(Lowering *lowering, const Node *node) {
    FOR_EACH (PatternUse, use, lowering->code->patterns)
        if (use->port == node->port && use->transposed == node->transposed)
            return argument_value(lowering, use->field);
    const IrField *field =
        argument_add(lowering, node->port->name, node->transposed ? "_transposed_pattern" : "_pattern",
                     ir_record_type("bf_pattern"));
    g_ptr_array_add(lowering->code->patterns,
                    ARENA_NEW(lowering->arena, PatternUse, node->port, node->transposed, field));
    return argument_value(lowering, field);
}

IrExpr *team_value(Lowering *lowering) {
    return ir_use(lowering->arena, lowering->team);
}

IrExpr *leader_test(Lowering *lowering) {
    return IR_HELPER(lowering->arena, "bf_is_leader", ir_value_type(BF_BOOL), team_value(lowering));
}
