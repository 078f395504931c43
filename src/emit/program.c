/* Describes an export to the runtime. */
#include "emit/emit.h"
#include "graph/build.h"

typedef struct Describer {
    Arena *arena;
    const DeviceCode *code;
    const Graph *graph;
    GArray *formulas, *checks;
    GHashTable *formula_of; /* by size, plus 1 */
} Describer;

static GArray *new_table(Arena *arena, size_t element_bytes) {
    return arena_adopt(arena, g_array_new(FALSE, FALSE, element_bytes), (GDestroyNotify)g_array_unref);
}

static int append(GArray *table, const void *element) {
    g_array_append_vals(table, element, 1);
    return (int)table->len - 1;
}

#define SET_TABLE(field, table) ((field).count = (int)(table)->len, (field).at = (void *)(table)->data)

/* The ports of _create come first, so a port's position is also its number there. */
static int formula(Describer *describer, const Node *size) {
    static const bf_formula_op ops[] = {
        [OP_ADD] = BF_FORMULA_ADD, [OP_SUBTRACT] = BF_FORMULA_SUB, [OP_MULTIPLY] = BF_FORMULA_MUL,
        [OP_DIV] = BF_FORMULA_DIV, [OP_MOD] = BF_FORMULA_MOD,      [OP_MIN] = BF_FORMULA_MIN,
        [OP_MAX] = BF_FORMULA_MAX};
    const int known = GPOINTER_TO_INT(g_hash_table_lookup(describer->formula_of, size));
    if (known)
        return known - 1;
    bf_formula made = {BF_FORMULA_CONSTANT, (int64_t)size->value, 0};
    if (size->kind == NODE_PARAMETER) {
        made = size->port
                   ? (bf_formula){BF_FORMULA_ARGUMENT, graph_port_position(describer->graph, size->port), 0}
                   : (bf_formula){BF_FORMULA_MULTIPROCESSORS, 0, 0};
    } else if (size->kind == NODE_MAP) {
        const int left = formula(describer, size->operands[0]);
        made = (bf_formula){ops[size->op], left, formula(describer, size->operands[1])};
    }
    const int index = append(describer->formulas, &made);
    g_hash_table_insert(describer->formula_of, (Node *)size, GINT_TO_POINTER(index + 1));
    return index;
}

static int constant_formula(Describer *describer, int64_t value) {
    return formula(describer, build_int(&(Builder){.graph = (Graph *)describer->graph}, value));
}

static int offset_of(const Describer *describer, const void *owner) {
    const IrField *field = g_hash_table_lookup(describer->code->fields, owner);
    return field ? field->offset : 0;
}

static GArray *describe_parameters(Describer *describer, bool at_create) {
    GArray *table = new_table(describer->arena, sizeof(bf_parameter));
    FOR_EACH (Port, port, describer->graph->ports) {
        if (port->at_create != at_create)
            continue;
        int extents[2];
        for (int axis = 0; axis < 2; axis++)
            extents[axis] = formula(describer, port_stored_extent((Graph *)describer->graph, port, axis));
        if (port->kind == BF_PARAMETER_SHARE)
            extents[0] = formula(describer, port->total);
        else if (port->kind == BF_PARAMETER_RANKS)
            extents[0] = constant_formula(describer, describer->code->aside_count);
        const bool is_read = port->kind == BF_PARAMETER_EXTERN
                                 ? schedule_home(describer->code->schedule, port->node) != NULL
                                 : port->read;
        append(table, &(bf_parameter){port->name, port->kind, port->type, is_read, port->written, extents[0],
                                      extents[1], offset_of(describer, port)});
    }
    return table;
}

/* Or 0, if there are none. */
static int greatest_formula(Describer *describer, const GPtrArray *sizes) {
    int greatest = sizes->len ? 0 : constant_formula(describer, 0);
    FOR_EACH (Node, size, sizes) {
        const int own = formula(describer, size);
        greatest = size_at ? append(describer->formulas, &(bf_formula){BF_FORMULA_MAX, greatest, own}) : own;
    }
    return greatest;
}

static GArray *describe_kernels(Describer *describer) {
    GArray *table = new_table(describer->arena, sizeof(bf_kernel));
    FOR_EACH (Kernel, kernel, describer->code->schedule->kernels) {
        const int useful = greatest_formula(describer, kernel->work);
        const IrKernel *lowered = describer->code->kernels->pdata[kernel_at];
        append(table,
               &(bf_kernel){lowered->name, NULL, kernel->most_threads, kernel->has_barriers,
                            kernel->sweeps_matrices, kernel->shared_bytes, kernel->shared_bytes_a_thread,
                            useful, kernel->rounds, kernel->can_share_slices});
    }
    return table;
}

/* A script rounds a matrix for its busiest products, so that copy gets the room on chip. */
static bool has_cached_rounded_copy(const DeviceCode *code, const LayoutUse *use) {
    FOR_EACH (LayoutUse, other, code->layouts)
        if (other->rounded && other->cached && !use->rounded && other->port == use->port)
            return true;
    return false;
}

static GArray *describe_externs(const Describer *describer) {
    const Schedule *schedule = describer->code->schedule;
    GArray *table = new_table(describer->arena, sizeof(bf_extern_call));
    FOR_EACH (Task, task, schedule->externs) {
        const Node *product = task_extern(task);
        append(table, &(bf_extern_call){(int)graph_port_position(describer->graph, product->port),
                                        product->transposed,
                                        offset_of(describer, schedule_home(schedule, product->operands[0])),
                                        offset_of(describer, schedule_home(schedule, product)),
                                        location_brief(describer->arena, product->location)});
    }
    return table;
}

static GArray *describe_requirements(Describer *describer) {
    GArray *table = new_table(describer->arena, sizeof(bf_requirement));
    FOR_EACH (Requirement, requirement, describer->graph->requirements) {
        const int left = formula(describer, requirement->left);
        const int right = formula(describer, requirement->right);
        append(table, &(bf_requirement){requirement->relation, left, right,
                                        append(describer->checks, requirement->check)});
    }
    return table;
}

static GArray *describe_spreads(Describer *describer, GArray *arrays) {
    GArray *table = new_table(describer->arena, sizeof(bf_spread));
    FOR_EACH (Node, groups, describer->graph->unspread)
        append(table, &(bf_spread){.groups = formula(describer, groups)});
    FOR_EACH (Task, loop, describer->code->schedule->spreads_on_chip) {
        append(table, &(bf_spread){formula(describer, loop->node->operands[1]), (int)arrays->len,
                                   (int)loop->turn_arrays->len, task_keeps_matrices_on_chip(loop),
                                   offset_of(describer, loop)});
        FOR_EACH (TurnArray, array, loop->turn_arrays)
            append(arrays, &(bf_turn_array){array->buffer->type, formula(describer, array->count),
                                            offset_of(describer, array)});
    }
    return table;
}

static GArray *describe_sweeps(Describer *describer) {
    GArray *table = new_table(describer->arena, sizeof(bf_sweep_use));
    FOR_EACH (SweepUse, use, describer->code->sweeps) {
        bf_sweep_use row = {use->kind,       use->kernel,       {0},
                            use->counted_by, use->counted_axis, use->field->offset};
        for (int i = 0; i < BF_SWEEP_SIZES; i++)
            row.sizes[i] =
                use->sizes[i]->is_size ? formula(describer, use->sizes[i]) : constant_formula(describer, 0);
        append(table, &row);
    }
    return table;
}

static void describe_ranks(Describer *describer, bf_program *program) {
    const Schedule *schedule = describer->code->schedule;
    GArray *halos = new_table(describer->arena, sizeof(bf_halo_use));
    GArray *exchanges = new_table(describer->arena, sizeof(bf_exchange));
    GArray *common = new_table(describer->arena, sizeof(bf_common));
    FOR_EACH (Halo, halo, schedule->halos)
        append(halos, &(bf_halo_use){(int)graph_port_position(describer->graph, halo->port),
                                     greatest_formula(describer, halo->reaches), halo->gatherer->transposed,
                                     halo->is_cyclic, halo->runs_ahead, halo->source->type,
                                     offset_of(describer, halo)});
    FOR_EACH (Exchange, exchange, schedule->exchanges)
        append(exchanges,
               &(bf_exchange){formula(describer, exchange->record_bytes),
                              exchange->halos->len ? ((Halo *)exchange->halos->pdata[0])->index : 0,
                              (int)exchange->halos->len, exchange->overlaps});
    FOR_EACH (Port, port, describer->graph->ports)
        if (port->is_common)
            append(common, &(bf_common){(int)port_at});
    SET_TABLE(program->halos, halos);
    SET_TABLE(program->exchanges, exchanges);
    SET_TABLE(program->common, common);
}

bf_program *program_describe(const DeviceCode *code, const char *symbol) {
    const Schedule *schedule = code->schedule;
    Arena *arena = schedule->graph->arena;
    Describer describer = {arena,
                           code,
                           schedule->graph,
                           new_table(arena, sizeof(bf_formula)),
                           new_table(arena, sizeof(bf_check)),
                           arena_table(arena, NULL, NULL)};
    GArray *layouts = new_table(arena, sizeof(bf_layout_use));
    GArray *buffers = new_table(arena, sizeof(bf_buffer));
    FOR_EACH (bf_check, check, code->checks)
        append(describer.checks, check);
    FOR_EACH (LayoutUse, use, code->layouts)
        append(layouts,
               &(bf_layout_use){(int)graph_port_position(describer.graph, use->port), use->transposed,
                                use->products, use->cached && !has_cached_rounded_copy(code, use),
                                use->field->offset, use->sum_bytes, use->rounded});
    GArray *patterns = new_table(arena, sizeof(bf_pattern_use));
    FOR_EACH (PatternUse, use, code->patterns)
        append(patterns, &(bf_pattern_use){(int)graph_port_position(describer.graph, use->port),
                                           use->transposed, use->field->offset});
    const GArray *creation = describe_parameters(&describer, true);
    const GArray *call = describe_parameters(&describer, false);
    FOR_EACH (Buffer, buffer, schedule->buffers)
        if (buffer->count)
            append(buffers, &(bf_buffer){buffer->type, formula(&describer, buffer->count), buffer->is_mail,
                                         offset_of(&describer, buffer)});
    GArray *near = new_table(arena, sizeof(bf_near_use));
    FOR_EACH (Buffer, buffer, schedule->near)
        if (g_hash_table_contains(code->near_fields, buffer))
            append(near, &(bf_near_use){buffer->type, formula(&describer, buffer->shape.capacity[0]),
                                        buffer->is_constant,
                                        ((IrField *)g_hash_table_lookup(code->near_fields, buffer))->offset});
    const GArray *requirements = describe_requirements(&describer);
    const GArray *kernels = describe_kernels(&describer);
    const GArray *sweeps = describe_sweeps(&describer);
    const GArray *externs = describe_externs(&describer);
    GArray *turn_arrays = new_table(arena, sizeof(bf_turn_array));
    const GArray *spreads = describe_spreads(&describer, turn_arrays);

    bf_program *program =
        ARENA_NEW(arena, bf_program, .abi_version = BF_ABI_VERSION, .name = symbol,
                  .argument_bytes = code->arguments.bytes, .frame_bytes = code->frame.bytes);
    describe_ranks(&describer, program);
    SET_TABLE(program->formulas, describer.formulas);
    SET_TABLE(program->creation, creation);
    SET_TABLE(program->call, call);
    SET_TABLE(program->layouts, layouts);
    SET_TABLE(program->buffers, buffers);
    SET_TABLE(program->near, near);
    SET_TABLE(program->checks, describer.checks);
    SET_TABLE(program->requirements, requirements);
    SET_TABLE(program->kernels, kernels);
    SET_TABLE(program->prepare, schedule->prepare_steps);
    SET_TABLE(program->steps, schedule->run_steps);
    SET_TABLE(program->spreads, spreads);
    SET_TABLE(program->turn_arrays, turn_arrays);
    SET_TABLE(program->patterns, patterns);
    SET_TABLE(program->externs, externs);
    SET_TABLE(program->sweeps, sweeps);
    return program;
}
