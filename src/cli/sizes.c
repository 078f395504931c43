#include "cli/sizes.h"

#include "cli/value.h"

#include <inttypes.h>

typedef struct Solver {
    Arena *arena;
    const Graph *graph;
    Argument *arguments;
    int64_t *values;      /* by port */
    const char **origins; /* by port: why it has its value, or NULL if it has none */
    bool progressed;
    GError **error;
} Solver;

/* Adds the ports that `size`, which may be NULL, names. */
static GPtrArray *collect_ports(GPtrArray *ports, const Node *size) {
    if (!size)
        return ports;
    if (size->kind == NODE_PARAMETER)
        list_add_once(ports, size->port);
    for (int i = 0; i < 3; i++)
        collect_ports(ports, size->operands[i]);
    return ports;
}

/* How many ports of `size` have no value yet; `unknown` gets one of them. */
static int count_unknowns(const Solver *solver, const Node *size, guint *unknown) {
    g_autoptr(GPtrArray) ports = collect_ports(g_ptr_array_new(), size);
    int count = 0;
    FOR_EACH (Port, port, ports)
        if (!solver->origins[graph_port_position(solver->graph, port)]) {
            *unknown = graph_port_position(solver->graph, port);
            count++;
        }
    return count;
}

static void assign(Solver *solver, guint port, int64_t value, const char *origin) {
    solver->values[port] = value;
    solver->origins[port] = origin;
    solver->arguments[port].dense =
        ARENA_NEW(solver->arena, DenseArray, BF_INT, 1, 1, arena_copy(solver->arena, &value, sizeof value));
    solver->progressed = true;
}

/* " (n = 3 from x, m = 2 as given)" */
static const char *describe_knowns(const Solver *solver, const Node *size) {
    GString *text = arena_text(solver->arena);
    const GPtrArray *ports = collect_ports(arena_list(solver->arena), size);
    FOR_EACH (Port, port, ports) {
        const guint at = graph_port_position(solver->graph, port);
        if (solver->origins[at])
            g_string_append_printf(text, "%s%s = %" PRId64 " %s", text->len ? ", " : " (", port->name,
                                   solver->values[at], solver->origins[at]);
    }
    return g_string_append(text, text->len ? ")" : "")->str;
}

static int64_t evaluate_with(Solver *solver, const Node *size, guint port, int64_t value) {
    solver->values[port] = value;
    return size_evaluate(solver->graph, size, solver->values);
}

/* The least value of the port at which `size`, which is taken to be monotonic, reaches `target`. The search
   grows from 0, so that a product of sizes does not overflow on the way. */
static int64_t search(Solver *solver, const Node *size, guint port, int64_t target) {
    const bool rises = evaluate_with(solver, size, port, 0) < target;
    int64_t low = -1;
    int64_t high = -1;
    for (int64_t next = 0; next > low && next != high && next <= INT32_MAX;) {
        const int64_t value = evaluate_with(solver, size, port, next);
        *((rises ? value >= target : value <= target) ? &high : &low) = next;
        next = high < 0 ? 2 * low + 1 : (low + high + 1) / 2;
    }
    return MAX(high, 0);
}

/* Learns what it can from `size` = `target`, and returns whether that can hold. */
static bool solve(Solver *solver, const Node *size, int64_t target, const char *origin) {
    guint port = 0;
    const int unknowns = count_unknowns(solver, size, &port);
    if (unknowns != 1)
        return unknowns > 1 || size_evaluate(solver->graph, size, solver->values) == target;
    const int64_t value = search(solver, size, port, target);
    if (evaluate_with(solver, size, port, value) != target)
        return false;
    if (evaluate_with(solver, size, port, value + 1) != target)
        assign(solver, port, value, origin);
    return true;
}

static bool learn_from_array(Solver *solver, const Port *port, const Argument *argument) {
    const DenseArray *dense = argument->dense;
    const int64_t extent[2] = {dense ? dense->rows : argument->sparse->rows,
                               dense ? dense->cols : argument->sparse->cols};
    for (int axis = 0; axis < port->shape.rank && axis < 2; axis++) {
        const Node *size = port_logical_extent(port, axis);
        if (solve(solver, size, extent[axis], arena_printf(solver->arena, "from %s", port->name)))
            continue;
        const char *unit = port->shape.rank == 1 ? "element" : axis == 0 ? "row" : "column";
        return BAD_INPUT(solver->error, "%s has %" PRId64 " %s%s, but must have %s%s", port->name,
                         extent[axis], unit, extent[axis] == 1 ? "" : "s", scalar_text(solver->arena, size),
                         describe_knowns(solver, size));
    }
    return true;
}

/* One that cannot hold is left for the run to report, with the line that needs it. */
static void learn_from_requirement(Solver *solver, const Node *known, const Node *other) {
    guint port = 0;
    if (count_unknowns(solver, known, &port) == 0)
        solve(solver, other, size_evaluate(solver->graph, known, solver->values),
              arena_printf(solver->arena, "to match %s", scalar_text(solver->arena, known)));
}

static void take_a_default(Solver *solver) {
    FOR_EACH (Port, port, solver->graph->ports)
        if (!solver->progressed && !solver->origins[port_at] && port->node->is_size && port->default_value)
            assign(solver, port_at, (int64_t)port->default_value->value, "by default");
}

/* What the arrays say comes first, then what the script requires, and last the defaults. */
bool sizes_infer(Arena *arena, const Graph *graph, Argument *arguments, GError **error) {
    Solver solver = {arena,
                     graph,
                     arguments,
                     argument_port_values(arena, graph, arguments),
                     ARENA_ARRAY(arena, const char *, graph->ports->len),
                     .error = error};
    FOR_EACH (Port, port, graph->ports) {
        const int64_t value = solver.values[port_at];
        solver.origins[port_at] = arguments[port_at].dense || arguments[port_at].sparse ? "as given" : NULL;
        if (port->kind == BF_PARAMETER_SIZE && arguments[port_at].dense && (value < 0 || value > INT32_MAX))
            return BAD_INPUT(error, "%s: a size must be from 0 to %d, not %" PRId64, port->name, INT32_MAX,
                             value);
    }
    do {
        solver.progressed = false;
        FOR_EACH (Port, port, graph->ports)
            if ((arguments[port_at].dense || arguments[port_at].sparse) &&
                !learn_from_array(&solver, port, &arguments[port_at]))
                return false;
        FOR_EACH (Requirement, requirement, graph->requirements)
            if (!solver.progressed && requirement->relation == BF_EQUAL) {
                learn_from_requirement(&solver, requirement->left, requirement->right);
                learn_from_requirement(&solver, requirement->right, requirement->left);
            }
        take_a_default(&solver);
    } while (solver.progressed);
    return true;
}

/* "A, b or x": the inputs whose shapes name `size`. Sets `used` if any array's shape does. */
static const char *list_inputs_sized_by(Arena *arena, const Graph *graph, const Port *size, bool *used) {
    GPtrArray *inputs = arena_list(arena);
    FOR_EACH (Port, port, graph->ports) {
        GPtrArray *named = arena_list(arena);
        for (int axis = 0; axis < port->shape.rank; axis++)
            collect_ports(named, port->shape.extent[axis]);
        if (port->read && list_contains(named, size))
            g_ptr_array_add(inputs, port);
        /* A matrix's values do not tell its band. */
        collect_ports(collect_ports(named, port->shape.below), port->shape.above);
        *used |= list_contains(named, size);
    }
    GString *text = arena_text(arena);
    FOR_EACH (Port, input, inputs)
        g_string_append_printf(text, "%s%s",
                               !input_at                    ? ""
                               : input_at + 1 < inputs->len ? ", "
                                                            : " or ",
                               input->name);
    return text->str;
}

bool sizes_check_known(Arena *arena, const Graph *graph, const Argument *arguments, GError **error) {
    FOR_EACH (Port, port, graph->ports) {
        if (!port->node->is_size || arguments[port_at].dense)
            continue;
        bool used = port->kind == BF_PARAMETER_SIZE;
        const char *inputs = list_inputs_sized_by(arena, graph, port, &used);
        if (used)
            return BAD_INPUT(error, "the size %s is not known; give %s=NUMBER%s%s", port->name, port->name,
                             *inputs ? ", or a list or a file for " : "", inputs);
    }
    return true;
}
