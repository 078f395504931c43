// A plan of generated code with its arguments, behind one type.
#pragma once
#include <blasfuse/blasfuse.h>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <tuple>

inline void check_status(bf_status status) {
    if (status == BF_OK)
        return;
    fprintf(stderr, "blasfuse: %s\n", bf_last_error());
    exit(1);
}

using Work = std::function<void()>;

struct Call {
    Work enqueue, wait;
};

// The C functions of one export.
template <class Plan, class Create, class Enqueue> struct Export {
    Create *create;
    Enqueue *enqueue;
    bf_status (*wait)(Plan *);
    void (*destroy)(Plan *);

    // `creation` is a tuple of what _create takes.
    template <class Creation> std::shared_ptr<Plan> make_plan(cudaStream_t stream, Creation creation) const {
        Plan *created;
        std::apply([&](auto... values) { check_status(create(&created, values..., stream)); }, creation);
        return {created, destroy};
    }

    // The plan lives as long as the call.
    template <class Creation, class... Arguments>
    Call bind(cudaStream_t stream, Creation creation, Arguments... arguments) const {
        const std::shared_ptr<Plan> plan = make_plan(stream, creation);
        return {[=, enqueue = enqueue] { check_status(enqueue(plan.get(), arguments..., stream)); },
                [=, wait = wait] { check_status(wait(plan.get())); }};
    }
};

#define EXPORT(symbol)                                                                                       \
    (Export<symbol##_plan, decltype(symbol##_create), decltype(symbol##_enqueue)>{                           \
        symbol##_create, symbol##_enqueue, symbol##_wait, symbol##_destroy})
