// All that differs between a card and the emulator.
#ifndef BLASFUSE_DEVICE_PLATFORM_CUH
#define BLASFUSE_DEVICE_PLATFORM_CUH

#ifdef BF_EMULATOR
#include <blasfuse/emulator/device.h>
#endif
#include <blasfuse/device/integer.h>
#include <blasfuse/launch.h>

#define BF_MEMBER __device__ __forceinline__

using bf_word = unsigned long long;
constexpr unsigned BF_ALL_LANES = ~0U;

#ifdef BF_EMULATOR

#define BF_ARGUMENTS(Type) const Type &
#define BF_UNROLL
#define BF_UNROLL_BY(count)
#define BF_MATH(name) __builtin_##name

BF_FUNCTION char *bf_shared_memory() {
    return static_cast<char *>(bf_emulator_shared());
}

BF_FUNCTION double bf_mul(double a, double b) {
    volatile double rounded = a * b;
    return rounded;
}

BF_FUNCTION float bf_mul(float a, float b) {
    volatile float rounded = a * b;
    return rounded;
}

BF_FUNCTION void bf_require_exact_f32() {}

BF_FUNCTION unsigned bf_load_acquire(const unsigned *word) {
    return *word;
}

BF_FUNCTION void bf_add_release(unsigned *word, unsigned amount) {
    *word += amount;
}

BF_FUNCTION void bf_pause() {
    bf_emulator_yield();
}

BF_FUNCTION void bf_cluster_barrier() {
    bf_emulator_cluster_sync();
}

BF_FUNCTION void bf_prefetch(const void *) {}

BF_FUNCTION void bf_prefetch_start(const void *) {}

BF_FUNCTION void bf_prefetch_range(const void *, unsigned) {}

BF_FUNCTION void bf_loads_first() {}

template <class T> BF_FUNCTION T bf_opaque(T value) {
    return value;
}

template <class T> BF_FUNCTION T *bf_known_global(T *pointer) {
    return pointer;
}

template <class... Words> BF_FUNCTION void bf_load_relaxed(const bf_word *from, Words &...words) {
    ((words = *from++), ...);
}

template <class... Words> BF_FUNCTION void bf_store_relaxed(bf_word *to, Words... words) {
    ((*to++ = words), ...);
}

struct alignas(8) bf_inbox {
    int missing_bytes;
    bool is_expecting, parity;

    void count(int bytes) {
        missing_bytes += bytes;
        if (is_expecting && missing_bytes == 0)
            is_expecting = false, parity = !parity;
    }
};

BF_FUNCTION void bf_open_inbox(bf_inbox *inbox) {
    *inbox = {};
}

BF_FUNCTION void bf_expect(bf_inbox *inbox, unsigned bytes) {
    inbox->is_expecting = true;
    inbox->count(static_cast<int>(bytes));
}

BF_FUNCTION void bf_deliver(unsigned block, bf_inbox *inbox, bf_word *to, bf_word word) {
    const auto distance = static_cast<char *>(bf_emulator_shared_of(block)) - bf_shared_memory();
    *reinterpret_cast<bf_word *>(reinterpret_cast<char *>(to) + distance) = word;
    reinterpret_cast<bf_inbox *>(reinterpret_cast<char *>(inbox) + distance)->count(-int{sizeof word});
}

BF_FUNCTION bool bf_has_arrived(const bf_inbox *inbox, unsigned delivery) {
    return inbox->parity != delivery % 2;
}

BF_FUNCTION void bf_release_to_cluster() {}
BF_FUNCTION void bf_acquire_from_cluster() {}
BF_FUNCTION void bf_wait_cycles(unsigned) {}

#else

#define BF_ARGUMENTS(Type) const __grid_constant__ Type
#define BF_PRAGMA(text) _Pragma(#text)
#define BF_UNROLL _Pragma("unroll")
#define BF_UNROLL_BY(count) BF_PRAGMA(unroll count)
#define BF_MATH(name) name

BF_FUNCTION char *bf_shared_memory() {
    extern __shared__ __align__(16) char bf_shared_bytes[];
    return bf_shared_bytes;
}

// A product that is rounded by itself, and never becomes part of an FMA.
BF_FUNCTION double bf_mul(double a, double b) {
    return __dmul_rn(a, b);
}

BF_FUNCTION float bf_mul(float a, float b) {
    return __fmul_rn(a, b);
}

// nvcc defines no macro for --use_fast_math or -ftz, which would change f32 results. It does answer this
// query when it optimises, and the text below then stops the assembler.
extern "C" __device__ int __nvvm_reflect(const char *);

BF_FUNCTION void bf_require_exact_f32() {
    if (__nvvm_reflect("__CUDA_FTZ") || !__nvvm_reflect("__CUDA_PREC_DIV") ||
        !__nvvm_reflect("__CUDA_PREC_SQRT"))
        asm volatile("blasfuse_code_must_be_built_without_use_fast_math;");
}

BF_FUNCTION unsigned bf_load_acquire(const unsigned *word) {
    unsigned value;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}

BF_FUNCTION void bf_add_release(unsigned *word, unsigned amount) {
    asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(word), "r"(amount) : "memory");
}

BF_FUNCTION void bf_pause() {}

// Keeps the compiler from working a pointer, or a distance, out again at each use.
template <class T> BF_FUNCTION T bf_opaque(T value) {
    asm("" : "+l"(value));
    return value;
}

template <class T> BF_FUNCTION T *bf_known_global(T *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// For a whole warp. To save registers the assembler would use each value as it comes, with few loads in
// flight.
BF_FUNCTION void bf_loads_first() {
    asm volatile("pmevent 0;" ::: "memory"); // does nothing, but no instruction is moved across it
}

// Any address will do: a prefetch never faults.
BF_FUNCTION void bf_prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// For a warp that is about to read an array element by element: brings its first sectors into the L1 cache.
BF_FUNCTION void bf_prefetch_start(const void *array) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(static_cast<const char *>(array) + threadIdx.x % 16 * 32));
}

// For one thread. The range must be within an allocation.
BF_FUNCTION void bf_prefetch_range([[maybe_unused]] const void *start, [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
    const unsigned long long aligned = reinterpret_cast<unsigned long long>(start) / 16 * 16;
    if (bytes >= 16)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(aligned), "r"(bytes / 16 * 16));
#endif
}

// Of one or two words, in global memory.
BF_FUNCTION void bf_load_relaxed(const bf_word *from, bf_word &first) {
    asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(first) : "l"(from) : "memory");
}

BF_FUNCTION void bf_load_relaxed(const bf_word *from, bf_word &first, bf_word &second) {
    asm volatile("ld.relaxed.gpu.global.v2.b64 {%0, %1}, [%2];"
                 : "=l"(first), "=l"(second)
                 : "l"(from)
                 : "memory");
}

BF_FUNCTION void bf_store_relaxed(bf_word *to, bf_word first) {
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(to), "l"(first) : "memory");
}

BF_FUNCTION void bf_store_relaxed(bf_word *to, bf_word first, bf_word second) {
    asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(to), "l"(first), "l"(second)
                 : "memory");
}

#if __CUDA_ARCH__ >= 900
#define BF_IN_CLUSTER(...) asm volatile(__VA_ARGS__)
#else
#define BF_IN_CLUSTER(...) __trap() // the runtime asks for a cluster only where the code was built for one
#endif

// Counts the bytes that the blocks of a cluster write into one block's shared memory. They may come before
// they are expected, but not before the last delivery is complete.
struct bf_inbox {
    bf_word state;
};

BF_FUNCTION unsigned bf_shared_address(const void *place) {
    return static_cast<unsigned>(__cvta_generic_to_shared(place));
}

BF_FUNCTION unsigned bf_address_in(unsigned block, const void *place) {
    unsigned address = bf_shared_address(place);
    BF_IN_CLUSTER("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
    return address;
}

// A cluster barrier must follow.
BF_FUNCTION void bf_open_inbox(bf_inbox *inbox) {
    BF_IN_CLUSTER("mbarrier.init.shared.b64 [%0], 1;" ::"r"(bf_shared_address(inbox)) : "memory");
}

BF_FUNCTION void bf_expect(bf_inbox *inbox, unsigned bytes) {
    BF_IN_CLUSTER("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(bf_shared_address(inbox)),
                  "r"(bytes)
                  : "memory");
}

// To the same places in the shared memory of `block`.
BF_FUNCTION void bf_deliver(unsigned block, bf_inbox *inbox, bf_word *to, bf_word word) {
    BF_IN_CLUSTER("st.async.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];" ::"r"(
                      bf_address_in(block, to)),
                  "l"(word), "r"(bf_address_in(block, inbox))
                  : "memory");
}

// Deliveries count from 0.
BF_FUNCTION bool bf_has_arrived(const bf_inbox *inbox, unsigned delivery) {
    unsigned has = 0;
    BF_IN_CLUSTER("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                  : "=r"(has)
                  : "r"(bf_shared_address(inbox)), "r"(delivery % 2)
                  : "memory");
    return has;
}

BF_FUNCTION void bf_cluster_barrier() {
    BF_IN_CLUSTER("barrier.cluster.arrive.release.aligned;\n\tbarrier.cluster.wait.acquire.aligned;" ::
                      : "memory");
}

BF_FUNCTION void bf_release_to_cluster() {
    BF_IN_CLUSTER("fence.release.cluster;" ::: "memory");
}

BF_FUNCTION void bf_acquire_from_cluster() {
    BF_IN_CLUSTER("fence.acquire.cluster;" ::: "memory");
}

BF_FUNCTION void bf_wait_cycles(unsigned cycles) {
    for (const unsigned start = clock(); static_cast<unsigned>(clock()) - start < cycles;) {
    }
}

#endif

template <class T> BF_FUNCTION T *bf_shared_at(unsigned offset) {
    return reinterpret_cast<T *>(bf_shared_memory() + offset);
}

template <class To, class From> BF_FUNCTION To bf_bits_as(From value) {
    static_assert(sizeof(To) == sizeof(From), "the sizes must match");
    To result;
    BF_MATH(memcpy)(static_cast<void *>(&result), &value, sizeof result);
    return result;
}

template <class T> BF_FUNCTION T bf_shuffle(T value, int lane) {
    return __shfl_sync(BF_ALL_LANES, value, lane);
}

// Of a power of two.
BF_FUNCTION int bf_log2(unsigned power) {
    return __ffs(power) - 1;
}

BF_FUNCTION unsigned bf_lane() {
    return threadIdx.x % BF_WARP;
}

#endif
