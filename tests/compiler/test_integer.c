/* Reasoning about ints. A wrong proof would drop a range check, so proofs are also tried on numbers. */
#include "support.h"

#include "graph/integer.h"

typedef struct Ints {
    Builder builder;
    Node *n, *m; /* sizes */
    Node *j;     /* from 0 to n - 1 */
    Node *k;     /* anything */
} Ints;

#define INT(value) build_int(&ints->builder, value)
#define OP(name, a, b) build_binary(&ints->builder, OP_##name, a, b)

static Node *port_node(const Graph *graph, const char *name) {
    FOR_EACH (Port, port, graph->ports)
        if (g_str_equal(port->name, name))
            return port->node;
    return NULL;
}

static Ints *ints_new(Arena *arena) {
    Graph *graph = (Graph *)compiled_export(arena, "export def f(A: matrix[n, m], j, k: int) {}")->script;
    Region *region = graph->run->regions[0];
    region->open = true;
    Ints *ints = ARENA_NEW(arena, Ints, {.graph = graph, .region = region}, port_node(graph, "n"),
                           port_node(graph, "m"), port_node(graph, "j"), port_node(graph, "k"));
    ints->j->nonnegative = true;
    ints->j->at_most = OP(SUBTRACT, ints->n, INT(1));
    return ints;
}

TEST(equal_polynomials_are_one_node) {
    g_autoptr(Arena) arena = arena_create();
    Ints *ints = ints_new(arena);
    Node *n = ints->n, *m = ints->m;
    assert_ptr_equal(OP(ADD, n, m), OP(ADD, m, n));
    assert_ptr_equal(OP(SUBTRACT, OP(ADD, n, INT(1)), INT(1)), n);
    assert_ptr_equal(OP(MULTIPLY, OP(ADD, n, m), OP(SUBTRACT, n, m)),
                     OP(SUBTRACT, OP(MULTIPLY, n, n), OP(MULTIPLY, m, m)));
    Node *odd = OP(ADD, OP(MULTIPLY, INT(2), n), INT(1));
    assert_ptr_equal(OP(DIV, odd, INT(2)), n);
    assert_ptr_equal(OP(MOD, odd, INT(2)), INT(1));
    assert_string_equal(scalar_text(arena, odd), "2*n + 1");
}

TEST(proves_what_indices_need) {
    g_autoptr(Arena) arena = arena_create();
    Ints *ints = ints_new(arena);
    Node *n = ints->n, *m = ints->m, *j = ints->j, *k = ints->k;
    Node *next = OP(ADD, j, INT(1));
    assert_true(integer_proves_at_most(next, n));
    assert_true(integer_proves_at_most(OP(MULTIPLY, next, m), OP(MULTIPLY, n, m)));
    assert_true(integer_proves_at_most(OP(MIN, k, n), n));
    assert_true(integer_proves_at_most(OP(MOD, k, INT(4)), INT(3)));
    assert_false(integer_proves_at_most(OP(ADD, j, INT(2)), n));
    assert_false(integer_proves_at_most(n, m));
    assert_false(integer_proves_at_most(OP(MULTIPLY, j, k), OP(MULTIPLY, n, k)));
}

TEST(bounds_by_sizes) {
    g_autoptr(Arena) arena = arena_create();
    Ints *ints = ints_new(arena);
    Node *n = ints->n, *j = ints->j, *k = ints->k;
    assert_ptr_equal(integer_bound(&ints->builder, OP(ADD, j, INT(1))), n);
    assert_ptr_equal(integer_bound(&ints->builder, OP(SUBTRACT, n, j)), n);
    assert_ptr_equal(integer_bound(&ints->builder, OP(MIN, k, n)), n);
    assert_null(integer_bound(&ints->builder, k));
    assert_null(integer_bound(&ints->builder, OP(SUBTRACT, n, k)));
}

TEST(leaves_alone_what_would_overflow) {
    g_autoptr(Arena) arena = arena_create();
    Ints *ints = ints_new(arena);
    Node *large = OP(MULTIPLY, ints->n, INT(INT64_MAX));
    assert_null(integer_simplify(&ints->builder, OP_ADD, large, large));
    assert_false(integer_proves_at_most(INT(0), large));
}

/* A node, with the value that the unsimplified operations give. */
typedef struct Specimen {
    Node *node;
    int64_t value;
} Specimen;

static Specimen sample_random(Ints *ints, GRand *random, const int64_t *port_values, int depth) {
    static const Op ops[] = {OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_MIN, OP_MAX, OP_DIV, OP_MOD};
    if (depth == 0 || g_rand_int_range(random, 0, 5) == 0) {
        Node *leaves[] = {ints->n, ints->m, ints->j, ints->k, INT(g_rand_int_range(random, -2, 4))};
        Node *leaf = leaves[g_rand_int_range(random, 0, G_N_ELEMENTS(leaves))];
        return (Specimen){leaf, size_evaluate(ints->builder.graph, leaf, port_values)};
    }
    const Op op = ops[g_rand_int_range(random, 0, G_N_ELEMENTS(ops))];
    const Specimen a = sample_random(ints, random, port_values, depth - 1);
    const int divisor = g_rand_int_range(random, 1, 4);
    const Specimen b = op == OP_DIV || op == OP_MOD ? (Specimen){INT(divisor), divisor}
                                                    : sample_random(ints, random, port_values, depth - 1);
    return (Specimen){build_binary(&ints->builder, op, a.node, b.node),
                      (int64_t)op_evaluate(op, BF_INT, (long double[3]){a.value, b.value})};
}

TEST(never_claims_what_numbers_refute) {
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Ints *ints = ints_new(arena);
    const Graph *graph = ints->builder.graph;
    for (int trial = 0; trial < 20000; trial++) {
        const int n = g_rand_int_range(random, 1, 6);
        const int64_t port_values[] = {n, g_rand_int_range(random, 0, 6), 0, g_rand_int_range(random, 0, n),
                                       g_rand_int_range(random, -6, 6)};
        const Specimen a = sample_random(ints, random, port_values, 3);
        const Specimen b = sample_random(ints, random, port_values, 2);
        const Node *bound = integer_bound(&ints->builder, a.node);
        assert_int_equal(size_evaluate(graph, a.node, port_values), a.value);
        assert_true(!bound || size_evaluate(graph, bound, port_values) >= a.value);
        for (Op op = OP_LESS; op <= OP_NOT_EQUAL; op++)
            assert_int_equal(
                size_evaluate(graph, build_binary(&ints->builder, op, a.node, b.node), port_values),
                op_evaluate(op, BF_BOOL, (long double[3]){a.value, b.value}));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_polynomials_are_one_node),
        cmocka_unit_test(proves_what_indices_need),
        cmocka_unit_test(bounds_by_sizes),
        cmocka_unit_test(leaves_alone_what_would_overflow),
        cmocka_unit_test(never_claims_what_numbers_refute),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
