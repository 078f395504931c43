#include "cli/value.h"

#include "data/generate.h"
#include "data/mtx.h"
#include "data/number.h"
#include "data/progress.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_RANDOM_ENTRIES_A_ROW = 8 };

static const char *const FILL_WORDS[] = {"zeros", "ones", "random", "rhs", NULL};

static bool read_element(const Port *port, const char *text, Number *value, GError **error) {
    if (port->type != BF_ENUM)
        return number_parse_any(text, port->type, value, error);
    g_autoptr(GString) members = g_string_new(NULL);
    FOR_EACH (char, member, port->enumeration->members) {
        *value = member_at;
        if (g_str_equal(member, text))
            return true;
        g_string_append_printf(members, "%s%s", member_at ? ", " : "", member);
    }
    return BAD_INPUT(error, "'%s' is not one of %s", text, members->str);
}

/* Each takes over its array, which is NULL after a failure, and turns it into the kind that the port has. */
static bool give_dense(Arena *arena, const Port *port, DenseArray *array, Argument *argument,
                       GError **error) {
    if (!port_is_operator(port))
        return (argument->dense = arena_adopt_dense(arena, array)) != NULL;
    argument->sparse = array ? arena_adopt_sparse(arena, sparse_from_dense(array, error)) : NULL;
    dense_free(array);
    return argument->sparse != NULL;
}

static bool give_sparse(Arena *arena, const Port *port, SparseArray *matrix, Argument *argument,
                        GError **error) {
    if (port_is_operator(port))
        return (argument->sparse = arena_adopt_sparse(arena, matrix)) != NULL;
    argument->dense = matrix ? arena_adopt_dense(arena, dense_from_sparse(matrix, port->type, error)) : NULL;
    sparse_free(matrix);
    return argument->dense != NULL;
}

/* Lists */

typedef struct ListReader {
    const Port *port;
    const char *next;
    GArray *elements;  /* Number, row after row */
    int64_t extent[2]; /* -1 until a list of that depth has ended */
    GError **error;
} ListReader;

static bool accept(ListReader *reader, char sign) {
    while (g_ascii_isspace(*reader->next))
        reader->next++;
    const bool found = *reader->next == sign;
    reader->next += found && sign;
    return found;
}

static bool refuse_list(const ListReader *reader) {
    return BAD_INPUT(reader->error, "expected a list such as %s, but found %s%.20s%s",
                     reader->port->shape.rank == 1 ? "[1,2,3]" : "[[1,2],[3,4]]",
                     *reader->next ? "'" : "its end", reader->next, *reader->next ? "'" : "");
}

static bool read_list_element(ListReader *reader) {
    g_autofree char *word = g_strndup(reader->next, strcspn(reader->next, ",[]"));
    const size_t length = strlen(word);
    if (!*g_strstrip(word))
        return refuse_list(reader);
    reader->next += length;
    Number value = 0;
    return read_element(reader->port, word, &value, reader->error) &&
           g_array_append_val(reader->elements, value);
}

static bool read_list_at_depth(ListReader *reader, int depth) {
    if (depth == reader->port->shape.rank || depth == G_N_ELEMENTS(reader->extent))
        return read_list_element(reader);
    if (!accept(reader, '['))
        return refuse_list(reader);
    int64_t length = 0;
    for (; !accept(reader, ']'); length++) {
        if (length > 0 && !accept(reader, ','))
            return refuse_list(reader);
        if (!read_list_at_depth(reader, depth + 1))
            return false;
    }
    if (reader->extent[depth] >= 0 && reader->extent[depth] != length)
        return BAD_INPUT(reader->error, "one row has a length of %" PRId64 ", and another of %" PRId64,
                         reader->extent[depth], length);
    reader->extent[depth] = length;
    return true;
}

static DenseArray *read_list(const Port *port, const char *text, GError **error) {
    g_autoptr(GArray) elements = g_array_new(FALSE, FALSE, sizeof(Number));
    ListReader reader = {port, text, elements, {-1, -1}, error};
    if (!read_list_at_depth(&reader, 0) || !(accept(&reader, '\0') || refuse_list(&reader)))
        return NULL;
    const int64_t cols = port->shape.rank == 1 ? 1 : MAX(reader.extent[1], 0);
    DenseArray *array = dense_new(port->type, reader.extent[0], cols, error);
    for (int64_t k = 0; array && k < elements->len; k++)
        dense_set(array, k / cols + k % cols * array->rows, g_array_index(elements, Number, k));
    return array;
}

/* Files */

static bool names_file(const char *text) {
    return g_str_has_suffix(text, ".mtx") || strchr(text, '/') || g_file_test(text, G_FILE_TEST_EXISTS);
}

static bool read_file(Arena *arena, const Port *port, const char *path, Argument *argument, GError **error) {
    if (port_is_operator(port))
        return give_sparse(arena, port, mtx_read_sparse(path, port->type, error), argument, error);
    if (!give_dense(arena, port, mtx_read_dense(path, port->type, error), argument, error))
        return false;
    DenseArray *array = argument->dense;
    if (port->shape.rank == 1 && array->rows == 1)
        *array = (DenseArray){array->type, array->cols, 1, array->elements};
    if ((port->shape.rank < 2 && array->cols != 1) || (port->shape.rank == 0 && array->rows != 1))
        return BAD_INPUT(error, "%s holds a %" PRId64 " x %" PRId64 " matrix, not a %s", path, array->rows,
                         array->cols, port->shape.rank ? "vector" : "scalar");
    return true;
}

bool value_read(Arena *arena, const Port *port, const char *text, Argument *argument, GError **error) {
    const int rank = port->shape.rank;
    Number element = 0;
    if (g_strv_contains(FILL_WORDS, text) || read_element(port, text, &element, NULL))
        return rank > 0 || value_fill(arena, port, text, (int64_t[]){1, 1}, argument, error);
    if (text[0] == '[' && rank > 0)
        return give_dense(arena, port, read_list(port, text, error), argument, error);
    if (rank > 0 ? names_file(text) : g_str_has_suffix(text, ".mtx"))
        return read_file(arena, port, text, argument, error);
    if (rank == 2 && generate_is_matrix_name(text)) {
        SHOW_PROGRESS("generating %s", text);
        return give_sparse(arena, port, generate_matrix(text, error), argument, error);
    }
    if (rank == 0)
        return read_element(port, text, &element, error);
    return BAD_INPUT(error, "'%s' is not a %s; give a list, a .mtx file, %sones, zeros, random or one %s%s",
                     text, rank == 1 ? "vector" : "matrix", rank == 1 ? "" : "FAMILY:SIZE, ",
                     element_name(port->type),
                     port_is_operator(port) ? "; --bind gives an operator an expression" : "");
}

/* Fills */

/* Rows are ragged, unsorted and may repeat a column, so that `check` meets all that a caller may pass. */
static SparseArray *fill_sparse(bf_type type, const int64_t extent[2], int longest_row, guint32 seed,
                                GError **error) {
    SparseArray *matrix = sparse_new(type, extent[0], extent[1], extent[0] * longest_row, error);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int64_t row = 0, k = 0; matrix && extent[1] > 0 && row < extent[0]; row++) {
        for (int length = g_rand_int_range(random, 0, longest_row + 1); length > 0; length--, k++) {
            matrix->column[k] = g_rand_int_range(random, 0, (gint32)extent[1]);
            matrix->value[k] = g_rand_double_range(random, -1, 1);
            if (matrix->imaginary)
                matrix->imaginary[k] = g_rand_double_range(random, -1, 1);
        }
        matrix->row_start[row + 1] = k;
    }
    return matrix;
}

bool value_fill(Arena *arena, const Port *port, const char *text, const int64_t extent[2], Argument *argument,
                GError **error) {
    const guint32 seed = g_str_hash(port->name);
    Number element = g_str_equal(text, "ones");
    const bool is_word = g_strv_contains(FILL_WORDS, text);
    if (!is_word && !read_element(port, text, &element, error))
        return false;
    const bool random = g_str_equal(text, "random");
    if (port_is_operator(port) && (random || g_str_equal(text, "zeros")))
        return give_sparse(
            arena, port, fill_sparse(port->type, extent, random ? MOST_RANDOM_ENTRIES_A_ROW : 0, seed, error),
            argument, error);
    DenseArray *array = dense_new(port->type, extent[0], extent[1], error);
    if (array && random)
        generate_random(array, seed);
    else if (array && g_str_equal(text, "rhs"))
        generate_right_hand_side(array);
    else if (array)
        dense_fill(array, element);
    return give_dense(arena, port, array, argument, error);
}

static void append_list(GString *text, const Port *port, const DenseArray *array, int depth, int64_t at) {
    if (depth == port->shape.rank) {
        port_append_element(text, port, dense_number(array, at));
        return;
    }
    g_string_append_c(text, '[');
    for (int64_t i = 0; i < (depth == 0 ? array->rows : array->cols); i++) {
        g_string_append(text, i ? ", " : "");
        append_list(text, port, array, depth + 1, at + (depth == 0 ? i : i * array->rows));
    }
    g_string_append_c(text, ']');
}

void value_append(GString *text, const Port *port, const DenseArray *array) {
    append_list(text, port, array, 0, 0);
}
