#!/usr/bin/env bash
# Sets up, builds and runs pa-repro and pa-sweep. `./run.sh help` lists the commands.
set -euo pipefail

root=$(cd "$(dirname "$0")" && pwd)
build=$root/build
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

usage() {
  cat <<'TEXT'
./run.sh              install what is missing, build, and run the demonstration
./run.sh test [ARGS]  the same set-up, then the tests; ARGS go to ctest
./run.sh build        set up and build only: build/bin/pa-repro and build/bin/pa-sweep
./run.sh check [DEV]  build if needed, then check a GPU: hip (the default), hip:N, cuda or sim
./run.sh repro ARGS   build if needed, then run pa-repro
./run.sh sweep ARGS   build if needed, then run pa-sweep
TEXT
}

# compile [TARGET...]: prints to standard error, so that `./run.sh repro --json` stays one line.
compile() {
  local tests=${PA_TESTS:-OFF}
  if [[ ! -f $build/build.ninja ]] ||
    { [[ $tests == ON ]] && ! grep -q '^PA_TESTS:BOOL=ON' "$build/CMakeCache.txt"; }; then
    local extra
    read -ra extra <<<"${PA_CMAKE_ARGS:-}"
    cmake -S "$root" -B "$build" -G Ninja -DPA_TESTS="$tests" "${extra[@]}" >&2
  fi
  cmake --build "$build" --parallel "$(nproc)" --target "$@" >&2
}

build_programs() {
  need_packages "${build_packages[@]}"
  compile pa-repro pa-sweep completions
}

command=${1:-demo}
(($# == 0)) || shift
case $command in
  demo)
    build_programs
    PATH=$build/bin:$PATH exec "$root/scripts/pa-demo" "$root/matrices"
    ;;
  test)
    need_packages "${build_packages[@]}" "${test_packages[@]}"
    PA_TESTS=ON compile all
    exec ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
    ;;
  build) build_programs ;;
  check)
    build_programs || exit 125
    PATH=$build/bin:$PATH exec "$root/scripts/pa-check" "$@"
    ;;
  repro | sweep)
    # `git bisect run` must not take a broken build for a finding.
    build_programs || exit 125
    exec "$build/bin/pa-$command" "$@"
    ;;
  help | -h | --help) usage ;;
  *)
    echo "run.sh: unknown command '$command'" >&2
    usage >&2
    exit 2
    ;;
esac
