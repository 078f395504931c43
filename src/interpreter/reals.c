/* Floating-point instructions. The approximate ones are exact here, and no product becomes part of an FMA. */
#include "interpreter/thread.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

typedef union Bits {
    uint64_t bits;
    double f64;
    float f32;
} Bits;

static long double number_of(const Opcode *opcode, uint64_t bits) {
    const PtxType type = opcode->source_type;
    if (type.kind != 'f')
        return type.kind == 's' ? (long double)(int64_t)ptx_extended(bits, type) : ptx_extended(bits, type);
    if (type.bits == 64)
        return (Bits){bits}.f64;
    const float single = (Bits){bits}.f32;
    return OPCODE_HAS(opcode, ftz) && fabsf(single) < FLT_MIN ? copysignf(0, single) : single;
}

static uint64_t bits_of(const Opcode *opcode, long double number) {
    const PtxType type = opcode->type;
    if (type.kind == 'f') {
        number = OPCODE_HAS(opcode, sat) ? fminl(fmaxl(number, 0), 1) : number;
        return type.bits == 64 ? (Bits){.f64 = (double)number}.bits : (Bits){.f32 = (float)number}.bits;
    }
    const long double end = ldexpl(1, type.bits - (type.kind == 's'));
    number = isnan(number) ? 0 : fminl(fmaxl(number, type.kind == 's' ? -end : 0), end - 1);
    return number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
}

static long double whole_if_asked(const Opcode *opcode, long double number) {
    return OPCODE_HAS(opcode, rni)   ? rintl(number)
           : OPCODE_HAS(opcode, rzi) ? truncl(number)
           : OPCODE_HAS(opcode, rmi) ? floorl(number)
           : OPCODE_HAS(opcode, rpi) ? ceill(number)
                                     : number;
}

/* A double holds twice the digits of a float, so rounding these twice changes nothing; but it would for FMA.
 */
static bool compute(const Opcode *opcode, const uint64_t sources[4], uint64_t *result) {
    const double a = (double)number_of(opcode, sources[0]);
    const double b = (double)number_of(opcode, sources[1]);
    const double c = (double)number_of(opcode, sources[2]);
    long double exact = 0;
    switch (opcode->verb) {
    case VERB_cvt: exact = whole_if_asked(opcode, number_of(opcode, sources[0])); break;
    case VERB_add: exact = a + b; break;
    case VERB_sub: exact = a - b; break;
    case VERB_mul: exact = a * b; break;
    case VERB_mad:
    case VERB_fma: exact = opcode->type.bits == 64 ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c); break;
    case VERB_div: exact = a / b; break;
    case VERB_neg: exact = -a; break;
    case VERB_abs: exact = fabs(a); break;
    case VERB_min: exact = OPCODE_HAS(opcode, NaN) && isunordered(a, b) ? NAN : fmin(a, b); break;
    case VERB_max: exact = OPCODE_HAS(opcode, NaN) && isunordered(a, b) ? NAN : fmax(a, b); break;
    case VERB_rcp: exact = 1 / a; break;
    case VERB_sqrt: exact = sqrt(a); break;
    case VERB_rsqrt: exact = 1 / sqrt(a); break;
    case VERB_ex2: exact = exp2(a); break;
    case VERB_lg2: exact = log2(a); break;
    case VERB_copysign: exact = copysign(b, a); break;
    case VERB_setp: *result = opcode_comparison_holds(opcode, a<b, a == b, a> b); return true;
    case VERB_testp: *result = isfinite(a); return OPCODE_HAS(opcode, finite);
    default: return false;
    }
    *result = bits_of(opcode, exact);
    return true;
}

bool compute_real(const Opcode *opcode, const uint64_t sources[4], uint64_t *result) {
    if (opcode->verb == VERB_mov || opcode->verb == VERB_selp) {
        *result = sources[opcode->verb == VERB_selp && !(sources[2] & 1)];
        return true;
    }
    const int rounding = OPCODE_HAS(opcode, rz)   ? FE_TOWARDZERO
                         : OPCODE_HAS(opcode, rm) ? FE_DOWNWARD
                         : OPCODE_HAS(opcode, rp) ? FE_UPWARD
                                                  : FE_TONEAREST;
    if (rounding == FE_TONEAREST)
        return compute(opcode, sources, result);
    /* Through a pointer, so that none of it is moved across the changes of mode. */
    bool (*volatile rounded)(const Opcode *, const uint64_t *, uint64_t *) = compute;
    fesetround(rounding);
    const bool is_known = rounded(opcode, sources, result);
    fesetround(FE_TONEAREST);
    return is_known;
}
