/* Calls the runtime as a C program would. */
#include "device/stand_in.h"
#include "device/transfer.h"
#include "distribute/distribute.h"
#include "schedule/schedule.h"

#include <string.h>

struct DevicePlan {
    const Device *device;
    const Graph *script;
    const Graph *graph;         /* the same, unless the export is distributed: then a rank's */
    const int64_t *port_values; /* those given at create */
    const bf_program *program;
    unsigned sparse_flags;
    const bf_argument *creation; /* by port */
    struct bf_plan *plan;
};

/* The arguments of one _create, _run or _enqueue. Each table has a place for every port. */
typedef struct Binding {
    const DevicePlan *plan;
    bf_argument *arguments;
    DeviceArray **arrays;
    DenseArray **host_scalars; /* those that _run writes */
    Restore *restores;
    int restore_count;
} Binding;

typedef enum Entry { ENTRY_CREATE, ENTRY_RUN, ENTRY_ENQUEUE } Entry;

/* The runtime begins its messages with "pcg_run: ", which means nothing to one who called no such function.
 */
static bool call_succeeded(const DevicePlan *plan, bf_status status, GError **error) {
    if (status == BF_OK)
        return true;
    const char *words = plan->device->backend->last_error();
    const char *cause = g_str_has_prefix(words, plan->program->name) ? strstr(words, ": ") : NULL;
    g_set_error_literal(error, RUN_ERROR, status, cause ? cause + 2 : words);
    return false;
}

static bf_sparse *create_sparse(Arena *arena, const DevicePlan *plan, const SparseArray *matrix,
                                const Port *port, unsigned flags, GError **error) {
    const Device *device = plan->device;
    const bf_type type = port->type;
    const int64_t count = matrix->row_start[matrix->rows];
    g_autoptr(DenseArray) values = dense_new(type, count, 1, error);
    if (!values)
        return NULL;
    for (int64_t k = 0; k < count; k++)
        dense_set(values, k, sparse_get(matrix, k));
    const bf_csr csr = {
        .rows = matrix->rows,
        .cols = matrix->cols,
        .nnz = count,
        .row_ptr = matrix->row_start,
        .col_idx = matrix->column,
        .values = values->elements,
        .row_ptr_type = BF_INDEX_64,
        .type = type,
        .flags = flags,
    };
    bf_sparse *created = NULL;
    if (!world_meet(device->world, error))
        return NULL;
    const bf_status status =
        plan->graph->ranks ? device->backend->sparse_create_distributed(
                                 &created, device->ranks, &csr,
                                 size_evaluate(plan->graph, port->shape.extent[1], plan->port_values), NULL)
                           : device->backend->sparse_create(&created, &csr, NULL);
    if (!device_succeeded(device, status, error))
        return NULL;
    return arena_adopt(arena, created, (GDestroyNotify)device->backend->sparse_destroy);
}

static unsigned flags_for(const DevicePlan *plan, guint port) {
    unsigned flags = plan->sparse_flags;
    for (int i = 0; i < plan->program->patterns.count; i++)
        flags |= plan->program->patterns.at[i].parameter == (int)port ? BF_KEEP_PATTERN : 0;
    return flags;
}

static bool bind_port(Arena *arena, Binding *binding, Entry entry, guint at, const Argument *argument,
                      GError **error) {
    const Device *device = binding->plan->device;
    const Port *port = binding->plan->graph->ports->pdata[at];
    bf_argument *bound = &binding->arguments[at];
    if (port->kind == BF_PARAMETER_RANKS) {
        bound->pointer = device->ranks;
        return true;
    }
    if (port->kind == BF_PARAMETER_SPARSE) {
        bound->pointer =
            create_sparse(arena, binding->plan, argument->sparse, port, flags_for(binding->plan, at), error);
    } else if (port->kind == BF_PARAMETER_EXTERN) {
        bound->pointer = stand_in_operator(arena, device, argument->sparse, port, error);
    } else if (port->shape.rank == 0 && !port->written && type_is_complex(port->type)) {
        bound->pointer = argument->dense->elements;
    } else if (port->shape.rank == 0 && !port->written) {
        const long double value = dense_get(argument->dense, 0);
        *bound = type_is_real(port->type) ? (bf_argument){.real = (double)value}
                                          : (bf_argument){.integer = (int64_t)value};
        return true;
    } else if (port->shape.rank == 0 && entry == ENTRY_RUN) {
        DenseArray *scalar = binding->host_scalars[at] =
            arena_adopt_dense(arena, dense_copy(argument->dense, error));
        bound->pointer = scalar ? scalar->elements : NULL;
    } else {
        const Band band = band_evaluate(binding->plan->graph, &port->shape, binding->plan->port_values);
        const DeviceArray *array = binding->arrays[at] =
            transfer_to_device(arena, device, port, band, argument->dense, error);
        if (array)
            *bound = (bf_argument){.pointer = array->memory, .integer = array->stride};
    }
    return bound->pointer != NULL;
}

static const Argument *own_arguments(Arena *arena, const DevicePlan *plan, const Argument *arguments,
                                     GError **error) {
    return plan->graph->ranks
               ? world_share_out(arena, plan->device->world, plan->script, plan->graph, arguments, error)
               : arguments;
}

static Binding *bind_ports(Arena *arena, const DevicePlan *plan, Entry entry, const Argument *arguments,
                           GError **error) {
    const guint count = plan->graph->ports->len;
    arguments = own_arguments(arena, plan, arguments, error);
    if (!arguments)
        return NULL;
    Binding *binding =
        ARENA_NEW(arena, Binding, plan, ARENA_ARRAY(arena, bf_argument, count),
                  ARENA_ARRAY(arena, DeviceArray *, count), ARENA_ARRAY(arena, DenseArray *, count),
                  ARENA_ARRAY(arena, Restore, count), 0);
    FOR_EACH (Port, port, plan->graph->ports)
        if (port->at_create == (entry == ENTRY_CREATE) &&
            !bind_port(arena, binding, entry, port_at, &arguments[port_at], error))
            return NULL;
    return world_meet(plan->device->world, error) ? binding : NULL;
}

static const bf_argument *call_arguments(const Binding *binding) {
    return binding->arguments + binding->plan->program->creation.count;
}

static const bf_program *with_team(Arena *arena, const bf_program *program, bf_team_kind team) {
    if (!program || !program->alternative || team == BF_TEAM_RESIDENT)
        return program;
    bf_program *copy = arena_copy(arena, program, sizeof *program);
    bf_program *resident = arena_copy(arena, program->alternative, sizeof *program);
    resident->team = team;
    copy->alternative = team == BF_TEAM_STREAMING ? NULL : resident;
    return copy;
}

static DevicePlan *create_plan(Arena *arena, DevicePlan *plan, GError **error) {
    const Backend *backend = plan->device->backend;
    if (!call_succeeded(plan, backend->plan_create(&plan->plan, plan->program, plan->creation, NULL), error))
        return NULL;
    arena_adopt(arena, plan->plan, (GDestroyNotify)backend->plan_destroy);
    return plan;
}

DevicePlan *device_plan(Arena *arena, DeviceLibrary *library, const Export *export, const Argument *arguments,
                        Forcing forcing, GError **error) {
    const bf_program *program = device_find_program(arena, library, export, error);
    const World *world = library->device->world;
    const Graph *graph = export->schedule->graph->ranks ? export->schedule->graph : export->script;
    const int64_t *values = argument_port_values(arena, export->script, arguments);
    DevicePlan *plan = ARENA_NEW(
        arena, DevicePlan, .device = library->device, .script = export->script, .graph = graph,
        .port_values = rank_port_values(arena, graph, values, world_rank(world), world_count(world)),
        .program = with_team(arena, program, forcing.team), .sparse_flags = forcing.layout);
    const Binding *binding = plan->program ? bind_ports(arena, plan, ENTRY_CREATE, arguments, error) : NULL;
    if (!binding)
        return NULL;
    plan->creation = binding->arguments;
    return create_plan(arena, plan, error);
}

DevicePlan *device_plan_again(Arena *arena, const DevicePlan *like, DeviceLibrary *library,
                              const Export *export, const Knobs *knobs, GError **error) {
    const bf_program *built = device_find_program(arena, library, export, error);
    if (!built)
        return NULL;
    bf_program *program = arena_copy(arena, built, sizeof *built);
    tree_describe_knobs(arena, program, knobs);
    DevicePlan *plan = arena_copy(arena, like, sizeof *like);
    plan->program = program;
    return create_plan(arena, plan, error);
}

PlanFacts device_plan_facts(const DevicePlan *plan) {
    return plan->device->backend->plan_facts(plan->plan);
}

bool device_plan_feature(const DevicePlan *plan, const Feature *feature, double *value, GError **error) {
    const Backend *backend = plan->device->backend;
    return call_succeeded(
        plan, backend->plan_feature(plan->plan, feature->kind, feature->parameter, NULL, value), error);
}

bf_plan_description device_describe_plan(const DevicePlan *plan) {
    bf_plan_description description = {0};
    plan->device->backend->plan_describe(plan->plan, &description);
    return description;
}

bf_sparse_description device_describe_sparse(const DevicePlan *plan, guint port) {
    bf_sparse_description description = {0};
    plan->device->backend->plan_describe_matrix(plan->plan, (int)port, &description);
    return description;
}

static DenseArray **fetch_results(Arena *arena, const Binding *binding, GError **error) {
    const Graph *graph = binding->plan->graph;
    DenseArray **results = ARENA_ARRAY(arena, DenseArray *, graph->ports->len);
    FOR_EACH (Port, port, graph->ports) {
        const DeviceArray *array = binding->arrays[port_at];
        if (array && !transfer_check_untouched(array, error))
            return NULL;
        if (!port->written)
            continue;
        results[port_at] = array
                               ? transfer_to_host(arena, array, error)
                               : arena_adopt_dense(arena, dense_copy(binding->host_scalars[port_at], error));
        if (!results[port_at])
            return NULL;
    }
    return results;
}

DenseArray **device_run(Arena *arena, DevicePlan *plan, const Argument *arguments, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    const Binding *binding = bind_ports(scratch, plan, ENTRY_RUN, arguments, error);
    if (!binding ||
        !call_succeeded(plan, plan->device->backend->plan_run(plan->plan, call_arguments(binding), NULL),
                        error))
        return NULL;
    DenseArray **own = fetch_results(arena, binding, error);
    return own && plan->graph->ranks
               ? world_gather(arena, plan->device->world, plan->script, plan->graph, arguments, own, error)
               : own;
}

struct DeviceCall {
    const Binding *binding;
};

DeviceCall *device_stage_call(Arena *arena, const DevicePlan *plan, const Argument *arguments,
                              GError **error) {
    Binding *binding = bind_ports(arena, plan, ENTRY_ENQUEUE, arguments, error);
    if (!binding)
        return NULL;
    FOR_EACH (Port, port, plan->graph->ports) {
        const DeviceArray *array = binding->arrays[port_at];
        if (!port->read || !port->written || array->bytes == 0)
            continue;
        const DeviceArray *twin =
            transfer_to_device(arena, plan->device, port, array->band, array->original, error);
        if (!twin)
            return NULL;
        binding->restores[binding->restore_count++] = (Restore){array->memory, twin->memory, array->bytes};
    }
    return ARENA_NEW(arena, DeviceCall, binding);
}

typedef struct Timed {
    const DevicePlan *plan;
    const Binding *binding;
} Timed;

static bf_status sample_call(const void *subject, double *seconds) {
    const Timed *timed = subject;
    const Binding *binding = timed->binding;
    return timed->plan->device->backend->time_call(timed->plan->plan, call_arguments(binding),
                                                   binding->restores, binding->restore_count, seconds);
}

DenseArray **device_run_staged(Arena *arena, DevicePlan *plan, const DeviceCall *call, double *seconds,
                               GError **error) {
    FOR_EACH (Port, port, plan->graph->ports)
        if (port->written && !port->read && !transfer_again(call->binding->arrays[port_at], error))
            return NULL;
    return call_succeeded(plan, sample_call(&(Timed){plan, call->binding}, seconds), error)
               ? fetch_results(arena, call->binding, error)
               : NULL;
}

bool device_time(DevicePlan *plan, const DeviceCall *call, Care care, double *seconds, GError **error) {
    return call_succeeded(plan, device_median_time(sample_call, &(Timed){plan, call->binding}, care, seconds),
                          error);
}
