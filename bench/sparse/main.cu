// The sparse suites in one process, so that they share their matrices. bench/run describes the arguments.
#include "suites.h"

namespace {
struct Suite {
    decltype(run_solvers) *run;
    InputSets (Inputs::*select)(const Words &);
    Words default_words;
};

const Words UNSYMMETRIC = {"convdiff3d:20", "convdiff3d:64", "convdiff3d:200"};

const std::map<std::string, Suite> SUITES = {
    {"solvers", {run_solvers, &Inputs::named, {"small", "medium", "large"}}},
    {"products", {run_products, &Inputs::named, {"small", "medium", "large"}}},
    {"setup", {run_setup, &Inputs::named, {"large"}}},
    {"sweep", {run_sweep, &Inputs::swept, {"lap2d", "diff3d", "elast", "mesh"}}},
    {"bicgstab", {run_bicgstab, &Inputs::named, UNSYMMETRIC}},
    {"gmres", {run_gmres, &Inputs::named, UNSYMMETRIC}},
    {"stencil", {run_stencil, &Inputs::named, {"lap3d:200"}}},
    {"batch", {run_batch, &Inputs::named, {"lap2d:8"}}},
    {"columns", {run_columns, &Inputs::named, {"diff3d:128", "elast:48", "mesh:128"}}},
    {"solution", {run_solution, &Inputs::named, {"lap2d:2047"}}},
};

struct Request {
    const Suite *suite;
    Words words;
    InputSets sets;
};

std::vector<Request> parse(const Words &arguments, Options &options) {
    std::vector<Request> requests;
    for (const std::string &argument : arguments) {
        const std::string value = argument.substr(argument.find('=') + 1);
        if (argument == "--no-hand-fused")
            options.hand_fused = false;
        else if (argument == "--data=" + value)
            options.data_folder = value;
        else if (argument == "--sweep-file=" + value)
            options.sweep_file = value;
        else if (argument == "--systems=" + value)
            options.systems = std::stoi(value);
        else if (SUITES.count(argument))
            requests.push_back({&SUITES.at(argument), {}, {}});
        else if (!requests.empty())
            requests.back().words.push_back(argument);
        else
            throw std::invalid_argument("'" + argument + "' is not a suite");
    }
    return requests;
}
} // namespace

int main(int argc, char **argv) try {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    Options options;
    std::vector<Request> requests = parse({argv + 1, argv + argc}, options);
    Inputs inputs(options.data_folder);
    for (auto &[suite, words, sets] : requests)
        sets = (inputs.*suite->select)(words.empty() ? suite->default_words : words);
    // Busy cores would disturb the timings.
    inputs.wait();

    const Card card = open_card();
    bool all_agree = true;
    for (const Request &request : requests)
        all_agree &= request.suite->run(card, request.sets, options);
    return !all_agree;
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return 2;
}
