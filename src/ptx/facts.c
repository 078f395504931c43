/* Facts only ever weaken, so passes over the code soon stop changing them. */
#include "ptx/facts.h"

static const Fact PLAIN = {.kind = FACT_PLAIN};
static const Fact ANY = {.kind = FACT_ANY};

/* Of a number, the fact is that of the byte alone. Of an address, it is that of the whole. */
typedef struct Byte {
    Fact fact;
    int part;
} Byte;

typedef struct Finder {
    Arena *arena;
    const PtxCode *code;
    Facts facts;
    Byte **bytes; /* of each object, once it is written */
    bool *label_is_reached;
    bool has_changed;
} Finder;

static Fact number(uint64_t value) {
    return (Fact){.kind = FACT_NUMBER, .number = value};
}

Fact fact_of(const Facts *facts, Operand operand) {
    if (operand_is_number(operand))
        return number((uint64_t)operand.number);
    Fact fact = operand.kind == OPERAND_REGISTER ? facts->of_register[operand.id]
                : operand.kind == OPERAND_OBJECT ? (Fact){FACT_AT, operand.id, 0}
                                                 : PLAIN;
    if (fact.kind == FACT_AT || fact.kind == FACT_NUMBER)
        fact.number = operand.marks & MARK_NEGATED ? !fact.number : fact.number + (uint64_t)operand.number;
    return fact.kind == FACT_NONE ? PLAIN : fact;
}

static bool are_same(Fact a, Fact b) {
    return a.kind == b.kind && a.object == b.object && a.number == b.number;
}

/* For a value that goes where it is not followed. */
static void lose_sight_of(Finder *finder, Fact fact) {
    if (!fact_is_address(fact) || finder->facts.escapes[fact.object])
        return;
    finder->facts.escapes[fact.object] = finder->has_changed = true;
    const Byte *bytes = finder->bytes[fact.object];
    for (int i = 0; bytes && i < ptx_object(finder->code, fact.object).bytes; i++)
        lose_sight_of(finder, bytes[i].fact);
}

/* Of something that is worked out from these two in an unknown way. */
static Fact mixed(Finder *finder, Fact a, Fact b) {
    lose_sight_of(finder, a);
    lose_sight_of(finder, b);
    return MAX(a.kind, b.kind) > FACT_PLAIN ? ANY : PLAIN;
}

static Fact either(Finder *finder, Fact a, Fact b) {
    if (a.kind == FACT_NONE || are_same(a, b))
        return b;
    if (fact_is_address(a) && fact_is_address(b) && a.object == b.object)
        return (Fact){FACT_INSIDE, a.object, 0};
    return mixed(finder, a, b);
}

static void weaken(Finder *finder, Fact *known, Fact also) {
    const Fact both = either(finder, *known, also);
    finder->has_changed |= !are_same(*known, both);
    *known = both;
}

static void set_result(Finder *finder, Operand result, Fact fact) {
    if (result.kind != OPERAND_REGISTER)
        return;
    if (fact.kind == FACT_NUMBER)
        fact.number = ptx_low_bits(fact.number, ptx_register_bits(finder->code, result));
    weaken(finder, &finder->facts.of_register[result.id], fact);
}

/* NULL if what the object holds there is not followed. */
static Byte *bytes_at(Finder *finder, Fact address, int offset, int count) {
    const Object object = ptx_object(finder->code, address.object);
    const uint64_t first = address.number + offset;
    if (address.kind != FACT_AT || first % count || first >= (uint64_t)object.bytes ||
        first + count > (uint64_t)object.bytes)
        lose_sight_of(finder, address);
    if (finder->facts.escapes[address.object])
        return NULL;
    Byte **bytes = &finder->bytes[address.object];
    *bytes = *bytes ? *bytes : ARENA_ARRAY(finder->arena, Byte, object.bytes);
    return *bytes + first;
}

static void store(Finder *finder, Fact address, int offset, int count, Fact value) {
    Byte *bytes = fact_is_address(address) ? bytes_at(finder, address, offset, count) : NULL;
    if (!bytes)
        lose_sight_of(finder, value);
    for (int i = 0; bytes && i < count; i++) {
        if (fact_is_address(bytes[i].fact) && bytes[i].part != i)
            weaken(finder, &bytes[i].fact, ANY);
        weaken(finder, &bytes[i].fact,
               value.kind == FACT_NUMBER ? number(value.number >> 8 * i & 0xFF) : value);
        bytes[i].part = i;
    }
}

static Fact load(Finder *finder, Fact address, int offset, const Opcode *opcode) {
    const int count = opcode->type.bits / 8;
    const bool is_object = fact_is_address(address);
    if (is_object
            ? address.object == ARGUMENT_OBJECT
            : opcode->space == SPACE_GLOBAL || (opcode->space == SPACE_GENERIC && address.kind != FACT_ANY))
        return PLAIN;
    const Byte *bytes = is_object ? bytes_at(finder, address, offset, count) : NULL;
    if (!bytes)
        return count == sizeof(void *) && opcode->type.kind != 'f' ? ANY : PLAIN;

    bool is_number = true;
    bool is_address = count == sizeof(void *);
    uint64_t value = 0;
    for (int i = 0; i < count; i++) {
        is_number &= bytes[i].fact.kind == FACT_NUMBER;
        is_address &=
            fact_is_address(bytes[i].fact) && are_same(bytes[i].fact, bytes[0].fact) && bytes[i].part == i;
        value |= bytes[i].fact.number << 8 * i;
    }
    if (is_number || is_address)
        return is_number ? number(ptx_extended(value, opcode->type)) : bytes[0].fact;
    Fact whole = PLAIN;
    for (int i = 0; i < count; i++)
        whole = mixed(finder, whole, bytes[i].fact);
    return whole;
}

static void follow_access(Finder *finder, const Instruction *access) {
    const Fact address = fact_of(&finder->facts, access->operands[ptx_address_at(access)]);
    const int bytes = access->opcode->type.bits / 8;
    for (int lane = 0; lane < access->count - 1; lane++) {
        const Operand value = access->operands[ptx_first_lane_at(access) + lane];
        if (access->opcode->verb == VERB_ld)
            set_result(finder, value, load(finder, address, lane * bytes, access->opcode));
        else
            store(finder, address, lane * bytes, bytes, fact_of(&finder->facts, value));
    }
}

/* FACT_NONE unless it moves an address within its object. */
static Fact moved_address(const Finder *finder, const Instruction *instruction, const Fact *sources) {
    const Verb verb = instruction->opcode->verb;
    const int at = verb == VERB_mad ? 2 : verb == VERB_add && !fact_is_address(sources[0]);
    const Fact address = sources[at];
    uint64_t numbers[4] = {0};
    bool is_known = address.kind == FACT_AT;
    for (int i = 0; i < instruction->count - 1; i++) {
        if (i == at ? !fact_is_address(address) : fact_is_address(sources[i]))
            return (Fact){0};
        is_known &= i == at || sources[i].kind == FACT_NUMBER;
        numbers[i] = sources[i].number;
    }
    /* A compiler may add by setting bits that it knows to be 0. */
    if (verb == VERB_or &&
        !(is_known && numbers[1] < (uint64_t)ptx_object(finder->code, address.object).alignment))
        return (Fact){0};
    Fact moved = {is_known ? FACT_AT : FACT_INSIDE, address.object, 0};
    if (is_known)
        opcode_compute_integer(instruction->opcode, numbers, &moved.number);
    return moved;
}

/* FACT_NONE where no more is known than that the result comes from the sources. */
static Fact computed(Finder *finder, const Instruction *instruction, const Fact *sources) {
    const Opcode *opcode = instruction->opcode;
    uint64_t numbers[4] = {0};
    bool are_numbers = true;
    for (int i = 0; i < instruction->count - 1; i++) {
        are_numbers &= sources[i].kind == FACT_NUMBER;
        numbers[i] = sources[i].number;
        const bool decides = opcode->verb == VERB_and
                                 ? numbers[i] == 0
                                 : opcode->verb == VERB_or && opcode->type.kind == 'p' && numbers[i];
        if (decides && sources[i].kind == FACT_NUMBER)
            return sources[i];
    }
    Fact result = number(0);
    if (are_numbers && opcode_compute_integer(opcode, numbers, &result.number))
        return result;
    switch (opcode->verb) {
    case VERB_mov: return sources[0];
    case VERB_selp:
        return sources[2].kind == FACT_NUMBER ? sources[!sources[2].number]
                                              : either(finder, sources[0], sources[1]);
    case VERB_cvta:
        if (fact_is_address(sources[0]) && (opcode->space == SPACE_LOCAL || opcode->space == SPACE_PARAM))
            return sources[0];
        lose_sight_of(finder, sources[0]);
        return opcode->space == SPACE_GLOBAL ? PLAIN : ANY;
    case VERB_add:
    case VERB_sub:
    case VERB_mad:
    case VERB_or: return moved_address(finder, instruction, sources);
    default: return (Fact){0};
    }
}

static void follow_arithmetic(Finder *finder, const Instruction *instruction) {
    const int results = ptx_result_count(instruction);
    const Verb verb = instruction->opcode->verb;
    Fact sources[MOST_OPERANDS] = {0};
    bool is_simple = instruction->opcode->is_pure && results == 1 && instruction->count <= 5;
    for (int i = results; i < instruction->count; i++) {
        sources[i - results] = fact_of(&finder->facts, instruction->operands[i]);
        is_simple &= !(instruction->operands[i].marks & MARK_OPENS_VECTOR);
    }
    Fact result = is_simple ? computed(finder, instruction, sources) : (Fact){0};
    if (result.kind == FACT_NONE) {
        result = PLAIN;
        for (int i = 0; i < instruction->count - results; i++)
            result = mixed(finder, result, sources[i]);
        /* These never give a pointer. */
        result = verb == VERB_mul || verb == VERB_shl || verb == VERB_setp ? PLAIN : result;
    }
    for (int i = 0; i < results; i++)
        set_result(finder, instruction->operands[i], result);
}

static void make_pass(Finder *finder) {
    bool is_reached = true;
    for (guint at = 0; at < finder->code->instructions->len; at++) {
        const Instruction *instruction = ptx_instruction(finder->code, at);
        const Verb verb = instruction->opcode->verb;
        const Fact guard = instruction->guard.kind ? fact_of(&finder->facts, instruction->guard) : number(1);
        is_reached |= verb == VERB_label && finder->label_is_reached[instruction->operands[0].id];
        if (!is_reached || are_same(guard, number(0)))
            continue;
        finder->facts.runs[at] = true;
        if (verb == VERB_bra) {
            finder->has_changed |= !finder->label_is_reached[instruction->operands[0].id];
            finder->label_is_reached[instruction->operands[0].id] = true;
        }
        if (verb == VERB_bra || verb == VERB_ret)
            is_reached = guard.kind != FACT_NUMBER;
        else if (verb == VERB_ld || verb == VERB_st)
            follow_access(finder, instruction);
        else
            follow_arithmetic(finder, instruction);
    }
}

Facts facts_find(Arena *arena, const PtxCode *code) {
    Finder finder = {.arena = arena,
                     .code = code,
                     .facts = {ARENA_ARRAY(arena, Fact, code->register_bits->len),
                               ARENA_ARRAY(arena, bool, code->instructions->len),
                               ARENA_ARRAY(arena, bool, code->objects->len)},
                     .bytes = ARENA_ARRAY(arena, Byte *, code->objects->len),
                     .label_is_reached = ARENA_ARRAY(arena, bool, code->label_count),
                     .has_changed = true};
    while (finder.has_changed) {
        finder.has_changed = false;
        make_pass(&finder);
    }
    return finder.facts;
}
