/* What PTX's integer instructions compute, for folding constants and for the interpreter. */
#include "ptx/opcode.h"

__extension__ typedef __int128 Wide;
__extension__ typedef unsigned __int128 WideBits;

static Wide number_of(uint64_t bits, PtxType type) {
    const uint64_t extended = ptx_extended(bits, type);
    return type.kind == 's' ? (Wide)(int64_t)extended : (Wide)extended;
}

static uint64_t product(const Opcode *opcode, Wide a, Wide b) {
    return (uint64_t)((WideBits)a * (WideBits)b >> (OPCODE_HAS(opcode, hi) ? opcode->type.bits : 0));
}

static int bit_length(uint64_t bits) {
    return bits ? 64 - __builtin_clzll(bits) : 0;
}

static uint64_t reversed(uint64_t bits, int count) {
    uint64_t result = 0;
    for (int i = 0; i < count; i++)
        result = result << 1 | (bits >> i & 1);
    return result;
}

static uint64_t extracted(Wide from, PtxType type, uint8_t first, uint8_t count) {
    return count ? ptx_extended((uint64_t)(from >> MIN(first, 64)), (PtxType){type.kind, MIN(count, 64)}) : 0;
}

static uint64_t inserted(uint64_t field, uint64_t into, uint8_t first, uint8_t count) {
    const uint64_t mask = (uint64_t)((((WideBits)1 << MIN(count, 64)) - 1) << MIN(first, 64));
    return (into & ~mask) | ((uint64_t)((WideBits)field << MIN(first, 64)) & mask);
}

static uint64_t permuted(uint64_t bytes, uint64_t choices) {
    uint64_t result = 0;
    for (int i = 0; i < 4; i++, choices >>= 4) {
        const uint8_t byte = (uint8_t)(bytes >> 8 * (choices & 7));
        result |= (uint64_t)(choices & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    return result;
}

static uint64_t funnelled(const Opcode *opcode, uint64_t both, uint32_t amount) {
    amount = OPCODE_HAS(opcode, clamp) ? MIN(amount, 32) : amount % 32;
    return OPCODE_HAS(opcode, l) ? both << amount >> 32 : both >> amount;
}

static uint64_t highest_bit(const Opcode *opcode, Wide of) {
    const int length = bit_length((uint64_t)(of < 0 ? ~of : of));
    return length == 0 ? UINT32_MAX
                       : (uint64_t)(OPCODE_HAS(opcode, shiftamt) ? opcode->type.bits - length : length - 1);
}

bool opcode_compute_integer(const Opcode *opcode, const uint64_t sources[4], uint64_t *result) {
    PtxType type = opcode->type;
    if (!type.kind || type.kind == 'f' || opcode->source_type.kind == 'f' || OPCODE_HAS(opcode, sat))
        return false;
    const Wide a = number_of(sources[0], opcode->source_type);
    const Wide b = number_of(sources[1], opcode->source_type);
    const uint32_t shift = MIN((uint32_t)sources[1], 64);
    const uint64_t both = (uint64_t)b << 32 | (uint32_t)a;
    Wide exact = 0;
    switch (opcode->verb) {
    case VERB_mov:
    case VERB_cvt: exact = a; break;
    case VERB_add: exact = a + b; break;
    case VERB_sub: exact = a - b; break;
    case VERB_mul: exact = product(opcode, a, b); break;
    case VERB_mad: exact = product(opcode, a, b) + sources[2]; break;
    case VERB_div: exact = b ? a / b : -1; break;
    case VERB_rem: exact = b ? a % b : -1; break;
    case VERB_neg: exact = -a; break;
    case VERB_abs: exact = a < 0 ? -a : a; break;
    case VERB_min: exact = MIN(a, b); break;
    case VERB_max: exact = MAX(a, b); break;
    case VERB_and: exact = a & b; break;
    case VERB_or: exact = a | b; break;
    case VERB_xor: exact = a ^ b; break;
    case VERB_not: exact = ~a; break;
    case VERB_shl: exact = (uint64_t)((WideBits)a << shift); break;
    case VERB_shr: exact = a >> shift; break;
    case VERB_shf: exact = funnelled(opcode, both, (uint32_t)sources[2]); break;
    case VERB_bfe: exact = extracted(a, type, (uint8_t)sources[1], (uint8_t)sources[2]); break;
    case VERB_bfi: exact = inserted(sources[0], sources[1], (uint8_t)sources[2], (uint8_t)sources[3]); break;
    case VERB_prmt: exact = permuted(both, sources[2]); break;
    case VERB_popc: exact = __builtin_popcountll((uint64_t)a); break;
    case VERB_clz: exact = type.bits - bit_length((uint64_t)a); break;
    case VERB_brev: exact = reversed((uint64_t)a, type.bits); break;
    case VERB_bfind: exact = highest_bit(opcode, a); break;
    case VERB_setp: exact = opcode_comparison_holds(opcode, a<b, a == b, a> b); break;
    case VERB_selp: exact = sources[2] & 1 ? a : b; break;
    default: return false;
    }
    type.bits *= OPCODE_HAS(opcode, wide) ? 2 : 1;
    *result = ptx_extended((uint64_t)exact, type);
    return true;
}
