/* The integers that a plan works out once, and what must hold between them. */
#include "plan_state.h"
#include "sparse/sparse.h"

#include <blasfuse/device/integer.h>
#include <inttypes.h>

static bool is_size(int64_t value) {
    return value >= 0 && value <= BF_LARGEST_SIZE;
}

/* False on overflow. */
static bool combine(bf_formula_op op, int64_t left, int64_t right, int64_t *result) {
    switch (op) {
    case BF_FORMULA_ADD: return !__builtin_add_overflow(left, right, result);
    case BF_FORMULA_SUB: return !__builtin_sub_overflow(left, right, result);
    case BF_FORMULA_MUL: return !__builtin_mul_overflow(left, right, result);
    case BF_FORMULA_DIV:
        if (left == INT64_MIN && right == -1)
            return false;
        *result = bf_div(left, right);
        return true;
    case BF_FORMULA_MOD: *result = bf_mod(left, right); return true;
    case BF_FORMULA_MIN: *result = left < right ? left : right; return true;
    case BF_FORMULA_MAX: *result = left > right ? left : right; return true;
    default: return false;
    }
}

static bf_status evaluate(bf_plan *plan, const bf_argument *arguments) {
    int64_t *values = plan->values;
    for (int i = 0; i < plan->program->formulas.count; i++) {
        const bf_formula *formula = &plan->program->formulas.at[i];
        switch (formula->op) {
        case BF_FORMULA_CONSTANT: values[i] = formula->left; break;
        case BF_FORMULA_ARGUMENT:
            values[i] = plan->program->creation.at[formula->left].kind == BF_PARAMETER_SPARSE
                            ? bf_sparse_given_nonzeros(arguments[formula->left].pointer)
                            : arguments[formula->left].integer;
            break;
        case BF_FORMULA_MULTIPROCESSORS: values[i] = plan->card.multiprocessors; break;
        default:
            if (!combine(formula->op, values[formula->left], values[formula->right], &values[i]))
                return BF_REFUSE("the sizes are too large: a formula of them overflows 64 bits");
        }
    }
    return BF_OK;
}

bf_status bf_fail_check(const bf_check *check, bf_status status, int64_t first, int64_t second) {
    const char *const *labels = check->labels;
    if (labels[0] && labels[1])
        return bf_fail(status, "%s (%s = %" PRId64 ", %s = %" PRId64 ")", check->text, labels[0], first,
                       labels[1], second);
    if (labels[0] || labels[1])
        return bf_fail(status, "%s (%s = %" PRId64 ")", check->text, labels[0] ? labels[0] : labels[1],
                       labels[0] ? first : second);
    return bf_fail(status, "%s", check->text);
}

static bf_status check_requirements(const bf_plan *plan) {
    const bf_program *program = plan->program;
    for (int i = 0; i < program->requirements.count; i++) {
        const bf_requirement *requirement = &program->requirements.at[i];
        int64_t left = plan->values[requirement->left], right = plan->values[requirement->right];
        if (requirement->relation == BF_EQUAL ? left != right : left > right)
            return bf_fail_check(&program->checks.at[requirement->check], BF_INVALID_ARGUMENT, left, right);
    }
    return BF_OK;
}

static bf_status check_extent(const bf_parameter *parameter, int64_t extent, const char *unit) {
    if (is_size(extent))
        return BF_OK;
    return BF_REFUSE("%s would have %" PRId64 " %s, but a size must be from 0 to %d", parameter->name, extent,
                     unit, BF_LARGEST_SIZE);
}

static bf_status check_shapes(const bf_plan *plan, const bf_parameter *parameters, int count) {
    for (int i = 0; i < count; i++) {
        const bf_parameter *parameter = &parameters[i];
        if (parameter->kind == BF_PARAMETER_VECTOR || parameter->kind == BF_PARAMETER_STRIDED) {
            BF_TRY(check_extent(parameter, plan->values[parameter->rows], "elements"));
        } else if (parameter->kind == BF_PARAMETER_MATRIX || parameter->kind == BF_PARAMETER_SPARSE ||
                   parameter->kind == BF_PARAMETER_EXTERN) {
            BF_TRY(check_extent(parameter, plan->values[parameter->rows], "rows"));
            BF_TRY(check_extent(parameter, plan->values[parameter->cols], "columns"));
        }
    }
    return BF_OK;
}

bf_status bf_formulas_evaluate(bf_plan *plan, const bf_argument *arguments) {
    const bf_program *program = plan->program;
    for (int i = 0; i < program->creation.count; i++) {
        if (program->creation.at[i].kind == BF_PARAMETER_SPARSE && !arguments[i].pointer)
            return BF_REFUSE("%s is NULL", program->creation.at[i].name);
        const bf_parameter_kind kind = program->creation.at[i].kind;
        if ((kind == BF_PARAMETER_SIZE || kind == BF_PARAMETER_SHARE) && !is_size(arguments[i].integer))
            return BF_REFUSE("%s is %" PRId64 ", but a size must be from 0 to %d",
                             program->creation.at[i].name, arguments[i].integer, BF_LARGEST_SIZE);
    }
    BF_TRY(evaluate(plan, arguments));
    BF_TRY(check_requirements(plan));
    BF_TRY(check_shapes(plan, program->creation.at, program->creation.count));
    return check_shapes(plan, program->call.at, program->call.count);
}
