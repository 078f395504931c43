/* The C interface of an export: typed wrappers around the runtime's plan. */
#include "emit/emit.h"
#include "graph/build.h"
#include "support/names.h"

#include <string.h>

enum { LINE_WIDTH = 110 };

typedef enum Entry { ENTRY_CREATE, ENTRY_RUN, ENTRY_ENQUEUE, ENTRY_WAIT, ENTRY_DESTROY, ENTRY_COUNT } Entry;

typedef struct Interface {
    Arena *arena;
    const char *symbol;
    GPtrArray *parameters[2]; /* C declarations, of _run and of _create */
    GPtrArray *arguments[2];  /* initialisers of bf_argument */
} Interface;

static const char *enum_type_name(Arena *arena, const char *symbol, const Enumeration *enumeration) {
    static const char *const taken[] = {
        "plan",      "create",       "run",       "enqueue", "wait",     "destroy", "program",
        "arguments", "frame",        "formulas",  "call",    "layouts",  "buffers", "checks",
        "near",      "requirements", "kernels",   "kernel",  "creation", "prepare", "steps",
        "externs",   "halos",        "exchanges", "common",  NULL};
    return arena_printf(arena, "%s_%s%s", symbol, enumeration->name,
                        g_strv_contains(taken, enumeration->name) ? "_enum" : "");
}

static const char *c_type(const Interface *interface, const Port *port) {
    static const char *const names[] = {[BF_F64] = "double", [BF_F32] = "float",  [BF_INT] = "int64_t",
                                        [BF_BOOL] = "bool",  [BF_C64] = "bf_c64", [BF_C32] = "bf_c32"};
    if (port->kind == BF_PARAMETER_RANKS)
        return "bf_ranks";
    if (port_is_operator(port))
        return port->kind == BF_PARAMETER_SPARSE ? "bf_sparse" : "bf_operator";
    return port->enumeration ? enum_type_name(interface->arena, interface->symbol, port->enumeration)
                             : names[port->type];
}

static void add_port(Interface *interface, Names *names, const Port *port, const char *name) {
    Arena *arena = interface->arena;
    const bool is_pointer = port->written || port->shape.rank > 0 || port->kind == BF_PARAMETER_RANKS;
    const bool is_const =
        is_pointer && !port->written && port->kind != BF_PARAMETER_SPARSE && port->kind != BF_PARAMETER_RANKS;
    GPtrArray *parameters = interface->parameters[port->at_create];
    g_ptr_array_add(parameters, arena_printf(arena, "%s%s %s%s", is_const ? "const " : "",
                                             c_type(interface, port), is_pointer ? "*" : "", name));
    const char *integer = is_pointer || type_is_floating(port->type) ? "0" : name;
    const char *pointer = is_pointer                    ? name
                          : type_is_complex(port->type) ? arena_printf(arena, "&%s", name)
                                                        : "NULL";
    if (port->kind == BF_PARAMETER_MATRIX || port->kind == BF_PARAMETER_STRIDED) {
        integer = names_take(
            names, arena_printf(arena, "%s%s", port->kind == BF_PARAMETER_MATRIX ? "ld" : "inc", port->name));
        g_ptr_array_add(parameters, arena_printf(arena, "int64_t %s", integer));
    }
    g_ptr_array_add(interface->arguments[port->at_create],
                    arena_printf(arena, "{%s, %s, %s}", pointer, integer,
                                 !is_pointer && type_is_real(port->type) ? name : "0"));
}

static Interface interface_of(const Graph *graph, const char *symbol) {
    Arena *arena = graph->arena;
    Interface interface = {
        arena, symbol, {arena_list(arena), arena_list(arena)}, {arena_list(arena), arena_list(arena)}};
    Names *names = names_new(arena);
    const char *own[] = {"plan", "stream", "arguments", arena_printf(arena, "%s_program", symbol)};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        names_take(names, own[i]);
    GPtrArray *port_names = arena_list(arena);
    FOR_EACH (Port, port, graph->ports)
        if (port->enumeration)
            names_take(names, c_type(&interface, port));
    FOR_EACH (Port, port, graph->ports)
        g_ptr_array_add(port_names, (char *)names_take(names, port->name));
    FOR_EACH (Port, port, graph->ports)
        add_port(&interface, names, port, port_names->pdata[port_at]);
    return interface;
}

/* `open`, the items with commas, and `close`, with further lines aligned after `open`. */
static void print_wrapped(GString *out, const char *open, const GPtrArray *items, const char *close) {
    const size_t indent = strlen(open);
    size_t column = indent;
    g_string_append(out, open);
    FOR_EACH (char, item, items) {
        const bool wraps = item_at && column + strlen(item) + 4 > LINE_WIDTH;
        g_string_append_printf(out, "%s%*s%s",
                               !item_at ? ""
                               : wraps  ? ",\n"
                                        : ", ",
                               wraps ? (int)indent : 0, "", item);
        column = (wraps ? indent : column + 2) + strlen(item);
    }
    g_string_append(out, close);
}

static void print_prototype(GString *out, const Interface *interface, Entry entry, const char *close) {
    static const char *const suffixes[] = {"create", "run", "enqueue", "wait", "destroy"};
    Arena *arena = interface->arena;
    GPtrArray *parameters = arena_list(arena);
    g_ptr_array_add(parameters, arena_printf(arena, "%s_plan %splan", interface->symbol,
                                             entry == ENTRY_CREATE ? "**" : "*"));
    if (entry < ENTRY_WAIT) {
        g_ptr_array_extend(parameters, interface->parameters[entry == ENTRY_CREATE], NULL, NULL);
        g_ptr_array_add(parameters, "cudaStream_t stream");
    }
    print_wrapped(out,
                  arena_printf(arena, "%s %s_%s(", entry == ENTRY_DESTROY ? "void" : "bf_status",
                               interface->symbol, suffixes[entry]),
                  parameters, close);
}

static void print_enumerations(GString *out, const Graph *graph, const char *symbol) {
    Arena *arena = graph->arena;
    GPtrArray *enumerations = arena_list(arena);
    GHashTable *taken = arena_table(arena, g_str_hash, g_str_equal);
    FOR_EACH (Port, port, graph->ports)
        if (port->enumeration)
            list_add_once(enumerations, (Enumeration *)port->enumeration);
    FOR_EACH (Enumeration, enumeration, enumerations) {
        const char *type = enum_type_name(arena, symbol, enumeration);
        g_string_append_printf(out, "\ntypedef enum %s {\n", type);
        FOR_EACH (char, member, enumeration->members) {
            char *constant =
                arena_adopt(arena, g_ascii_strup(arena_printf(arena, "%s_%s", symbol, member), -1), g_free);
            while (!g_hash_table_add(taken, constant))
                constant = arena_printf(arena, "%s_", constant);
            g_string_append_printf(out, "    %s,\n", constant);
        }
        g_string_append_printf(out, "} %s;\n", type);
    }
}

static const char *diagonal_count(Arena *arena, const Node *bound) {
    return node_is_constant(bound, -1) ? "0" : scalar_text(arena, bound);
}

/* `below` and `above` are of the matrix as the script declares it. */
static void append_stored_part(GString *text, Arena *arena, const Node *below, const Node *above) {
    if (below && above)
        g_string_append_printf(text, "; band storage, %s subdiagonals, %s superdiagonals",
                               diagonal_count(arena, below), diagonal_count(arena, above));
    else if (below || above)
        g_string_append_printf(text, "; only the %s triangle", below ? "upper" : "lower");
    if ((below && node_is_constant(below, -1)) || (above && node_is_constant(above, -1)))
        g_string_append(text, "; the diagonal is not used");
}

static void print_array(GString *out, Graph *graph, const Port *port) {
    Arena *arena = graph->arena;
    const Shape *own = &port->shape;
    const Shape transposed = {2, {own->extent[1], own->extent[0]}, .below = own->above, .above = own->below};
    const Shape *shape = port->is_rowmajor ? &transposed : own;
    g_string_append_printf(
        out, "//   %s%s: %s", port->name, shape_text(arena, shape),
        port->kind == BF_PARAMETER_SPARSE ? "sparse"
        : port->kind == BF_PARAMETER_EXTERN
            ? arena_printf(arena, "your operator, on arrays of %s", type_spelling(port->type))
        : !port->written ? "read"
        : port->read     ? "read and written"
                         : "written");
    g_string_append(out, port->is_rowmajor ? "; row-major" : "");
    append_stored_part(out, arena, shape->below, shape->above);
    if (port->storage == STORAGE_STRIDED)
        g_string_append(out, "; with a negative increment, the last element comes first");
    else if (port->storage == STORAGE_PACKED)
        g_string_append(out, "; packed");
    else if (port->kind == BF_PARAMETER_MATRIX)
        g_string_append_printf(out, "; leading dimension >= %s",
                               scalar_text(arena, port_stored_extent(graph, port, 0)));
    g_string_append_c(out, '\n');
}

void interface_print_declarations(GString *out, Graph *graph, const char *symbol) {
    static const char *const comments[] = {
        "Picks the schedule and allocates, once.",
        "Waits for the run. Scalar outputs are host pointers; those only written may be NULL.",
        "Neither waits nor allocates, so it can be captured. Scalar outputs are device pointers.",
        "Waits for what was enqueued, and gives its status.",
        "Accepts NULL.",
    };
    const Interface interface = interface_of(graph, symbol);
    print_enumerations(out, graph, symbol);
    g_string_append_c(out, '\n');
    print_comment(
        out, 0,
        arena_printf(graph->arena,
                     "%s, from %s. Arrays are device pointers; matrices are column-major by default.",
                     graph->name, location_brief(graph->arena, graph->location)));
    FOR_EACH (Port, port, graph->ports)
        if (port->shape.rank > 0)
            print_array(out, graph, port);
    FOR_EACH (Port, port, graph->ports)
        if (port->total)
            g_string_append_printf(out, "//   %s: this rank's part of %s\n", port->name,
                                   scalar_text(graph->arena, port->total));
    if (graph->ranks)
        g_string_append(
            out, "// All ranks call _create and _run together. _enqueue is for a rank that is alone.\n");
    g_string_append_printf(out, "typedef struct %s_plan %s_plan;\n", symbol, symbol);
    for (Entry entry = 0; entry < ENTRY_COUNT; entry++) {
        g_string_append_printf(out, "\n// %s\n", comments[entry]);
        print_prototype(out, &interface, entry, ");\n");
    }
}

void interface_print_definitions(GString *out, const Graph *graph, const char *symbol, bool is_c) {
    const Interface interface = interface_of(graph, symbol);
    for (Entry entry = 0; entry < ENTRY_COUNT; entry++) {
        g_string_append_c(out, '\n');
        print_prototype(out, &interface, entry, ") {\n");
        const GPtrArray *arguments = interface.arguments[entry == ENTRY_CREATE];
        const char *passed = arguments->len ? "arguments" : "NULL";
        if (entry < ENTRY_WAIT && arguments->len)
            print_wrapped(out, "    const bf_argument arguments[] = {", arguments, "};\n");
        if (entry == ENTRY_CREATE && is_c)
            g_string_append_printf(out,
                                   "    return bf_plan_create_from_ptx((bf_plan **)plan, &%s_program, "
                                   "&bf_ptx_%s, %s, stream);\n}\n",
                                   symbol, symbol, passed);
        else if (entry == ENTRY_CREATE)
            g_string_append_printf(
                out, "    return bf_plan_create((bf_plan **)plan, &%s_program, %s, stream);\n}\n", symbol,
                passed);
        else if (entry < ENTRY_WAIT)
            g_string_append_printf(out, "    return bf_plan_%s((bf_plan *)plan, %s, stream);\n}\n",
                                   entry == ENTRY_RUN ? "run" : "enqueue", passed);
        else
            g_string_append_printf(out, "    %s((bf_plan *)plan);\n}\n",
                                   entry == ENTRY_WAIT ? "return bf_plan_wait" : "bf_plan_destroy");
    }
}
