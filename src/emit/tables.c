/* Spells a bf_program as constants. */
#include "emit/emit.h"

#include <inttypes.h>

typedef void RowPrinter(GString *out, const void *row);

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static const char *type_constant(bf_type type) {
    static const char *const names[] = {"BF_F64",  "BF_F32", "BF_INT", "BF_BOOL",
                                        "BF_ENUM", "BF_C64", "BF_C32"};
    return names[type];
}

static void print_formula(GString *out, const void *row) {
    static const char *const ops[] = {
        "CONSTANT", "ARGUMENT", "MULTIPROCESSORS", "ADD", "SUB", "MUL", "DIV", "MOD", "MIN", "MAX"};
    const bf_formula *formula = row;
    g_string_append_printf(out, "BF_FORMULA_%s, ", ops[formula->op]);
    if (formula->left == INT64_MIN)
        g_string_append(out, "INT64_MIN, 0");
    else
        g_string_append_printf(out, "%" PRId64 ", %" PRId64, formula->left, formula->right);
}

static void print_parameter(GString *out, const void *row) {
    static const char *const kinds[] = {"SIZE",   "SCALAR", "VECTOR", "STRIDED", "PACKED",
                                        "MATRIX", "SPARSE", "EXTERN", "RANKS",   "SHARE"};
    const bf_parameter *parameter = row;
    g_string_append_printf(out, "\"%s\", BF_PARAMETER_%s, %s, %s, %s, %d, %d, %d", parameter->name,
                           kinds[parameter->kind], type_constant(parameter->type), truth(parameter->read),
                           truth(parameter->written), parameter->rows, parameter->cols, parameter->offset);
}

static void print_layout(GString *out, const void *row) {
    const bf_layout_use *use = row;
    g_string_append_printf(out, "%d, %s, %d, %s, %d, %d, %s", use->parameter, truth(use->transposed),
                           use->products, truth(use->cached), use->offset, use->sum_bytes,
                           truth(use->rounded));
}

static void print_pattern(GString *out, const void *row) {
    const bf_pattern_use *use = row;
    g_string_append_printf(out, "%d, %s, %d", use->parameter, truth(use->transposed), use->offset);
}

static void print_near(GString *out, const void *row) {
    const bf_near_use *use = row;
    g_string_append_printf(out, "%s, %d, %s, %d", type_constant(use->type), use->rows,
                           truth(use->is_constant), use->offset);
}

static void print_spread(GString *out, const void *row) {
    const bf_spread *loop = row;
    g_string_append_printf(out, "%d, %d, %d, %s, %d", loop->groups, loop->first_array, loop->array_count,
                           truth(loop->has_matrices), loop->offset);
}

static void print_turn_array(GString *out, const void *row) {
    const bf_turn_array *array = row;
    g_string_append_printf(out, "%s, %d, %d", type_constant(array->type), array->count, array->offset);
}

static void print_buffer(GString *out, const void *row) {
    const bf_buffer *buffer = row;
    g_string_append_printf(out, "%s, %d, %s, %d", type_constant(buffer->type), buffer->count,
                           truth(buffer->cleared), buffer->offset);
}

static void print_check(GString *out, const void *row) {
    static const char *const statuses[] = {[BF_INVALID_ARGUMENT] = "BF_INVALID_ARGUMENT, ",
                                           [BF_ASSERTION_FAILED] = "BF_ASSERTION_FAILED, ",
                                           [BF_OUT_OF_RANGE] = "BF_OUT_OF_RANGE, ",
                                           [BF_LOOP_LIMIT] = "BF_LOOP_LIMIT, "};
    const bf_check *check = row;
    g_string_append(out, statuses[check->status]);
    print_string(out, check->text);
    for (int i = 0; i < 2; i++) {
        g_string_append(out, i ? ", " : ", {");
        print_string(out, check->labels[i]);
    }
    g_string_append_c(out, '}');
}

static void print_requirement(GString *out, const void *row) {
    const bf_requirement *requirement = row;
    g_string_append_printf(out, "%s, %d, %d, %d",
                           requirement->relation == BF_EQUAL ? "BF_EQUAL" : "BF_AT_MOST", requirement->left,
                           requirement->right, requirement->check);
}

static void print_kernel_at(GString *out, const bf_kernel *kernel, const char *function) {
    g_string_append_printf(out, "\"%s\", (const void *)%s, %d, %s, %s, %d, %d, %d, %d, %s", kernel->name,
                           function, kernel->most_threads, truth(kernel->cooperative),
                           truth(kernel->sweeps_matrices), kernel->shared_bytes,
                           kernel->shared_bytes_a_thread, kernel->useful_threads, kernel->rounds,
                           truth(kernel->can_share_slices));
}

static void print_kernel(GString *out, const void *row) {
    print_kernel_at(out, row, ((const bf_kernel *)row)->name);
}

static void print_kernel_to_load(GString *out, const void *row) {
    print_kernel_at(out, row, "NULL");
}

static void print_sweep(GString *out, const void *row) {
    const bf_sweep_use *use = row;
    const bf_sweep_kind *kind = &use->kind;
    g_string_append_printf(out, "{%d, {%d, %d}, {%d, %d}, %s}, %d, ", kind->along, kind->tile[0],
                           kind->tile[1], kind->again_tile[0], kind->again_tile[1], truth(kind->is_banded),
                           use->kernel);
    for (int i = 0; i < BF_SWEEP_SIZES; i++)
        g_string_append_printf(out, "%s%d", i ? ", " : "{", use->sizes[i]);
    g_string_append_printf(out, "}, %d, %d, %d", use->counted_by, use->counted_axis, use->offset);
}

static void print_step(GString *out, const void *row) {
    static const char *const kinds[] = {"LAUNCH", "LOOP", "IF", "EXTERN", "START", "FINISH"};
    const bf_step *step = row;
    g_string_append_printf(out, "BF_STEP_%s, %d, %d, %d", kinds[step->kind], step->operand, step->length,
                           step->span);
}

static void print_extern(GString *out, const void *row) {
    const bf_extern_call *call = row;
    g_string_append_printf(out, "%d, %s, %d, %d, ", call->parameter, truth(call->adjoint), call->x_offset,
                           call->y_offset);
    print_string(out, call->place);
}

static void print_halo(GString *out, const void *row) {
    const bf_halo_use *use = row;
    g_string_append_printf(out, "%d, %d, %s, %s, %s, %s, %d", use->parameter, use->reach,
                           truth(use->transposed), truth(use->is_cyclic), truth(use->runs_ahead),
                           type_constant(use->type), use->offset);
}

static void print_exchange(GString *out, const void *row) {
    const bf_exchange *exchange = row;
    g_string_append_printf(out, "%d, %d, %d, %s", exchange->record_bytes, exchange->first_halo,
                           exchange->halo_count, truth(exchange->overlaps));
}

static void print_common(GString *out, const void *row) {
    g_string_append_printf(out, "%d", ((const bf_common *)row)->parameter);
}

static void print_tree(GString *out, const void *row) {
    const bf_tree *tree = row;
    print_string(out, tree->card);
    g_string_append_printf(out, ", %d, %d", tree->multiprocessors, tree->root);
}

static void print_decision(GString *out, const void *row) {
    static const char *const features[BF_FEATURE_COUNT] = {
        "NONE",        "ELEMENTS",   "VALUE",     "NONZEROS",     "ROW_LENGTH",
        "LONGEST_ROW", "ROW_SPREAD", "BANDWIDTH", "ON_DIAGONALS", "RUN"};
    const bf_decision *decision = row;
    /* An integer that a double cannot hold exactly would not compile between braces. */
    char bound[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(bound, sizeof bound, fabs(decision->bound) < 0x1p53 ? "%.17g" : "%.17e", decision->bound);
    g_string_append_printf(out, "BF_FEATURE_%s, %d, %s, %d, %d, %d, ", features[decision->feature],
                           decision->parameter, bound, decision->at_most, decision->above, decision->build);
    for (int i = 0; i < BF_SETTING_COUNT; i++)
        g_string_append_printf(out, "%s%d", i ? ", " : "{", decision->settings[i]);
    g_string_append(out, "}, ");
    print_string(out, decision->words);
}

static void print_link(GString *out, const Export *to) {
    if (to)
        g_string_append_printf(out, "&%s_program,\n", to->symbol);
    else
        g_string_append(out, "NULL,\n");
}

typedef struct Table {
    const char *name, *row_type;
    RowPrinter *print_row;
    int count;
    const char *rows;
    size_t row_bytes;
} Table;

#define TABLE(field, type, printer)                                                                          \
    { #field, #type, printer, program->field.count, (const char *)program->field.at, sizeof(type) }

void tables_print(GString *out, const Export *build, bool is_c) {
    const bf_program *program = build->program;
    const char *prefix = build->symbol;
    static const char *const teams[] = {"STREAMING", "RESIDENT", "BLOCK", "CLUSTER", "GRID"};
    const Table tables[] = {
        TABLE(formulas, bf_formula, print_formula),
        TABLE(creation, bf_parameter, print_parameter),
        TABLE(call, bf_parameter, print_parameter),
        TABLE(layouts, bf_layout_use, print_layout),
        TABLE(buffers, bf_buffer, print_buffer),
        TABLE(near, bf_near_use, print_near),
        TABLE(checks, bf_check, print_check),
        TABLE(requirements, bf_requirement, print_requirement),
        TABLE(kernels, bf_kernel, is_c ? print_kernel_to_load : print_kernel),
        TABLE(prepare, bf_step, print_step),
        TABLE(steps, bf_step, print_step),
        TABLE(externs, bf_extern_call, print_extern),
        TABLE(spreads, bf_spread, print_spread),
        TABLE(turn_arrays, bf_turn_array, print_turn_array),
        TABLE(patterns, bf_pattern_use, print_pattern),
        TABLE(sweeps, bf_sweep_use, print_sweep),
        TABLE(halos, bf_halo_use, print_halo),
        TABLE(exchanges, bf_exchange, print_exchange),
        TABLE(common, bf_common, print_common),
        TABLE(trees, bf_tree, print_tree),
        TABLE(decisions, bf_decision, print_decision),
    };
    g_string_append_c(out, '\n');
    for (const Table *table = tables; table < tables + G_N_ELEMENTS(tables); table++) {
        if (table->count == 0)
            continue;
        g_string_append_printf(out, "static %s%s %s_%s[] = {\n",
                               table->print_row == print_kernel_to_load ? "" : "const ", table->row_type,
                               prefix, table->name);
        for (int i = 0; i < table->count; i++) {
            g_string_append(out, "    {");
            table->print_row(out, table->rows + i * table->row_bytes);
            g_string_append(out, "},\n");
        }
        g_string_append(out, "};\n");
    }
    g_string_append_printf(out, "%sconst bf_program %s_program = {\n    %d, \"%s\", %d, %d, BF_TEAM_%s, ",
                           is_c ? "" : "extern \"C\" ", prefix, program->abi_version, program->name,
                           program->argument_bytes, program->frame_bytes, teams[program->team]);
    print_link(out, build->resident);
    for (const Table *table = tables; table < tables + G_N_ELEMENTS(tables); table++)
        if (table->count)
            g_string_append_printf(out, "    {%d, %s_%s},\n", table->count, prefix, table->name);
        else
            g_string_append(out, "    {0, NULL},\n");
    g_string_append(out, "    ");
    print_link(out, build->tuned);
    g_string_append(out, "};\n");
}
