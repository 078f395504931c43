/* Rewrites a kernel by its facts. An object that does not escape becomes cells: registers as wide as the
   narrowest access to each of its bytes allows. */
#include "ptx/facts.h"
#include "ptx/passes.h"

typedef struct CellByte {
    int narrowest; /* in bytes */
    Operand cell;  /* that starts here */
} CellByte;

typedef struct Resolver {
    PtxCode *code;
    Facts facts;
    CellByte **bytes; /* of each object */
} Resolver;

static bool is_access(const Instruction *instruction) {
    return instruction->opcode->verb == VERB_ld || instruction->opcode->verb == VERB_st;
}

static bool is_in_cells(const Resolver *resolver, Fact address) {
    return fact_is_address(address) && address.object != ARGUMENT_OBJECT &&
           !resolver->facts.escapes[address.object];
}

static Fact address_of(const Resolver *resolver, const Instruction *access) {
    return fact_of(&resolver->facts, access->operands[ptx_address_at(access)]);
}

static void measure_cells(Arena *arena, Resolver *resolver, const Instruction *access) {
    const Fact address = address_of(resolver, access);
    if (!is_in_cells(resolver, address))
        return;
    CellByte **bytes = &resolver->bytes[address.object];
    *bytes = *bytes ? *bytes : ARENA_ARRAY(arena, CellByte, ptx_object(resolver->code, address.object).bytes);
    const int width = access->opcode->type.bits / 8;
    for (int i = 0; i < width * (access->count - 1); i++) {
        CellByte *byte = &(*bytes)[address.number + i];
        byte->narrowest = byte->narrowest ? MIN(byte->narrowest, width) : width;
    }
}

/* OPERAND_NONE if those bytes are several. */
static Operand cell_for(PtxCode *code, CellByte *first, int width) {
    for (int i = 0; i < width; i++)
        if (first[i].narrowest < width)
            return (Operand){0};
    if (!first->cell.kind)
        first->cell = ptx_new_register(code, 8 * width);
    return first->cell;
}

/* A cell of one byte has 16 bits, of which the upper ones mean nothing. */
static Operand read_cells(PtxCode *code, CellByte *first, int width) {
    const Operand cell = cell_for(code, first, width);
    if (cell.kind)
        return cell;
    const Operand low = read_cells(code, first, width / 2);
    const Operand high = read_cells(code, first + width / 2, width / 2);
    if (width > 2)
        return PTX_COMPUTE(code, 8 * width, opcode_of("mov.b%d", 8 * width),
                           ptx_marked(low, MARK_OPENS_VECTOR), ptx_marked(high, MARK_CLOSES_VECTOR));
    const Operand masked = PTX_COMPUTE(code, 16, opcode_of("and.b16"), low, ptx_integer(0xFF));
    const Operand shifted = PTX_COMPUTE(code, 16, opcode_of("shl.b16"), high, ptx_integer(8));
    return PTX_COMPUTE(code, 16, opcode_of("or.b16"), masked, shifted);
}

static void write_cells(PtxCode *code, CellByte *first, int width, Operand value) {
    const Operand cell = cell_for(code, first, width);
    if (cell.kind) {
        ptx_move(code, cell, value);
        return;
    }
    Operand low = value;
    Operand high;
    if (operand_is_number(value)) {
        low = ptx_integer((int64_t)ptx_low_bits(value.number, 4 * width));
        high = ptx_integer((int64_t)ptx_low_bits(value.number >> 4 * width, 4 * width));
    } else if (width == 2) {
        high = PTX_COMPUTE(code, 16, opcode_of("shr.u16"), value, ptx_integer(8));
    } else {
        low = ptx_new_register(code, 4 * width);
        high = ptx_new_register(code, 4 * width);
        PTX_ADD(code, opcode_of("mov.b%d", 8 * width), ptx_marked(low, MARK_OPENS_VECTOR),
                ptx_marked(high, MARK_CLOSES_VECTOR), value);
    }
    write_cells(code, first, width / 2, low);
    write_cells(code, first + width / 2, width / 2, high);
}

/* A load or a store may have a register that is wider than its type. */
static void access_cells(Resolver *resolver, PtxType type, CellByte *first, Operand value, bool loads) {
    PtxCode *code = resolver->code;
    const Fact fact = fact_of(&resolver->facts, value);
    const int bits = value.kind == OPERAND_REGISTER ? ptx_register_bits(code, value) : type.bits;
    const char sign = type.kind == 's' ? 's' : 'u';
    if (!loads) {
        const int cell_bits = MAX(type.bits, 16);
        if (fact.kind == FACT_NUMBER)
            value = ptx_integer((int64_t)ptx_low_bits(fact.number, type.bits));
        else if (bits > cell_bits)
            value = PTX_COMPUTE(code, cell_bits, opcode_of("cvt.u%d.u%d", cell_bits, bits), value);
        write_cells(code, first, type.bits / 8, value);
    } else if (fact.kind == FACT_NUMBER) {
        ptx_move(code, value, ptx_integer((int64_t)fact.number));
    } else if (value.kind == OPERAND_REGISTER) {
        const Operand read = read_cells(code, first, type.bits / 8);
        if (bits == type.bits)
            ptx_move(code, value, read);
        else
            PTX_ADD(code, opcode_of("cvt.%c%d.%c%d", sign, bits, sign, type.bits), value, read);
    }
}

static void resolve_access(Resolver *resolver, Instruction access) {
    const Fact address = address_of(resolver, &access);
    const Opcode *opcode = access.opcode;
    if (is_in_cells(resolver, address)) {
        CellByte *first = resolver->bytes[address.object] + address.number;
        for (int lane = 0; lane < access.count - 1; lane++)
            access_cells(resolver, opcode->type, first + lane * opcode->type.bits / 8,
                         ptx_marked(access.operands[ptx_first_lane_at(&access) + lane], 0),
                         opcode->verb == VERB_ld);
        return;
    }
    const bool is_argument = fact_is_address(address) && address.object == ARGUMENT_OBJECT;
    if (is_argument && address.kind == FACT_AT)
        access.operands[ptx_address_at(&access)] =
            ptx_address((Operand){.kind = OPERAND_OBJECT, .id = ARGUMENT_OBJECT}, (int64_t)address.number);
    if (is_argument && (address.kind == FACT_AT || !resolver->facts.escapes[ARGUMENT_OBJECT]))
        access.opcode = opcode_in_space(opcode, SPACE_PARAM);
    else if (opcode->space == SPACE_PARAM && !is_argument)
        access.opcode = opcode_in_space(opcode, SPACE_LOCAL);
    else if (opcode->space == SPACE_GENERIC && address.kind == FACT_PLAIN)
        access.opcode = opcode_in_space(opcode, SPACE_GLOBAL);
    g_array_append_val(resolver->code->instructions, access);
}

static void resolve_arithmetic(Resolver *resolver, const Instruction *instruction) {
    PtxCode *code = resolver->code;
    const Operand *operands = instruction->operands;
    const Verb verb = instruction->opcode->verb;
    const bool is_simple = instruction->opcode->is_pure && ptx_result_count(instruction) == 1;
    const Fact result = is_simple ? fact_of(&resolver->facts, operands[0]) : (Fact){0};
    const Fact choice = verb == VERB_selp ? fact_of(&resolver->facts, operands[3]) : (Fact){0};
    if (result.kind == FACT_NUMBER || is_in_cells(resolver, result))
        ptx_move(code, operands[0], ptx_integer((int64_t)result.number));
    else if (choice.kind == FACT_NUMBER)
        ptx_move(code, operands[0], operands[1 + !choice.number]);
    else if (verb == VERB_cvta && fact_is_address(result) && !resolver->facts.escapes[result.object])
        ptx_move(code, operands[0], operands[1]); /* the argument's address stays in its own space */
    else
        g_array_append_val(code->instructions, *instruction);
}

void ptx_resolve(PtxCode *code) {
    g_autoptr(Arena) scratch = arena_create();
    Resolver resolver = {code, facts_find(scratch, code),
                         ARENA_ARRAY(scratch, CellByte *, code->objects->len)};
    gsize count = 0;
    g_autofree Instruction *given = g_array_steal(code->instructions, &count);
    for (gsize at = 0; at < count; at++)
        if (resolver.facts.runs[at] && is_access(&given[at]))
            measure_cells(scratch, &resolver, &given[at]);

    for (gsize at = 0; at < count; at++) {
        Instruction *instruction = &given[at];
        if (!resolver.facts.runs[at])
            continue;
        if (instruction->guard.kind && fact_of(&resolver.facts, instruction->guard).kind == FACT_NUMBER)
            instruction->guard = (Operand){0};
        const guint first = code->instructions->len;
        if (is_access(instruction))
            resolve_access(&resolver, *instruction);
        else
            resolve_arithmetic(&resolver, instruction);
        for (guint added = first; added < code->instructions->len; added++)
            ptx_instruction(code, added)->guard = instruction->guard;
    }
}
