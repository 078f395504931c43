/* The blocks of a random export: declarations, branches, loops, jumps and defs. */
#include "script.h"

#include "generator.h"

enum { DEEPEST_BLOCK = 3, DEEPEST_LOOP = 2 };

typedef struct Def {
    const char *name;
    GPtrArray *parameters; /* Variable */
    Type result;           /* without an element if there is none */
} Def;

typedef struct Writer {
    Generator *generator;
    GPtrArray *defs;    /* in scope */
    const Def *def;     /* the one being written, or NULL in the export */
    int depth, loops;   /* of the blocks, and of the loops, around this point */
    bool can_break;     /* a loop of this very def is around it */
    bool export_leaves; /* the export has an early return, so no `out` can be added */
    int budget;         /* of statements */
} Writer;

G_GNUC_PRINTF(2, 3) static void write_line(Writer *writer, const char *format, ...) {
    GString *text = writer->generator->text;
    g_string_append_printf(text, "%*s", 4 * (writer->depth + 1), "");
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    g_string_append_c(text, '\n');
}

static const char *condition_random(Writer *writer) {
    return expression_random(writer->generator, type_named('B', NULL, NULL));
}

static Variable *declare(Generator *generator, const char *name, Type type, int writer) {
    Variable *variable = ARENA_NEW(generator->arena, Variable, name, type, "", writer, NULL, NULL);
    g_ptr_array_add(generator->locals, variable);
    return variable;
}

static Extent *add_extent(Generator *generator, Extent prototype) {
    Extent *extent = arena_copy(generator->arena, &prototype, sizeof prototype);
    g_ptr_array_add(generator->extents, extent);
    return extent;
}

/* Adds the range, and the one that visits the same elements last first. */
static void add_slices(Generator *generator, Extent *part, Extent *whole, const char *range, int step) {
    Arena *arena = generator->arena;
    const char *forwards = step == 1 ? range : arena_printf(arena, "%s by %d", range, step);
    g_ptr_array_add(generator->slices, ARENA_NEW(arena, Slice, part, whole, forwards));
    g_ptr_array_add(generator->slices, ARENA_NEW(arena, Slice, part, whole, forwards));
    g_ptr_array_add(generator->slices,
                    ARENA_NEW(arena, Slice, part, whole, arena_printf(arena, "%s by -%d", range, step)));
}

/* Scopes */

enum { SCOPED_LISTS = 5 };

typedef struct Scope {
    GPtrArray *lists[SCOPED_LISTS];
    guint lengths[SCOPED_LISTS];
} Scope;

static Scope scope_open(Writer *writer) {
    const Generator *generator = writer->generator;
    Scope scope = {.lists = {generator->locals, generator->extents, generator->slices, generator->indices,
                             writer->defs}};
    for (int i = 0; i < SCOPED_LISTS; i++)
        scope.lengths[i] = scope.lists[i]->len;
    writer->depth++;
    return scope;
}

static void scope_close(Writer *writer, const Scope *scope) {
    for (int i = 0; i < SCOPED_LISTS; i++)
        g_ptr_array_set_size(scope->lists[i], (int)scope->lengths[i]);
    writer->depth--;
}

/* Statements. Each returns false, having written nothing, where it does not apply. */

static void write_statements(Writer *writer, int most);

static bool write_declaration(Writer *writer) {
    Generator *generator = writer->generator;
    const Type type = type_random(generator);
    const char *value = expression_random(generator, type);
    const Variable *local = declare(generator, generator_name(generator, "v"), type, generator->def_depth);
    write_line(writer, "%s = %s", local->name, value);
    return true;
}

static bool write_assignment(Writer *writer) {
    Generator *generator = writer->generator;
    const Type type = type_random(generator);
    Variable *subject = variable_to_write(generator, generator_percent(generator, 25) ? &type : NULL,
                                          arena_list(generator->arena));
    const char *statement = subject ? statement_random(generator, subject) : NULL;
    if (statement)
        write_line(writer, "%s", statement);
    return statement != NULL;
}

/* Variables that trade places, as the old and the new iterate of a solver do. */
static bool write_rotation(Writer *writer) {
    Generator *generator = writer->generator;
    GPtrArray *ring = arena_list(generator->arena);
    Variable *first = variable_to_write(generator, NULL, ring);
    for (Variable *next = first; next && ring->len < 3;
         next = variable_to_write(generator, &first->type, ring))
        g_ptr_array_add(ring, next);
    if (ring->len < 2)
        return false;
    const char *saved = generator_name(generator, "v");
    const char *receiver = saved;
    FOR_EACH (Variable, variable, ring) {
        write_line(writer, "%s = %s", receiver, variable->name);
        receiver = variable->name;
    }
    write_line(writer, "%s = %s", receiver,
               generator_percent(generator, 50) ? saved : expression_random(generator, first->type));
    declare(generator, saved, first->type, generator->def_depth);
    return true;
}

static void write_return(Writer *writer) {
    const Def *def = writer->def;
    writer->export_leaves |= !def;
    if (def && def->result.element)
        write_line(writer, "return %s", expression_random(writer->generator, def->result));
    else
        write_line(writer, "return");
}

static void write_arm(Writer *writer, bool may_jump) {
    Generator *generator = writer->generator;
    const Scope scope = scope_open(writer);
    write_statements(writer, 2);
    if (may_jump && writer->can_break && generator_percent(generator, 40))
        write_line(writer, "%s", generator_percent(generator, 50) ? "break" : "continue");
    else if (may_jump && generator_percent(generator, writer->def ? 50 : 8))
        write_return(writer);
    scope_close(writer, &scope);
}

static bool write_branch(Writer *writer) {
    Generator *generator = writer->generator;
    const bool first_may_jump = generator_percent(generator, 75);
    write_line(writer, "if %s {", condition_random(writer));
    write_arm(writer, first_may_jump);
    if (generator_percent(generator, 15)) {
        write_line(writer, "} else if %s {", condition_random(writer));
        write_arm(writer, first_may_jump);
    }
    if (generator_percent(generator, 40)) {
        write_line(writer, "} else {");
        write_arm(writer, !first_may_jump);
    }
    write_line(writer, "}");
    return true;
}

/* Makes it safe to take elements. */
static bool write_size_test(Writer *writer) {
    Extent *extent = writer->generator->extents->pdata[generator_below(writer->generator, 2)];
    if (extent->positive)
        return false;
    write_line(writer, "if %s > 0 {", extent->text);
    const Scope scope = scope_open(writer);
    extent->positive = true;
    write_statements(writer, 4);
    extent->positive = false;
    scope_close(writer, &scope);
    write_line(writer, "}");
    return true;
}

static void write_loop_body(Writer *writer, const Scope *scope) {
    const bool could_break = writer->can_break;
    writer->can_break = true;
    writer->loops++;
    write_statements(writer, writer->generator->is_plain ? 10 : 5);
    writer->loops--;
    writer->can_break = could_break;
    scope_close(writer, scope);
    write_line(writer, "}");
}

static bool write_while(Writer *writer) {
    Generator *generator = writer->generator;
    if (writer->loops == DEEPEST_LOOP)
        return false;
    const char *turns = generator_name(generator, "turns");
    const int most = 1 + generator_below(generator, 4);
    write_line(writer, "%s = 0", turns);
    declare(generator, turns, type_named('I', NULL, NULL), NO_WRITER);
    if (generator_percent(generator, 50))
        write_line(writer, "while %s < %d {", turns, most);
    else
        write_line(writer, "while %s < %d and (%s or %s == 0) {", turns, most, condition_random(writer),
                   turns);
    const Scope scope = scope_open(writer);
    write_line(writer, "%s += 1", turns);
    write_loop_body(writer, &scope);
    return true;
}

/* Its index picks elements, and gives slices whose length changes from turn to turn. */
static bool write_for(Writer *writer) {
    static const char *const steps[] = {"", "", "", " by -1", " by 2"};
    Generator *generator = writer->generator;
    Arena *arena = generator->arena;
    if (writer->loops == DEEPEST_LOOP)
        return false;
    Extent *whole = generator_pick(generator, generator->extents);
    const char *index = generator_name(generator, "j");
    write_line(writer, "%s %s in 0:min(%s, 3)%s {", generator_percent(generator, 30) ? "forall" : "for",
               index, whole->text, steps[generator_below(generator, G_N_ELEMENTS(steps))]);
    const Scope scope = scope_open(writer);
    declare(generator, index, type_named('I', NULL, NULL), NO_WRITER);
    g_ptr_array_add(generator->indices, ARENA_NEW(arena, Index, index, whole));
    Extent *head = add_extent(generator, (Extent){.text = index, .varies = true});
    Extent *tail = add_extent(generator, (Extent){arena_printf(arena, "(%s - %s)", whole->text, index),
                                                  whole->is_long, true, true});
    add_slices(generator, head, whole, arena_printf(arena, "0:%s", index), 1);
    add_slices(generator, head, whole, arena_printf(arena, "1:%s + 1", index), 1);
    add_slices(generator, tail, whole, arena_printf(arena, "%s:", index), 1);
    add_slices(generator, tail, whole, arena_printf(arena, ":%s", tail->text), 1);
    write_loop_body(writer, &scope);
    return true;
}

static const char *write_local(Writer *writer, Type type, const char *value) {
    Generator *generator = writer->generator;
    const char *name = generator_name(generator, "v");
    write_line(writer, "%s = %s", declare(generator, name, type, generator->def_depth)->name, value);
    return name;
}

/* Its turns write only their own locals, and their own part of a few arrays. */
static bool write_forall(Writer *writer) {
    Generator *generator = writer->generator;
    Arena *arena = generator->arena;
    if (writer->loops == DEEPEST_LOOP || generator->is_in_forall)
        return false;
    Extent *whole = generator_pick(generator, generator->extents);
    const char *index = generator_name(generator, "j");
    GPtrArray *shared = arena_list(arena);
    for (int left = 2; left > 0; left--) {
        const Type part = type_random(generator);
        const bool has_column = part.rank > 0 && !(part.extent[0]->is_long && whole->is_long);
        const Type type =
            type_named(part.element->letter, has_column ? part.extent[0] : whole, has_column ? whole : NULL);
        write_local(writer, type, expression_random(generator, type));
        g_ptr_array_add(shared, g_ptr_array_steal_index(generator->locals, generator->locals->len - 1));
    }
    write_line(writer, "forall %s in 0:min(%s, 20) {", index, whole->text);
    Writer inside = *writer;
    inside.can_break = false;
    inside.loops++;
    const Scope scope = scope_open(&inside);
    generator->is_in_forall = true;
    generator->def_depth++;
    declare(generator, index, type_named('I', NULL, NULL), NO_WRITER);
    g_ptr_array_add(generator->indices, ARENA_NEW(arena, Index, index, whole));
    GPtrArray *updates = arena_list(arena);
    FOR_EACH (Variable, array, shared) {
        const Type type = type_named(array->type.element->letter,
                                     array->type.rank == 2 ? array->type.extent[0] : NULL, NULL);
        const char *part = arena_printf(arena, "%s[%s%s]", array->name, type.rank ? ":, " : "", index);
        g_ptr_array_add(updates, arena_printf(arena, "%s = %s", part, write_local(&inside, type, part)));
    }
    write_statements(&inside, 8);
    FOR_EACH (char, update, updates) {
        const Variable *own = generator->locals->pdata[scope.lengths[0] + 1 + update_at];
        write_line(&inside, "%s = %s", own->name, expression_random(generator, own->type));
        write_line(&inside, "%s", update);
    }
    generator->def_depth--;
    generator->is_in_forall = false;
    scope_close(&inside, &scope);
    g_ptr_array_extend(generator->locals, shared, NULL, NULL);
    writer->budget = inside.budget;
    writer->export_leaves = inside.export_leaves;
    write_line(writer, "}");
    return true;
}

/* Below 1 in size, and free of cancellation. */
static const char *write_step_length(Writer *writer, const char *u, const char *v, Extent *extent) {
    Arena *arena = writer->generator->arena;
    return write_local(writer, type_named('R', NULL, NULL),
                       arena_printf(arena, "1/(1.5 + abs(dot(%s, %s))/(%s + 1))", u, v, extent->text));
}

static void write_aside(Writer *writer) {
    if (generator_percent(writer->generator, 25))
        write_statements(writer, 2);
}

/* The turn of a Krylov method, whose last step waits for a reduction and feeds the next turn's product. */
static bool write_solver(Writer *writer) {
    static const char *const directions[] = {"@P = @Z + @S*@P",
                                             "@P = @S*@P - @Z",
                                             "@P = @S*@Z",
                                             "@P = @Z + @S*(@P - @Q/3)",
                                             "@P = where(@S > 0.6, @Z, @S*@P)",
                                             "@P = @Z + @S*@P; @Z = @P"};
    Generator *generator = writer->generator;
    Arena *arena = generator->arena;
    if (writer->loops == DEEPEST_LOOP || generator->is_in_forall)
        return false;
    Extent *n = generator->extents->pdata[0];
    const Type vector = type_named(generator->is_complex ? ELEMENT_COMPLEX : 'R', n, NULL);
    const char *p = write_local(writer, vector, expression_random(generator, vector));
    const char *r = write_local(writer, vector, expression_random(generator, vector));
    write_line(writer, "for %s in 0:%d {", generator_name(generator, "j"), 1 + generator_below(generator, 4));
    const Scope scope = scope_open(writer);
    writer->loops++;
    const bool has_complex_matrix = generator->is_complex && generator_percent(generator, 70);
    const char *matrix = expression_random(generator, type_named(has_complex_matrix ? 'P' : 'O', n, n));
    const char *q = write_local(writer, vector, arena_printf(arena, "%s*%s", matrix, p));
    write_aside(writer);
    write_line(writer, "%s -= %s*%s", r, write_step_length(writer, p, q, n), q);
    const char *z =
        generator_percent(generator, 30)
            ? r
            : write_local(writer, vector,
                          arena_printf(arena, "%s .* %s", expression_random(generator, vector), r));
    write_aside(writer);
    GString *last =
        g_string_append(arena_text(arena), directions[generator_below(generator, G_N_ELEMENTS(directions))]);
    g_string_replace(last, "@S", write_step_length(writer, r, z, n), 0);
    g_string_replace(last, "@P", p, 0);
    g_string_replace(last, "@Q", q, 0);
    g_string_replace(last, "@Z", z, 0);
    if (generator_percent(generator, 25))
        write_line(writer, "if %s { break }", condition_random(writer));
    write_line(writer, "%s", last->str);
    write_aside(writer);
    writer->loops--;
    scope_close(writer, &scope);
    write_line(writer, "}");
    return true;
}

static bool write_call_of(Writer *writer, const Def *def) {
    Generator *generator = writer->generator;
    GPtrArray *written = arena_list(generator->arena);
    GString *call = arena_text(generator->arena);
    FOR_EACH (Variable, parameter, def->parameters) {
        Variable *place = *parameter->mode ? variable_to_write(generator, &parameter->type, written) : NULL;
        if (*parameter->mode && (!place || place->structure)) /* the def may write a part of it */
            return false;
        if (place)
            g_ptr_array_add(written, place);
        g_string_append_printf(call, "%s%s", parameter_at ? ", " : "",
                               place ? place->name : expression_random(generator, parameter->type));
    }
    if (def->result.element)
        write_line(
            writer, "%s = %s(%s)",
            declare(generator, generator_name(generator, "v"), def->result, generator->def_depth)->name,
            def->name, call->str);
    else
        write_line(writer, "%s(%s)", def->name, call->str);
    return true;
}

static bool write_call(Writer *writer) {
    const Def *def = generator_pick(writer->generator, writer->defs);
    return def && write_call_of(writer, def);
}

static const char *parameters_text(Arena *arena, const GPtrArray *parameters, const char *separator) {
    GString *text = arena_text(arena);
    FOR_EACH (Variable, parameter, parameters)
        g_string_append_printf(text, "%s%s%s: %s%s%s", parameter_at ? separator : "", parameter->mode,
                               parameter->name, parameter->storage ? parameter->storage : "",
                               parameter->structure ? parameter->structure : "",
                               type_spell(arena, parameter->type));
    return text->str;
}

static void write_def_body(Writer *writer, const Def *def) {
    Generator *generator = writer->generator;
    Writer inside = *writer;
    inside.def = def;
    inside.can_break = false;
    const Scope scope = scope_open(&inside);
    generator->def_depth++;
    FOR_EACH (Variable, parameter, def->parameters) {
        if (g_str_equal(parameter->mode, "out "))
            write_line(&inside, "%s = %s", parameter->name, expression_random(generator, parameter->type));
        declare(generator, parameter->name, parameter->type,
                *parameter->mode ? generator->def_depth : NO_WRITER);
    }
    write_statements(&inside, 3);
    if (def->result.element)
        write_return(&inside);
    generator->def_depth--;
    scope_close(&inside, &scope);
    writer->budget = inside.budget;
}

static bool write_def(Writer *writer) {
    static const char *const modes[] = {"", "inout ", "out "};
    Generator *generator = writer->generator;
    Arena *arena = generator->arena;
    Def *def =
        ARENA_NEW(arena, Def, .name = generator_name(generator, "step"), .parameters = arena_list(arena));
    for (int left = 1 + generator_below(generator, 3); left > 0; left--) {
        Variable *parameter = ARENA_NEW(arena, Variable, .name = generator_name(generator, "a"));
        parameter->type = type_random(generator);
        parameter->mode = modes[generator_below(generator, G_N_ELEMENTS(modes))];
        g_ptr_array_add(def->parameters, parameter);
    }
    if (generator_percent(generator, 50))
        def->result = type_random(generator);
    write_line(writer, "def %s(%s)%s%s {", def->name, parameters_text(arena, def->parameters, ", "),
               def->result.element ? " -> " : "", def->result.element ? type_spell(arena, def->result) : "");
    write_def_body(writer, def);
    write_line(writer, "}");
    g_ptr_array_add(writer->defs, def);
    write_call_of(writer, def);
    return true;
}

static bool write_operator(Writer *writer) {
    Generator *generator = writer->generator;
    const char *names[] = {generator_name(generator, "apply"), generator_name(generator, "M")};
    Extent *extent = generator->extents->pdata[generator_below(generator, 2)];
    const Type vector = type_named('R', extent, NULL);
    const char *type = arena_printf(generator->arena, "vector[%s]", extent->text);
    const char *shift = expression_random(generator, vector);
    write_line(writer, "def %s(v: %s) -> %s { return v/2 + %s .* v[: by -1] }", names[0], type, type, shift);
    write_line(writer, "%s = operator(%s, adjoint=%s, diag=real(ones(%s)))", names[1], names[0], names[0],
               extent->text);
    declare(generator, names[1], type_named('O', extent, extent), NO_WRITER);
    return true;
}

static void write_statements(Writer *writer, int most) {
    static const struct {
        bool (*write)(Writer *writer);
        int weight;
        bool nests;
    } kinds[] = {
        {write_assignment, 44, false}, {write_declaration, 18, false}, {write_rotation, 4, false},
        {write_call, 3, false},        {write_operator, 1, false},     {write_branch, 10, true},
        {write_size_test, 3, true},    {write_while, 6, true},         {write_for, 8, true},
        {write_def, 3, true},          {write_solver, 4, true},        {write_forall, 5, true},
    };
    int total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        total += kinds[i].weight;
    writer->budget--;
    for (int left = 1 + generator_below(writer->generator, most); left > 0;) {
        size_t kind = 0;
        for (int lot = generator_below(writer->generator, total); lot >= kinds[kind].weight; kind++)
            lot -= kinds[kind].weight;
        if (kinds[kind].nests && (writer->depth == DEEPEST_BLOCK || writer->budget <= 0))
            continue;
        if (kinds[kind].write(writer))
            left = --writer->budget > 0 ? left - 1 : 0;
    }
}

/* The export */

static void add_sizes(Generator *generator) {
    Extent *n = add_extent(generator, (Extent){.text = "n", .is_long = true});
    Extent *m = add_extent(generator, (Extent){.text = "m"});
    Extent *padded = add_extent(generator, (Extent){.text = "(n + 2)", .is_long = true, .positive = true});
    Extent *twice = add_extent(generator, (Extent){.text = "(2*m)"});
    Extent *two = add_extent(generator, (Extent){.text = "2", .positive = true});
    Extent *five = add_extent(generator, (Extent){.text = "5", .positive = true});
    add_slices(generator, n, padded, ":n", 1);
    add_slices(generator, n, padded, "1:n + 1", 1);
    add_slices(generator, n, padded, "2:", 1);
    add_slices(generator, m, twice, "m:", 1);
    add_slices(generator, m, twice, ":", 2);
    add_slices(generator, m, twice, "1:2*m", 2);
    add_slices(generator, two, padded, "n:", 1);
    add_slices(generator, two, five, "1:3", 1);
    add_slices(generator, two, five, "0:5", 3);
    FOR_EACH (Extent, extent, generator->extents)
        add_slices(generator, extent, extent, ":", 1);
    parameter_add(generator, type_named('R', n, NULL), "inout ");
    parameter_add(generator, type_named('R', m, NULL), "inout ");
}

/* Work that reaches no output is never compiled. Some locals are left out, to be temporaries. */
static void write_outputs(Writer *writer) {
    Generator *generator = writer->generator;
    FOR_EACH (Variable, local, generator->locals)
        if (local->writer == 0 && generator_percent(generator, 70))
            write_line(writer, "%s = %s",
                       parameter_add(generator, local->type, writer->export_leaves ? "inout " : "out ")->name,
                       local->name);
}

const char *script_random_export(Arena *arena, guint32 seed, bool is_complex) {
    g_autoptr(Arena) scratch = arena_create();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Generator generator = {.arena = scratch,
                           .random = random,
                           .text = arena_text(scratch),
                           .is_plain = seed % 2,
                           .is_dense = seed % 4 == 3,
                           .is_complex = is_complex,
                           .parameters = arena_list(scratch),
                           .locals = arena_list(scratch),
                           .extents = arena_list(scratch),
                           .slices = arena_list(scratch),
                           .indices = arena_list(scratch)};
    Writer writer = {.generator = &generator, .defs = arena_list(scratch)};
    add_sizes(&generator);
    if (seed % 4 == 1)
        write_solver(&writer);
    for (writer.budget = 4 + generator_below(&generator, generator.is_plain ? 32 : 16); writer.budget > 0;)
        write_statements(&writer, 8);
    write_outputs(&writer);
    return arena_printf(arena, "export def seed_%u(\n        %s) {\n%s}\n", seed,
                        parameters_text(scratch, generator.parameters, ",\n        "), generator.text->str);
}
