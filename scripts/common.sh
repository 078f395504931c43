# shellcheck shell=bash
# Sourced by the other scripts. Sets up a Debian or Ubuntu machine, installing only what is missing.

set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."

readonly OLDEST_CUDA=12.8
readonly WHEEL_FOLDER=$PWD/.toolkit
readonly WHEEL_NVCC=$WHEEL_FOLDER/nvidia/cu13/bin/nvcc

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "needs root or sudo to run: $*"
  fi
}

install_packages() {
  command -v dpkg-query >/dev/null || die "needs Debian or Ubuntu; elsewhere, install these and use CMake: $*"
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  # One stale source must not stop the install, which fails by itself if it lacks a package.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

is_recent_nvcc() {
  [[ -x $1 && $("$1" --version) =~ release\ ([0-9.]+) ]] &&
    dpkg --compare-versions "${BASH_REMATCH[1]}" ge "$OLDEST_CUDA"
}

find_nvcc() {
  local candidate wheel=$WHEEL_NVCC
  [[ -e ${wheel%/bin/*}/lib/libnvJitLink.so ]] || wheel='' # so that wheels that lack one are installed again
  for candidate in "$(command -v nvcc)" /usr/local/cuda{,-*}/bin/nvcc "$wheel"; do
    if is_recent_nvcc "$candidate"; then
      realpath "$candidate"
      return
    fi
  done
  return 1
}

# NVIDIA's wheels hold all that the build needs, and touch neither the system nor the driver.
install_cuda_wheels() {
  echo "Found no CUDA $OLDEST_CUDA or later: installing CUDA 13.0 into $WHEEL_FOLDER"
  install_packages python3-pip ca-certificates
  # Renamed when complete, so that an interrupted download is never taken for a toolkit.
  local partial=$WHEEL_FOLDER/partial
  rm -rf "$WHEEL_FOLDER"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --only-binary :all: \
    --target "$partial" nvidia-{nvvm,nvjitlink,cuda-{nvcc,crt,runtime,nvrtc,cccl,culibos}}'==13.0.*'
  # Wheels cannot hold symbolic links, but nvcc looks in lib64 and linkers look for unversioned names.
  local toolkit=$partial/nvidia/cu13
  ln -s lib "$toolkit/lib64"
  ln -s libcudart.so.13 "$toolkit/lib/libcudart.so"
  ln -s libnvrtc.so.13 "$toolkit/lib/libnvrtc.so"
  ln -s libnvJitLink.so.13 "$toolkit/lib/libnvJitLink.so"
  mv "$partial/nvidia" "$WHEEL_FOLDER/"
  rm -rf "$partial"
}

# Also puts nvcc first on PATH, for the projects that tests configure.
set_up() {
  install_packages gcc g++ make cmake ninja-build flex bison pkg-config libglib2.0-dev libjansson-dev "$@"
  find_nvcc >/dev/null || install_cuda_wheels
  CUDACXX=$(find_nvcc) || die "the nvcc in $WHEEL_FOLDER does not run on this machine"
  export CUDACXX PATH=${CUDACXX%/*}:$PATH
  # The loader does not know the wheels. Only the old kind of search path also covers what NVRTC loads itself.
  if [[ $CUDACXX == "$WHEEL_NVCC" ]]; then
    export LDFLAGS="${LDFLAGS-} -Wl,--disable-new-dtags,-rpath,\"${WHEEL_NVCC%/bin/*}/lib\""
  fi
}

# build FOLDER CMAKE_OPTION...
build() {
  local folder=$1 generator=(-G Ninja)
  shift
  # A folder that was configured by hand keeps its generator.
  [[ ! -f $folder/CMakeCache.txt ]] || generator=()
  cmake -S . -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
  cmake --build "$folder" --parallel "$(nproc)"
}

# -O1 compiles quickly, and keeps emulated kernels bearable under the sanitizers.
build_for_tests() {
  set_up libcmocka-dev libblas-test git gfortran python3 dpkg-dev file groff-base graphviz \
    libopenmpi-dev openmpi-bin
  build build-test -DBLASFUSE_SANITIZE=ON -DBLASFUSE_WERROR=ON -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_{C,CXX}_FLAGS_DEBUG='-O1 -g1 -fno-omit-frame-pointer'
}
