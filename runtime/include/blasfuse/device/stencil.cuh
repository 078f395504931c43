// A team whose blocks take tiles of a stencil's grid, so that more neighbours meet in a block's cache.
//
// It streams like any other, but its warps trade ranks. Whatever the grid, each rank is still taken once, and
// a warp's rows stay consecutive.
#ifndef BLASFUSE_DEVICE_STENCIL_CUH
#define BLASFUSE_DEVICE_STENCIL_CUH

#include <blasfuse/device/team.cuh>

struct bf_tiled_team : bf_team {
    unsigned row_rank;
};

// The warps from one point of the grid to the next along an axis, to the nearest.
BF_FUNCTION unsigned bf_pitch(long long stride, unsigned warps) {
    return stride < 0 || stride > 1LL * warps * BF_WARP ? 0 : (stride + BF_WARP / 2) / BF_WARP;
}

// Of `count` warps, consecutive ones go down `height` lines and then along them. Too few for that stay put.
BF_FUNCTION unsigned bf_down_lines(unsigned warp, unsigned count, unsigned pitch, unsigned height) {
    const unsigned band = pitch * height;
    if (band == 0 || warp >= count / band * band)
        return warp;
    const unsigned within = warp % band;
    return warp - within + within % height * pitch + within / height;
}

BF_FUNCTION bf_tiled_team bf_join_tiled_team(const bf_launch &launch, long long line_stride,
                                             long long plane_stride, int lines, int planes) {
    const unsigned warps = bf_team_size() / BF_WARP;
    const unsigned plane = planes > 1 ? bf_pitch(plane_stride, warps) : 0;
    const unsigned warp = bf_down_lines(bf_team_rank() / BF_WARP, warps, plane, planes);
    const unsigned first = plane ? warp / plane * plane : 0;
    const unsigned count = plane && first + plane < warps ? plane : warps - first;
    const unsigned in_plane = bf_down_lines(warp - first, count, bf_pitch(line_stride, warps), lines);
    return {bf_join_team(launch), (first + in_plane) * BF_WARP + bf_lane()};
}

template <class Team> constexpr bool BF_IS_TILED = false;
template <> inline constexpr bool BF_IS_TILED<bf_tiled_team> = true;

BF_FUNCTION unsigned bf_tiled_rank(const bf_team &team) {
    return static_cast<const bf_tiled_team &>(team).row_rank;
}

// The first row that a thread of a `Team` owns. As a function, it would reorder the other teams'
// instructions.
#define BF_ROW_RANK(team) (BF_IS_TILED<Team> ? bf_tiled_rank(team) : bf_team_rank())

#endif
