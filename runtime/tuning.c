/* Follows a program's tree to the variant for a problem. */
#include "plan_state.h"

#include <stdio.h>
#include <string.h>

static double elements_of(const bf_plan *plan, const bf_parameter *parameters, int count) {
    double elements = 0;
    for (int i = 0; i < count; i++) {
        const bf_parameter_kind kind = parameters[i].kind;
        if (kind == BF_PARAMETER_SPARSE) /* only ever of creation */
            elements += (double)bf_sparse_nonzeros(plan->matrices[i]);
        else if (kind != BF_PARAMETER_SIZE && kind != BF_PARAMETER_SCALAR && kind != BF_PARAMETER_EXTERN)
            elements += (double)plan->values[parameters[i].rows] * (double)plan->values[parameters[i].cols];
    }
    return elements;
}

bf_status bf_plan_feature(const bf_plan *plan, bf_feature feature, int parameter, cudaStream_t stream,
                          double *value) {
    const bf_program *program = plan->program;
    if (feature == BF_FEATURE_ELEMENTS)
        *value = elements_of(plan, program->creation.at, program->creation.count) +
                 elements_of(plan, program->call.at, program->call.count);
    else if (feature == BF_FEATURE_VALUE)
        *value = (double)*(long long *)(plan->creation_arguments + program->creation.at[parameter].offset);
    else
        return bf_sparse_feature(plan->matrices[parameter], feature, stream, value);
    return BF_OK;
}

static bool is_for(const bf_tree *tree, const char *name, const bf_card *card) {
    return !tree->card || (strcmp(tree->card, name) == 0 && tree->multiprocessors == card->multiprocessors);
}

static bf_status find_tree(bf_plan *plan, const bf_tree **found) {
    const bf_program *program = plan->program;
    struct cudaDeviceProp properties;
    BF_TRY(bf_cuda(cudaGetDeviceProperties(&properties, plan->card.device), "query the device"));
    for (*found = program->trees.at; *found < program->trees.at + program->trees.count; ++*found)
        if (is_for(*found, properties.name, &plan->card))
            return BF_OK;
    *found = NULL;
    snprintf(plan->tuning, sizeof plan->tuning,
             "default, as the profile is for another card: %s with %d multiprocessors, not %s with %d",
             program->trees.at->card, program->trees.at->multiprocessors, properties.name,
             plan->card.multiprocessors);
    return BF_OK;
}

bf_status bf_decide(bf_plan *plan, cudaStream_t stream, const bf_decision **leaf) {
    const bf_tree *tree = NULL;
    *leaf = NULL;
    if (plan->program->trees.count > 0)
        BF_TRY(find_tree(plan, &tree));
    if (!tree)
        return BF_OK;
    const bf_decision *decisions = plan->program->decisions.at, *at = &decisions[tree->root];
    while (at->feature != BF_FEATURE_NONE) {
        double value;
        BF_TRY(bf_plan_feature(plan, at->feature, at->parameter, stream, &value));
        at = &decisions[value <= at->bound ? at->at_most : at->above];
    }
    *leaf = at;
    return BF_OK;
}

const char *bf_plan_tuning(const void *plan) {
    const char *words = plan ? ((const bf_plan *)plan)->tuning : "";
    return *words ? words : "default";
}
