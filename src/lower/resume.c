/* Lets a kernel stop at each extern product or exchange, and go on from there in its next launch. It keeps
   the script's control flow: a launch that resumes passes over statements until it has come to its stop. The
   variables that are still needed wait in the frame. */
#include "lower/lowering.h"

/* The statements from `first` to `last`, counted in program order, with those inside them. */
typedef struct Stretch {
    int first, last;
    int last_stage; /* of the stops in it, or 0 */
} Stretch;

typedef struct Life {
    IrVariable *variable;
    int declared, last_use;
    const Stretch *loop; /* the last that uses the variable without declaring it, or NULL */
} Life;

typedef struct Resumer {
    Lowering *lowering;
    Arena *arena;
    GHashTable *stretches;   /* by IrStmt */
    GHashTable *lives;       /* by the IrStmt that declares it */
    GHashTable *current;     /* the Life of each IrVariable, during the survey */
    GHashTable *name_counts; /* of declarations */
    GPtrArray *all_lives;
    GPtrArray *open_loops; /* Stretch */
    int position, stage;
    IrExpr *resume_at; /* the stage that the launch has yet to come to, or 0 */
} Resumer;

void lower_extern(Lowering *lowering, GPtrArray *block, const Task *task) {
    comment_on(lowering, block, task_extern(task)->location);
    if (task->stage != NO_STAGE)
        g_hash_table_insert(lowering->stops, list_last(block), GINT_TO_POINTER(task->stage));
}

static int stage_of_stop(const Resumer *resumer, const IrStmt *statement) {
    return GPOINTER_TO_INT(g_hash_table_lookup(resumer->lowering->stops, statement));
}

static const Stretch *stretch_of(const Resumer *resumer, const IrStmt *statement) {
    return g_hash_table_lookup(resumer->stretches, statement);
}

static bool is_needed_after(const Life *life, int position) {
    return life->last_use > position || (life->loop && life->loop->last >= position);
}

static int count_of_name(const Resumer *resumer, const char *name) {
    return GPOINTER_TO_INT(g_hash_table_lookup(resumer->name_counts, name));
}

/* The survey */

static void note_name(const Resumer *resumer, const IrVariable *declared) {
    if (declared)
        g_hash_table_insert(resumer->name_counts, (char *)declared->name,
                            GINT_TO_POINTER(count_of_name(resumer, declared->name) + 1));
}

static void note_uses(const Resumer *resumer, const IrExpr *expr) {
    if (!expr)
        return;
    for (int i = 0; i < expr->count; i++)
        note_uses(resumer, expr->operands[i]);
    note_name(resumer, expr->kind == IR_FUNCTION ? expr->variable : NULL);
    note_name(resumer, expr->second);
    Life *life = expr->kind == IR_VARIABLE ? g_hash_table_lookup(resumer->current, expr->variable) : NULL;
    if (!life)
        return;
    life->last_use = resumer->position;
    FOR_EACH_REVERSED (Stretch, loop, resumer->open_loops)
        if (loop->first > life->declared)
            life->loop = loop;
}

static void survey_block(Resumer *resumer, const GPtrArray *block);

static void survey_statement(Resumer *resumer, IrStmt *statement) {
    const int stage_before = resumer->stage;
    Stretch *stretch = ARENA_NEW(resumer->arena, Stretch, .first = ++resumer->position);
    g_hash_table_insert(resumer->stretches, statement, stretch);
    resumer->stage = MAX(resumer->stage, stage_of_stop(resumer, statement));
    const IrExpr *parts[] = {statement->target, statement->value, statement->limit, statement->step};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        note_uses(resumer, parts[i]);
    note_name(resumer, statement->variable);
    if (statement->kind == IR_DECLARE) {
        Life *life = ARENA_NEW(resumer->arena, Life, statement->variable, .declared = resumer->position);
        g_hash_table_insert(resumer->lives, statement, life);
        g_hash_table_insert(resumer->current, statement->variable, life);
        g_ptr_array_add(resumer->all_lives, life);
    }
    if (statement->kind == IR_LOOP)
        g_ptr_array_add(resumer->open_loops, stretch);
    survey_block(resumer, statement->body);
    survey_block(resumer, statement->otherwise);
    g_ptr_array_remove(resumer->open_loops, stretch);
    stretch->last = resumer->position;
    stretch->last_stage = resumer->stage > stage_before ? resumer->stage : 0;
}

static void survey_block(Resumer *resumer, const GPtrArray *block) {
    if (block)
        FOR_EACH (IrStmt, statement, block)
            survey_statement(resumer, statement);
}

/* The prologue gives these the same value in every launch. All of a rank's have the call's arguments. */
static void forget_constants(const Resumer *resumer) {
    const Lowering *lowering = resumer->lowering;
    g_hash_table_remove(resumer->current, lowering->team);
    FOR_EACH (Shared, shared, lowering->shared)
        if (!shared->source || ((shared->is_constant_of_plan || lowering->schedule->graph->ranks) &&
                                !shared->variable->is_assigned))
            g_hash_table_remove(resumer->current, shared->variable);
}

/* The new body */

static IrExpr *resume_is(const Resumer *resumer, Op op, int stage) {
    return IR_OPERATION(resumer->arena, op, ir_value_type(BF_BOOL), resumer->resume_at,
                        ir_int32(resumer->arena, stage));
}

/* Unlike any other variable, it differs from thread to thread. */
static bool is_accumulator(const IrVariable *variable) {
    return variable->type.kind == IR_RECORD_OF_TYPE;
}

static void keep_accumulator(Lowering *lowering, GPtrArray *stopping, GPtrArray *resuming,
                             IrExpr *accumulator, int slot) {
    Arena *arena = lowering->arena;
    IrExpr *peers = peers_value(lowering), *at = ir_int32(arena, slot);
    ir_evaluate(arena, stopping, IR_HELPER(arena, "bf_put_aside", (IrType){0}, peers, at, accumulator));
    ir_evaluate(arena, resuming, IR_HELPER(arena, "bf_take_up", (IrType){0}, peers, at, accumulator));
    lowering->code->aside_count = MAX(lowering->code->aside_count, slot + 1);
}

static IrExpr *place_in_frame(Lowering *lowering, const IrVariable *variable) {
    FOR_EACH (IrField, field, lowering->code->frame.fields)
        if (field->name == variable->name)
            return frame_value(lowering, field);
    return frame_value(
        lowering, structure_add(lowering->arena, &lowering->code->frame, variable->name, variable->type));
}

static void add_stop(Resumer *resumer, GPtrArray *stopping, GPtrArray *block, IrStmt *stop) {
    Lowering *lowering = resumer->lowering;
    Arena *arena = resumer->arena;
    const int stage = stage_of_stop(resumer, stop);
    const int position = stretch_of(resumer, stop)->first;
    g_ptr_array_add(stopping, stop);
    GPtrArray *saving = ir_if(arena, stopping, leader_test(lowering));
    GPtrArray *resuming = ir_if(arena, block, resume_is(resumer, OP_EQUAL, stage));
    int accumulators = 0;
    FOR_EACH (Life, life, resumer->all_lives) {
        IrVariable *variable = life->variable;
        if (life->declared > position || !is_needed_after(life, position))
            continue;
        if (is_accumulator(variable)) {
            keep_accumulator(lowering, stopping, resuming, ir_use(arena, variable), accumulators++);
            continue;
        }
        ir_assign(arena, saving, place_in_frame(lowering, variable), ir_use(arena, variable));
        ir_assign(arena, resuming, ir_use(arena, variable), place_in_frame(lowering, variable));
    }
    ir_assign(arena, saving, frame_value(lowering, lowering->stage), ir_int32(arena, stage));
    ir_add(arena, stopping, (IrStmt){.kind = IR_RETURN});
    /* No thread may still be reading the frame when the leader changes it. */
    ir_evaluate(arena, resuming, IR_HELPER(arena, "bf_barrier", (IrType){0}, team_value(lowering)));
    stage_set(lowering, resuming, 0);
    ir_assign(arena, resuming, resumer->resume_at, ir_int32(arena, 0));
}

/* A sweep that had finished with the name may now be in the variable's scope. */
static void make_name_unique(const Resumer *resumer, IrVariable *variable) {
    const char *wish = variable->name;
    if (count_of_name(resumer, wish) > 1)
        while (count_of_name(resumer, variable->name) > 0)
            variable->name = names_take(resumer->lowering->names, wish);
}

/* Returns the block for the statements that a resuming launch passes over. What is needed after them is
   declared in front of it. */
static GPtrArray *add_skipped(const Resumer *resumer, GPtrArray *block, const GPtrArray *statements,
                              int end) {
    Arena *arena = resumer->arena;
    GPtrArray *skipped = arena_list(arena);
    FOR_EACH (IrStmt, statement, statements) {
        const Life *life = g_hash_table_lookup(resumer->lives, statement);
        if (!life || !is_needed_after(life, end)) {
            g_ptr_array_add(skipped, statement);
            continue;
        }
        make_name_unique(resumer, life->variable);
        IrExpr *variable =
            ir_declare(arena, block, life->variable,
                       is_accumulator(life->variable) ? NULL : ir_constant(arena, life->variable->type, 0));
        life->variable->is_assigned = true;
        if (statement->value)
            ir_add(arena, skipped,
                   (IrStmt){.kind = IR_ASSIGN,
                            .target = variable,
                            .value = statement->value,
                            .location = statement->location});
    }
    return skipped;
}

static int last_stage_in(const Resumer *resumer, const GPtrArray *block) {
    int last = 0;
    FOR_EACH (IrStmt, statement, block)
        last = MAX(last, stretch_of(resumer, statement)->last_stage);
    return last;
}

static GPtrArray *rewrite_block(Resumer *resumer, const GPtrArray *statements);

/* A launch that resumes takes the arm that holds its stop. */
static void rewrite_control(Resumer *resumer, IrStmt *control) {
    if (control->kind == IR_IF) {
        control->value = IR_OPERATION(
            resumer->arena, OP_WHERE, ir_value_type(BF_BOOL), resume_is(resumer, OP_EQUAL, 0), control->value,
            resume_is(resumer, OP_LESS_EQUAL, last_stage_in(resumer, control->body)));
    }
    control->body = rewrite_block(resumer, control->body);
    if (control->otherwise)
        control->otherwise = rewrite_block(resumer, control->otherwise);
}

static bool has_code(const GPtrArray *statements) {
    FOR_EACH (IrStmt, statement, statements)
        if (statement->kind != IR_COMMENT)
            return true;
    return false;
}

static GPtrArray *rewrite_block(Resumer *resumer, const GPtrArray *statements) {
    Arena *arena = resumer->arena;
    const int last_stage = last_stage_in(resumer, statements);
    GPtrArray *block = arena_list(arena);
    GPtrArray *plain = arena_list(arena); /* since the last statement with a stop */
    FOR_EACH (IrStmt, statement, statements) {
        const Stretch *stretch = stretch_of(resumer, statement);
        if (!stretch->last_stage) {
            g_ptr_array_add(plain, statement);
            continue;
        }
        const bool is_stop = stage_of_stop(resumer, statement) != 0;
        IrStmt *heading = list_last(plain);
        heading = heading && heading->kind == IR_COMMENT && !is_stop
                      ? g_ptr_array_steal_index(plain, plain->len - 1)
                      : NULL;
        GPtrArray *skipped = add_skipped(resumer, block, plain, stretch->first - 1);
        plain = arena_list(arena);
        if (is_stop || has_code(skipped))
            ir_add(arena, block, (IrStmt){.kind = IR_IF, .value = resume_is(resumer, OP_EQUAL, 0)})->body =
                skipped;
        if (is_stop) {
            add_stop(resumer, skipped, block, statement);
            continue;
        }
        if (heading)
            g_ptr_array_add(block, heading);
        g_ptr_array_add(stretch->last_stage < last_stage
                            ? ir_if(arena, block, resume_is(resumer, OP_LESS_EQUAL, stretch->last_stage))
                            : block,
                        statement);
        rewrite_control(resumer, statement);
    }
    g_ptr_array_extend(block, plain, NULL, NULL);
    return block;
}

GPtrArray *make_resumable(Lowering *lowering, const GPtrArray *prologue, const GPtrArray *body) {
    Arena *arena = lowering->arena;
    Resumer resumer = {lowering,
                       arena,
                       arena_table(arena, NULL, NULL),
                       arena_table(arena, NULL, NULL),
                       arena_table(arena, NULL, NULL),
                       .name_counts = arena_table(arena, g_str_hash, g_str_equal),
                       .all_lives = arena_list(arena),
                       .open_loops = arena_list(arena)};
    GPtrArray *whole = arena_list(arena);
    GPtrArray *rest = arena_list(arena);
    FOR_EACH (IrStmt, statement, prologue)
        g_ptr_array_add(statement->kind == IR_DECLARE ? whole : rest, statement);
    g_ptr_array_extend(rest, (GPtrArray *)body, NULL, NULL);
    survey_block(&resumer, whole);
    forget_constants(&resumer);
    survey_block(&resumer, rest);

    IrExpr *launch = argument_value(lowering, lowering->code->arguments.fields->pdata[0]);
    IrExpr *stage = frame_value(lowering, lowering->stage);
    resumer.resume_at =
        ir_declare(arena, whole, variable_new(lowering, "resume_at", stage->type),
                   IR_OPERATION(arena, OP_WHERE, stage->type, ir_member(arena, launch, "resumes", IR_INT32),
                                stage, ir_int32(arena, 0)));
    g_ptr_array_extend(whole, rewrite_block(&resumer, rest), NULL, NULL);
    return whole;
}
