/* Products with a matrix that is known to have few columns, such as a Krylov basis. A thread can take whole
   rows of it, so they become work on vectors, and fuse with whatever else is done to those rows. */
#include "fuse/plan.h"

#include "graph/build.h"
#include "optimize/optimize.h"

#include <blasfuse/tiling.h>

bool view_keeps_rows(const Node *view) {
    const Window *window = &view->window;
    return view->kind == NODE_VIEW && window->axis[0] == 0 && node_is_constant(window->start[0], 0) &&
           node_is_constant(window->step[0], 1);
}

static bool is_thin(const Shape *shape) {
    return !shape_is_banded(shape) && size_grows_with_problem(shape->capacity[0]) &&
           !size_grows_with_problem(shape->capacity[1]);
}

/* A matrix that has to be worked out is better off in a sweep of its own shape, where it need not be stored.
 */
static bool has_rows_in_memory(const Node *matrix) {
    while (node_is_map(matrix, OP_CONJ) || node_is_map(matrix, OP_CONVERT) || view_keeps_rows(matrix))
        matrix = matrix->operands[0];
    return matrix->shape.rank == 2 && !shape_is_banded(&matrix->shape) &&
           (matrix->kind == NODE_PARAMETER || matrix->kind == NODE_PHI || matrix->kind == NODE_UPDATE);
}

static bool is_factor_for(const Node *sum, const Node *spread) {
    if (spread->kind != NODE_VIEW || spread->operands[0]->shape.rank != 1 ||
        spread->window.axis[0] != sum->axis)
        return false;
    const Shape rows = shape_of_axis(node_domain(sum), 0);
    return sum->axis == 1 || (view_keeps_rows(spread) && shapes_equal(&spread->operands[0]->shape, &rows));
}

/* A line for each block, and where shared memory is too small for them, one for each warp. */
static Node *count_lines(Graph *graph, Node *columns) {
    Builder *sizes = &(Builder){.graph = graph};
    Node *one = build_int(sizes, 1);
    Node *overflows = build_binary(
        sizes, OP_MIN, build_binary(sizes, OP_DIV, columns, build_int(sizes, BF_NEAR_COLUMNS + 1)), one);
    Node *of_warps =
        build_binary(sizes, OP_MULTIPLY, overflows, build_int(sizes, BF_DENSE_THREADS / BF_WARP));
    return build_binary(sizes, OP_MULTIPLY, size_of_card(graph), build_binary(sizes, OP_ADD, of_warps, one));
}

static void sum_by_blocks(Graph *graph, Node *sum, Node *matrix, Node *weights, GPtrArray *nodes) {
    Node *dots = graph_add(graph, sum);
    dots->kind = NODE_COLUMN_DOTS;
    dots->name = "partial_sums";
    dots->overwritten = false;
    dots->operands[0] = weights;
    dots->operands[1] = matrix;
    dots->shape = (Shape){.rank = 2,
                          .extent = {sum->shape.extent[0], size_of_card(graph)},
                          .capacity = {sum->shape.capacity[0], count_lines(graph, sum->shape.capacity[0])}};
    g_ptr_array_add(nodes, dots);
    sum->kind = NODE_TOTALS;
    sum->operands[0] = dots;
}

static bool rewrite_product(Graph *graph, Node *sum, GPtrArray *nodes) {
    const Node *terms = sum->operands[0];
    if (sum->kind != NODE_AXIS_SUM || !node_is_map(terms, OP_MULTIPLY) || terms->use_count > 1 ||
        !is_thin(&terms->shape))
        return false;
    for (int side = 0; side < 2; side++) {
        Node *matrix = terms->operands[side], *spread = terms->operands[!side];
        if (!has_rows_in_memory(matrix) || !is_factor_for(sum, spread))
            continue;
        sum->guard = NULL;
        if (sum->axis == 0) {
            sum_by_blocks(graph, sum, matrix, spread->operands[0], nodes);
        } else {
            sum->kind = NODE_ROW_DOTS;
            sum->operands[0] = spread;
            sum->operands[1] = matrix;
        }
        return true;
    }
    return false;
}

static bool rewrite_region(Graph *graph, Region *region) {
    GPtrArray *nodes = arena_list(graph->arena);
    bool changed = false;
    FOR_EACH (Node, node, region->nodes) {
        changed |= rewrite_product(graph, node, nodes);
        g_ptr_array_add(nodes, node);
        if (!node->lanes)
            FOR_EACH_REGION (inner, node)
                changed |= rewrite_region(graph, inner);
    }
    region->nodes = nodes;
    return changed;
}

void rewrite_thin_products(Graph *graph) {
    if (!rewrite_region(graph, graph->top))
        return;
    graph_index(graph);
    prune_graph(graph);
}
