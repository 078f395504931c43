/* From a schedule to kernel IR. */
#ifndef BLASFUSE_LOWER_LOWER_H
#define BLASFUSE_LOWER_LOWER_H

#include "lower/ir.h"
#include "schedule/schedule.h"

/* A sparse matrix, or its transpose, as an argument of the kernels. */
typedef struct LayoutUse {
    const Port *port;
    bool transposed;
    int products; /* the most in one sweep */
    bool cached;
    int sum_bytes; /* products whose sums differ in this have a use each */
    bool rounded;
    const IrField *field;
} LayoutUse;

typedef struct PatternUse {
    const Port *port;
    bool transposed;
    const IrField *field;
} PatternUse;

/* A sweep that is planned at create: see bf_sweep_use. */
typedef struct SweepUse {
    bf_sweep_kind kind;
    int kernel;
    Node *sizes[BF_SWEEP_SIZES];
    int counted_by, counted_axis;
    GPtrArray *partials; /* the NODE_PARTIAL_SUMS that it leaves */
    const IrField *field;
} SweepUse;

typedef struct DeviceCode {
    const Schedule *schedule;
    GPtrArray *kernels; /* IrKernel, one for each of the schedule's */
    IrStructure arguments, frame;
    GHashTable *fields; /* the first of each Port, Buffer of the plan's, spread Task, TurnArray and Halo */
    GHashTable *near_fields; /* by Buffer */
    GPtrArray *layouts;      /* LayoutUse */
    GPtrArray *patterns;     /* PatternUse */
    GPtrArray *sweeps;       /* SweepUse */
    GPtrArray *checks;       /* bf_check, in the order of the numbers that kernels report */
    int aside_count;         /* the most accumulators that a thread keeps over one stop */
    bool uses_f32;
} DeviceCode;

DeviceCode *lower_schedule(const Schedule *schedule, const char *symbol);

const char *device_code_verify(const DeviceCode *code);

#endif
