/* The words of a PTX instruction, such as ld.global.v2.f64, taken apart once. */
#ifndef BLASFUSE_PTX_OPCODE_H
#define BLASFUSE_PTX_OPCODE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
/* Those that do nothing but give results. */
#define PURE_VERBS(X)                                                                                        \
    X(mov) X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(neg) X(abs) X(min) X(max) X(and) X(or) X(xor)  \
    X(not) X(shl) X(shr) X(shf) X(bfe) X(bfi) X(prmt) X(popc) X(clz) X(brev) X(bfind) X(setp) X(selp) X(cvt) \
    X(cvta) X(rcp) X(sqrt) X(rsqrt) X(ex2) X(lg2) X(copysign) X(testp) X(ld)

/* A label is an instruction here. Any verb that is not listed is kept as it is. */
#define OTHER_VERBS(X)                                                                                       \
    X(st) X(atom) X(red) X(addc) X(subc) X(madc) X(label) X(bra) X(call) X(ret) X(trap) X(bar) X(barrier)    \
    X(shfl) X(vote) X(mbarrier) X(mapa) X(fence) X(prefetch) X(cp) X(pmevent) X(pragma) X(loc)

#define MODIFIERS(X)                                                                                         \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(wide)      \
    X(hi) X(cc) X(to) X(sat) X(ftz) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(l) X(clamp) X(shiftamt)  \
    X(volatile) X(relaxed) X(acquire) X(warp) X(wait) X(bfly) X(idx) X(ballot) X(or) X(add) X(init)          \
    X(expect_tx) X(try_wait) X(async) X(finite) X(NaN)
/* clang-format on */

typedef enum Verb {
#define X(word) VERB_##word,
    PURE_VERBS(X) OTHER_VERBS(X) VERB_UNKNOWN
#undef X
} Verb;

typedef enum Modifier {
#define X(word) MODIFIER_##word,
    MODIFIERS(X)
#undef X
} Modifier;

typedef enum Space { SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_PARAM, SPACE_CONST } Space;

typedef struct PtxType {
    char kind; /* b, u, s, f or p; 0 if there is none */
    int bits;
} PtxType;

typedef struct Opcode {
    const char *text;
    Verb verb;
    uint64_t modifiers;
    Space space;
    PtxType type, source_type; /* they differ only in a conversion */
    bool is_pure;
} Opcode;

/* It lives as long as the process. Equal texts give the same one. */
const Opcode *opcode_of(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define OPCODE_HAS(opcode, word) (((opcode)->modifiers >> MODIFIER_##word & 1) != 0)

/* The same load or store in another space. */
const Opcode *opcode_in_space(const Opcode *access, Space space);

/* Of a word such as f64. */
PtxType ptx_type_named(const char *word);

/* The low bits of `bits` as a number of that type, extended to 64. */
static inline uint64_t ptx_extended(uint64_t bits, PtxType type) {
    const int unused = 64 - type.bits;
    return type.kind == 's' ? (uint64_t)((int64_t)(bits << unused) >> unused) : bits << unused >> unused;
}

static inline uint64_t ptx_low_bits(uint64_t bits, int count) {
    return ptx_extended(bits, (PtxType){'b', count});
}

/* Whether setp holds, given how its operands compare. */
bool opcode_comparison_holds(const Opcode *setp, bool is_less, bool is_equal, bool is_greater);

/* The result of arithmetic on integers and predicates, extended to 64 bits. False for anything else. */
bool opcode_compute_integer(const Opcode *opcode, const uint64_t sources[4], uint64_t *result);

#endif
