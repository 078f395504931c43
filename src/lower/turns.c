/* The arrays of a spread loop's turns that may be in shared memory. A pointer leads to each, wherever it is.
 */
#include "lower/lowering.h"

static const IrType wide = {.kind = IR_VALUE, .element = BF_INT};

static const char *name_of(const TurnArray *array) {
    return array->buffer->name ? array->buffer->name : "scratch";
}

void turns_add_arguments(Lowering *lowering) {
    GHashTable *fields = lowering->code->fields;
    FOR_EACH (Task, loop, lowering->schedule->spreads_on_chip) {
        g_hash_table_insert(fields, loop, argument_add(lowering, "warps", "_a_block", wide));
        FOR_EACH (TurnArray, array, loop->turn_arrays)
            g_hash_table_insert(fields, array,
                                argument_add(lowering, name_of(array), "_room", ir_record_type("bf_place")));
    }
}

/* NULL if the runtime is not asked for any. */
static IrExpr *room_of(Lowering *lowering, const TurnArray *array) {
    const IrField *field = g_hash_table_lookup(lowering->code->fields, array);
    return field ? argument_value(lowering, field) : NULL;
}

IrExpr *turns_own_array(Lowering *lowering, const Buffer *buffer, IrExpr *in_memory) {
    const GPtrArray *arrays = lowering->group->loop->turn_arrays;
    if (arrays)
        FOR_EACH (TurnArray, array, arrays)
            if (array->buffer == buffer)
                return IR_HELPER(lowering->arena, "bf_own_array", in_memory->type, team_value(lowering),
                                 room_of(lowering, array), in_memory);
    return in_memory;
}

/* How far into the buffer the element is that has these two indices there. NULL stands for 0. */
static IrExpr *distance(Lowering *lowering, const Buffer *buffer, Node *const index[2]) {
    IrExpr *row = index[0] ? scalar_value(lowering, index[0]) : zero_of(lowering, BF_INT);
    if (!index[1])
        return row;
    IrExpr *step = buffer_column_step(lowering, buffer);
    return !index[0] && node_is_constant(index[1], 1)
               ? step
               : ir_affine(lowering->arena, row, step, scalar_value(lowering, index[1]));
}

static IrExpr *window_in_memory(Lowering *lowering, const TurnArray *array) {
    const Window *window = &array->slice->window;
    IrExpr *steps[2] = {NULL};
    for (int axis = 0; axis < array->rank; axis++)
        steps[axis] = distance(lowering, array->buffer,
                               (Node *[]){window->axis[0] == axis ? window->step[0] : NULL,
                                          window->axis[1] == axis ? window->step[1] : NULL});
    return IR_HELPER(lowering->arena, "bf_make_window", ir_record_type("auto"),
                     buffer_pointer(lowering, array->buffer),
                     distance(lowering, array->buffer, window->start), steps[0], steps[1]);
}

void turns_bring_slices(Lowering *lowering, GPtrArray *block, const Task *loop) {
    Arena *arena = lowering->arena;
    FOR_EACH (TurnArray, array, loop->turn_arrays) {
        IrExpr *room = room_of(lowering, array);
        if (!room)
            continue;
        const Shape *shape = &array->slice->shape;
        IrExpr *source = window_in_memory(lowering, array);
        IrExpr *rows = scalar_value(lowering, shape->extent[0]);
        IrExpr *window =
            IR_HELPER(arena, "bf_bring_on_chip", source->type, team_value(lowering), room, source, rows,
                      shape->rank == 2 ? scalar_value(lowering, shape->extent[1]) : NULL);
        IrVariable *variable =
            variable_new(lowering, arena_printf(arena, "own_%s", name_of(array)), window->type);
        g_hash_table_insert(lowering->group->slices, (Node *)array->slice,
                            ir_declare(arena, block, variable, window));
    }
}

void turns_drop_slices(Lowering *lowering, const Task *loop) {
    FOR_EACH (TurnArray, array, loop->turn_arrays)
        g_hash_table_remove(lowering->group->slices, array->slice);
}

IrExpr *turns_slice_element(Lowering *lowering, const Node *view, IrExpr *const index[2]) {
    IrExpr *window = lowering->group ? g_hash_table_lookup(lowering->group->slices, view) : NULL;
    return window ? IR_HELPER(lowering->arena, "bf_element", ir_value_type(view->type), window, index[0],
                              view->shape.rank == 2 ? index[1] : NULL)
                  : NULL;
}
