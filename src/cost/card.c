#include "cost/card.h"

const Card CARD_H100 = {
    .name = "H100",
    .multiprocessors = 132,
    .shared_bytes = 227 * 1024,
    .read_rate = 3104e9,
    .write_rate = 2961e9,
    .cache_rate = 5500e9,
    .shared_rate = 30e12,
    .operation_rate = 30e12,
    .round_trip = 0.4e-6,
    .barrier = {[BF_TEAM_BLOCK] = 0.05e-6, [BF_TEAM_CLUSTER] = 0.65e-6, [BF_TEAM_GRID] = 1.0e-6},
    .reduction = 0.3e-6,
    .launch = 0.8e-6,
    .graph_turn = 6e-6,
    .panel_setup = 1e-6,
};
