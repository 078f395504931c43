// The sparse suites. Each prints a table, and returns whether all answers agreed.
#pragma once
#include "card.h"
#include "inputs.h"

struct Options {
    bool hand_fused = true;
    int systems = 10000;
    std::string data_folder = ".", sweep_file = "sweep.tsv";
};

bool run_solvers(const Card &card, const InputSets &sets, const Options &options);
bool run_products(const Card &card, const InputSets &sets, const Options &options);
bool run_setup(const Card &card, const InputSets &sets, const Options &options);
bool run_sweep(const Card &card, const InputSets &sets, const Options &options);
bool run_bicgstab(const Card &card, const InputSets &sets, const Options &options);
bool run_gmres(const Card &card, const InputSets &sets, const Options &options);
bool run_stencil(const Card &card, const InputSets &sets, const Options &options);
bool run_batch(const Card &card, const InputSets &sets, const Options &options);
bool run_columns(const Card &card, const InputSets &sets, const Options &options);
bool run_solution(const Card &card, const InputSets &sets, const Options &options);
