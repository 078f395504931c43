/* What a back end offers. backend.c is built twice, into lib/blasfuse/gpu.so and emulator.so, and one is
   opened when it is needed: so the command starts on a machine without CUDA. All work is on the default
   stream. */
#ifndef BLASFUSE_DEVICE_BACKEND_H
#define BLASFUSE_DEVICE_BACKEND_H

#include <blasfuse/program.h>
#include <blasfuse/transport.h>
#include <stddef.h>

struct bf_plan;
struct CUstream_st;

enum { BACKEND_NAME_BYTES = 256 };

/* Device memory that a timed call changes, and a copy of what it must start from. */
typedef struct Restore {
    void *memory;
    const void *original;
    size_t bytes;
} Restore;

/* What the command knows of a plan, and programs do not. */
typedef struct PlanFacts {
    const char *tuning; /* as bf_plan_tuning */
    int build;          /* as in bf_decision */
    bool is_as_decided; /* by a tree, and that fits */
    uint64_t shape; /* a hash of its launches and layouts: plans of one build that agree in it run alike */
} PlanFacts;

typedef struct Backend {
    const char *(*last_error)(void);
    /* `seat` picks among the GPUs, round and round. */
    bf_status (*start)(int seat, char name[BACKEND_NAME_BYTES], int *multiprocessors);

    bf_status (*allocate)(void **memory, size_t bytes);
    void (*release)(void *memory);
    bf_status (*copy)(void *to, const void *from, size_t bytes);

    bf_status (*sparse_create)(bf_sparse **matrix, const bf_csr *csr, struct CUstream_st *stream);
    bf_status (*sparse_create_distributed)(bf_sparse **matrix, bf_ranks *ranks, const bf_csr *own_rows,
                                           int64_t own_cols, struct CUstream_st *stream);
    bf_status (*ranks_create)(bf_ranks **ranks, bf_transport *transport);
    void (*ranks_destroy)(bf_ranks *ranks);
    void (*sparse_destroy)(bf_sparse *matrix);
    bf_status (*plan_create)(struct bf_plan **plan, const bf_program *program, const bf_argument *arguments,
                             struct CUstream_st *stream);
    bf_status (*plan_describe)(const void *plan, bf_plan_description *description);
    PlanFacts (*plan_facts)(const struct bf_plan *plan);
    bf_status (*plan_describe_matrix)(const struct bf_plan *plan, int parameter,
                                      bf_sparse_description *description);
    bf_status (*plan_feature)(const struct bf_plan *plan, bf_feature feature, int parameter,
                              struct CUstream_st *stream, double *value);
    bf_status (*plan_run)(struct bf_plan *plan, const bf_argument *arguments, struct CUstream_st *stream);
    void (*plan_destroy)(struct bf_plan *plan);

    /* One sample each. `arguments` are those of _enqueue. */
    bf_status (*time_call)(struct bf_plan *plan, const bf_argument *arguments, const Restore *restores,
                           int restore_count, double *seconds);
    bf_status (*time_read)(const void *memory, size_t bytes, double *seconds);

    /* NULL on the emulator, whose code the host compiler builds. */
    bf_status (*describe_compiler)(char words[BACKEND_NAME_BYTES]); /* its version and its target */
    /* The caller frees `*image`, even after a failure. */
    bf_status (*image_build)(char **image, size_t *bytes, const char *file_name, const char *cuda,
                             const char *include_option);
    bf_status (*architecture)(int *architecture); /* as 90 for sm_90 */
    bf_status (*image_assemble)(char **image, size_t *bytes, const char *ptx);
    /* As a PtxBuilder. It needs no GPU, and no start. */
    bf_status (*helpers_build)(char **ptx, const char *cuda, int target, const char *include_option);
    bf_status (*library_load)(void **library, const void *image);
    bf_status (*library_find_kernel)(void *library, const char *name, const void **kernel);
    void (*library_destroy)(void *library);
} Backend;

/* facts.c */
PlanFacts backend_plan_facts(const struct bf_plan *plan);
bf_status backend_plan_describe_matrix(const struct bf_plan *plan, int parameter,
                                       bf_sparse_description *description);

extern const Backend blasfuse_backend;

#endif
