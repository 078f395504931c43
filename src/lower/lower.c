#include "lower/lowering.h"

static const char *kernel_name(const Lowering *lowering, const char *symbol, guint index) {
    const guint preparing = schedule_prepare_kernels(lowering->schedule);
    if (index < preparing)
        return arena_printf(lowering->arena, "%s_prepare_kernel", symbol);
    if (lowering->schedule->kernels->len == preparing + 1)
        return arena_printf(lowering->arena, "%s_kernel", symbol);
    return arena_printf(lowering->arena, "%s_kernel_%u", symbol, index - preparing + 1);
}

DeviceCode *lower_schedule(const Schedule *schedule, const char *symbol) {
    Arena *arena = schedule->graph->arena;
    DeviceCode *code =
        ARENA_NEW(arena, DeviceCode, .schedule = schedule, .kernels = arena_list(arena),
                  .arguments = {arena_printf(arena, "%s_arguments", symbol), arena_list(arena), 0},
                  .frame = {arena_printf(arena, "%s_frame", symbol), arena_list(arena), 0},
                  .fields = arena_table(arena, NULL, NULL), .near_fields = arena_table(arena, NULL, NULL),
                  .layouts = arena_list(arena), .patterns = arena_list(arena), .sweeps = arena_list(arena),
                  .checks = arena_list(arena));
    Lowering lowering = {.arena = arena,
                         .schedule = schedule,
                         .code = code,
                         .names = names_new(arena),
                         .kernels = arena_list(arena),
                         .shared = arena_list(arena),
                         .shared_by_key = arena_table(arena, NULL, NULL),
                         .inlined = arena_table(arena, NULL, NULL),
                         .accumulators = arena_table(arena, NULL, NULL),
                         .labels = arena_table(arena, NULL, NULL),
                         .stops = arena_table(arena, NULL, NULL),
                         .ahead = arena_table(arena, NULL, NULL)};
    const char *printers_own[] = {"args", "frame", code->arguments.name, code->frame.name};
    for (size_t i = 0; i < G_N_ELEMENTS(printers_own); i++)
        names_take(lowering.names, printers_own[i]);
    lowering.team = variable_new(&lowering, "team", ir_record_type("auto"));
    lowering.team->is_assigned = true;
    if (schedule->is_staged || schedule->externs->len || schedule->exchanges->len)
        lowering.stage = structure_add(arena, &code->frame, names_take(lowering.names, "stage"),
                                       (IrType){.kind = IR_INT32});
    lower_arguments(&lowering);
    choose_inlined_scalars(&lowering);

    FOR_EACH (Kernel, kernel, schedule->kernels) {
        lowering.current =
            ARENA_NEW(arena, KernelLowering, (int)kernel_at, kernel, arena_list(arena), arena_list(arena));
        g_ptr_array_add(lowering.kernels, lowering.current);
        lower_tasks(&lowering, lowering.current->body, kernel->tasks);
    }
    connect_kernels(&lowering);
    FOR_EACH (KernelLowering, kernel, lowering.kernels)
        g_ptr_array_add(code->kernels, ARENA_NEW(arena, IrKernel, kernel_name(&lowering, symbol, kernel_at),
                                                 kernel->kernel->most_threads, kernel->body));
    return code;
}
