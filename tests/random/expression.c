/* Types, variables, and the filling of templates. */
#include "generator.h"

#include <string.h>

enum {
    MOST_PARAMETERS_MADE = 24,
    MOST_ATTEMPTS = 30,
    EXTENT_LETTERS = 4,
    DEEPEST_EXPRESSION = 3,
    DENSE_FAVOUR = 4
};

/* One use of a rule. */
typedef struct Filling {
    Generator *generator;
    Type type;
    Extent *extents[EXTENT_LETTERS];
    GPtrArray *written; /* Variable, the subject first */
    int depth;          /* how many more levels of rules may follow */
} Filling;

int generator_below(Generator *generator, int count) {
    return g_rand_int_range(generator->random, 0, count);
}

bool generator_percent(Generator *generator, int chance) {
    return generator_below(generator, 100) < chance;
}

void *generator_pick(Generator *generator, const GPtrArray *list) {
    return list->len ? list->pdata[generator_below(generator, (int)list->len)] : NULL;
}

const char *generator_name(Generator *generator, const char *stem) {
    return arena_printf(generator->arena, "%s%d", stem, generator->name_count++);
}

/* Picks among candidates that come one at a time, each in proportion to its weight. */
static bool takes_the_lead(Generator *generator, int weight, int *total) {
    *total += weight;
    return weight > 0 && generator_below(generator, *total) < weight;
}

/* Types */

Type type_named(char letter, Extent *rows, Extent *cols) {
    const Element *element = ELEMENTS;
    while (element->letter != letter)
        element++;
    return (Type){element, (rows != NULL) + (cols != NULL), {rows, cols}};
}

static Extent *extent_random(Generator *generator) {
    if (generator->is_plain && generator_percent(generator, 90))
        return generator->extents->pdata[generator_percent(generator, generator->is_dense ? 80 : 20)];
    return generator_percent(generator, 60) ? generator->extents->pdata[generator_percent(generator, 35)]
                                            : generator_pick(generator, generator->extents);
}

static bool type_is_too_large(Type type) {
    return type.rank == 2 && !type.element->is_operator && type.extent[0]->is_long && type.extent[1]->is_long;
}

static bool element_is_floating(const Element *element) {
    return element->letter == 'R' || element->letter == ELEMENT_COMPLEX;
}

static bool element_is_allowed(const Generator *generator, const Element *element) {
    if (generator->is_plain)
        return element->letter == (generator->is_complex ? ELEMENT_COMPLEX : 'R');
    return generator->is_complex || element->letter != ELEMENT_COMPLEX;
}

Type type_random(Generator *generator) {
    Type type = {.rank = generator_percent(generator, 25) ? 0 : 1 + generator_percent(generator, 20)};
    int total = 0;
    for (const Element *element = ELEMENTS; element->letter; element++)
        if (element_is_allowed(generator, element) && takes_the_lead(generator, element->weight, &total))
            type.element = element;
    for (int axis = 0; axis < type.rank; axis++)
        type.extent[axis] = extent_random(generator);
    return type_is_too_large(type) ? type_random(generator) : type;
}

bool type_varies(Type type) {
    return (type.rank > 0 && type.extent[0]->varies) || (type.rank > 1 && type.extent[1]->varies);
}

static bool types_equal(Type a, Type b) {
    return a.element == b.element && a.extent[0] == b.extent[0] && a.extent[1] == b.extent[1];
}

const char *type_spell(Arena *arena, Type type) {
    const char *element = type.element->spelling;
    if (type.rank == 0)
        return element;
    if (type.rank == 1)
        return arena_printf(arena, "vector<%s>[%s]", element, type.extent[0]->text);
    return arena_printf(arena, "%s<%s>[%s, %s]", type.element->is_operator ? "sparse" : "matrix", element,
                        type.extent[0]->text, type.extent[1]->text);
}

/* Variables */

static const char *pick_qualifiers(Generator *generator, const char *const *list) {
    return list[generator_below(generator, (int)g_strv_length((char **)list))];
}

static void qualify(Generator *generator, Variable *parameter) {
    const Type type = parameter->type;
    if (type.element->is_operator || !element_is_floating(type.element))
        return;
    if (type.rank == 1 && generator_percent(generator, 10))
        parameter->storage = "strided ";
    if (type.rank == 2 && generator_percent(generator, 25))
        parameter->storage = "rowmajor ";
    const char *const *const structures[] = {BANDS, TRIANGLES, SYMMETRIES, SYMMETRIES};
    const int choices = type.extent[0] == type.extent[1] ? G_N_ELEMENTS(structures) : 1;
    if (type.rank == 2 && generator_percent(generator, choices > 1 ? 60 : 20))
        parameter->structure = pick_qualifiers(generator, structures[generator_below(generator, choices)]);
}

Variable *parameter_add(Generator *generator, Type type, const char *mode) {
    Variable *parameter = ARENA_NEW(generator->arena, Variable, generator_name(generator, "p"), type, mode,
                                    strstr(mode, "out") ? 0 : NO_WRITER, NULL, NULL);
    qualify(generator, parameter);
    g_ptr_array_add(generator->parameters, parameter);
    return parameter;
}

/* Without `taken`, the variable need not be writable. Those that can change make for more dependences. */
static Variable *variable_pick(Generator *generator, const Type *type, GPtrArray *taken) {
    const GPtrArray *groups[] = {generator->parameters, generator->locals};
    Variable *chosen = NULL;
    int total = 0;
    for (size_t group = 0; group < G_N_ELEMENTS(groups); group++)
        FOR_EACH (Variable, variable, groups[group])
            if ((!type || types_equal(variable->type, *type)) &&
                (!taken || (variable->writer == generator->def_depth && !list_contains(taken, variable))) &&
                takes_the_lead(generator, variable->writer == NO_WRITER ? 1 : 3, &total))
                chosen = variable;
    return chosen;
}

static bool can_add_parameter(const Generator *generator, Type type) {
    return generator->parameters->len < MOST_PARAMETERS_MADE && !type_varies(type);
}

Variable *variable_to_write(Generator *generator, const Type *type, GPtrArray *taken) {
    Variable *variable = variable_pick(generator, type, taken);
    if (!variable && type && generator->def_depth == 0 && can_add_parameter(generator, *type))
        return parameter_add(generator, *type, "inout ");
    return variable;
}

static Variable *variable_to_read(Generator *generator, Type type) {
    Variable *variable = variable_pick(generator, &type, NULL);
    if (!can_add_parameter(generator, type) || (variable && generator_percent(generator, 92)))
        return variable;
    const bool is_data = !type.element->is_operator;
    return parameter_add(generator, type, is_data && generator_percent(generator, 15) ? "setup " : "");
}

/* Templates */

static bool bind_extent(Filling *filling, char letter, Extent *extent) {
    Extent **bound = &filling->extents[letter - 'a'];
    *bound = *bound ? *bound : extent;
    return *bound == extent;
}

static Extent *read_extent(Filling *filling, const char **at) {
    const char letter = *(*at)++;
    bind_extent(filling, letter, extent_random(filling->generator));
    return filling->extents[letter - 'a'];
}

static Type read_type(Filling *filling, const char **at) {
    const char letter = *(*at)++;
    Type type =
        type_named(letter == 'X' || letter == 'F' ? filling->type.element->letter : letter, NULL, NULL);
    if (**at == 's') {
        (*at)++;
        return type_named(type.element->letter, filling->type.extent[0], filling->type.extent[1]);
    }
    while (g_ascii_islower(**at))
        type.extent[type.rank++] = read_extent(filling, at);
    return type;
}

static bool match_type(Filling *filling, const char *pattern) {
    const Type *type = &filling->type;
    const char letter = type->element->letter;
    if (pattern[0] == 'X'   ? type->element->is_operator
        : pattern[0] == 'F' ? !element_is_floating(type->element)
                            : pattern[0] != letter)
        return false;
    if (pattern[1] == 's')
        return true;
    bool matches = (int)strlen(pattern + 1) == type->rank;
    for (int axis = 0; matches && axis < type->rank; axis++)
        matches = bind_extent(filling, pattern[1 + axis], type->extent[axis]);
    return matches;
}

static const Slice *choose_slice(Filling *filling, const char *letters) {
    const Extent *part = filling->extents[letters[0] - 'a'];
    const Extent *whole = filling->extents[letters[1] - 'a'];
    const Slice *chosen = NULL;
    int total = 0;
    FOR_EACH (Slice, slice, filling->generator->slices)
        if ((!part || part == slice->part) && (!whole || whole == slice->whole) &&
            takes_the_lead(filling->generator, 1, &total))
            chosen = slice;
    if (chosen) {
        bind_extent(filling, letters[0], chosen->part);
        bind_extent(filling, letters[1], chosen->whole);
    }
    return chosen;
}

static const char *expression_at_depth(Generator *generator, Type type, int depth);

static const char *index_random(Filling *filling, const Extent *extent) {
    Generator *generator = filling->generator;
    const Index *index = generator_pick(generator, generator->indices);
    if (index && index->extent == extent && generator_percent(generator, 80))
        return index->name;
    if (!extent->positive)
        return NULL;
    if (generator_percent(generator, 50))
        return generator_percent(generator, 50) ? "0"
                                                : arena_printf(generator->arena, "(%s - 1)", extent->text);
    const char *any = expression_at_depth(generator, type_named('I', NULL, NULL), filling->depth);
    return arena_printf(generator->arena, "mod(%s, %s)", any, extent->text);
}

static const char *name_variable(Filling *filling, char sign, Type type) {
    Variable *variable = type_is_too_large(type) ? NULL
                         : sign == '!'           ? variable_to_read(filling->generator, type)
                                       : variable_to_write(filling->generator, &type, filling->written);
    if (variable && sign == '&')
        g_ptr_array_add(filling->written, variable);
    return variable ? variable->name : NULL;
}

static const char *name_triangle(Generator *generator, Type type) {
    if (type_is_too_large(type) || !can_add_parameter(generator, type))
        return NULL;
    Variable *triangle = parameter_add(generator, type, "");
    triangle->structure = pick_qualifiers(generator, TRIANGLES);
    return triangle->name;
}

/* The text for the hole or the plain character at `*at`, or NULL if there is none. */
static const char *fill_hole(Filling *filling, const char **at) {
    Generator *generator = filling->generator;
    const char sign = *(*at)++;
    switch (sign) {
    case '@': return expression_at_depth(generator, read_type(filling, at), filling->depth);
    case '!': return **at == '=' ? "!" : name_variable(filling, sign, read_type(filling, at));
    case '&': return name_variable(filling, sign, read_type(filling, at));
    case '|': return name_triangle(generator, read_type(filling, at));
    case '%': return ((Variable *)filling->written->pdata[0])->name;
    case '$': return read_extent(filling, at)->text;
    case '#': return index_random(filling, read_extent(filling, at));
    case '^': *at += 2; return choose_slice(filling, *at - 2)->range;
    case '~': return arena_printf(generator->arena, "0.%d", 401 + generator_below(generator, 598));
    case '?': return arena_printf(generator->arena, "%d", generator_below(generator, 5));
    default: return arena_printf(generator->arena, "%c", sign);
    }
}

static const char *fill_template(Filling *filling, const char *template) {
    /* A range comes after the array that it selects from, but decides its extent. */
    for (const char *at = template; (at = strchr(at, '^')); at++)
        if (!choose_slice(filling, at + 1))
            return NULL;
    GString *text = arena_text(filling->generator->arena);
    for (const char *at = template; *at;) {
        const char *piece = fill_hole(filling, &at);
        if (!piece)
            return NULL;
        g_string_append(text, piece);
    }
    return text->str;
}

/* A matrix that stores only some of its elements is assigned as a whole. */
static bool suits_subject(const Rule *rule, const Variable *subject) {
    return !subject || !subject->structure || !strstr(rule->text, "%[");
}

static int weight_of(const Generator *generator, const Rule *rule) {
    const bool has_matrix =
        strstr(rule->text, "Faa") || strstr(rule->text, "Fac") || strstr(rule->text, "Fca");
    return rule->weight * (generator->is_dense && has_matrix ? DENSE_FAVOUR : 1);
}

static const char *apply_some_rule(Filling blank, const Rule *rules, Variable *subject) {
    Generator *generator = blank.generator;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const Rule *chosen = NULL;
        int total = 0;
        for (const Rule *rule = rules; rule->type; rule++) {
            Filling trial = blank;
            if ((generator->is_complex || !strchr(rule->text, ELEMENT_COMPLEX)) &&
                suits_subject(rule, subject) && match_type(&trial, rule->type) &&
                takes_the_lead(generator, weight_of(generator, rule), &total))
                chosen = rule;
        }
        if (!chosen)
            return NULL;
        Filling filling = blank;
        match_type(&filling, chosen->type);
        filling.written = arena_list(generator->arena);
        if (subject)
            g_ptr_array_add(filling.written, subject);
        const guint parameter_count = generator->parameters->len;
        const char *text = fill_template(&filling, chosen->text);
        if (text)
            return text;
        g_ptr_array_set_size(generator->parameters, (int)parameter_count);
    }
    return NULL;
}

/* NULL only for a type that is too large, or an operator that nothing in scope can make. */
static const char *expression_at_depth(Generator *generator, Type type, int depth) {
    if (type_is_too_large(type))
        return NULL;
    const Filling filling = {.generator = generator, .type = type, .depth = depth - 1};
    const int chance = type.element->is_operator ? 35 : 65;
    const char *text = depth > 0 && generator_percent(generator, chance)
                           ? apply_some_rule(filling, EXPRESSIONS, NULL)
                           : NULL;
    if (text)
        return text;
    const Variable *variable = generator_percent(generator, 94) ? variable_to_read(generator, type) : NULL;
    return variable ? variable->name : apply_some_rule(filling, LEAVES, NULL);
}

const char *expression_random(Generator *generator, Type type) {
    return expression_at_depth(generator, type,
                               1 + generator_below(generator, DEEPEST_EXPRESSION - generator->is_plain));
}

const char *statement_random(Generator *generator, Variable *subject) {
    const Filling filling = {.generator = generator,
                             .type = subject->type,
                             .depth = generator_below(generator, DEEPEST_EXPRESSION - generator->is_plain)};
    return apply_some_rule(filling, STATEMENTS, subject);
}
