# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that the project needs, and their installation. run.sh and .ci/run source it.

# clang-tools-22 has the offload bundler, which clang calls for a user's own HIP kernel.
build_packages=(
  g++ cmake ninja-build git clang-22 clang-tools-22 lld-22 libamdhip64-dev libboost1.81-dev
  libcli11-dev libspdlog-dev libtomlplusplus-dev libutfcpp-dev nlohmann-json3-dev
  libmd-dev libzstd-dev zlib1g-dev liblz4-dev libminizip-dev libiberty-dev)
test_packages=(libgtest-dev librapidcheck-dev llvm-22 clang-19 lld-19 zip libdrm-dev libhsa-runtime-dev)
# Without these, the tests of the HTML page and of Slurm show as skipped.
optional_test_packages=(chromium slurmctld slurmd slurm-client munge)
sanitizer_packages=(libclang-rt-22-dev)
lint_packages=(clang-format-22 clang-tidy-22 shellcheck flake8 mypy)

is_debian_12() {
  # shellcheck source=/dev/null
  [[ -r /etc/os-release && $(source /etc/os-release && echo "$ID ${VERSION_ID:-}") == "debian 12" ]]
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "Run this as root, then try again: $*" >&2
    return 1
  fi
}

# Debian 12 has clang-22 only in its security suite, which a minimal root does not list.
add_security_suite() {
  local list=/etc/apt/sources.list.d/bookworm-security.list
  echo "Adding Debian's bookworm-security suite in $list, for clang-22" >&2
  echo "deb http://deb.debian.org/debian-security bookworm-security main" | as_root tee "$list" >/dev/null
  as_root apt-get update -qq >&2
}

# Elsewhere nothing is installed. CMake names a missing library, and this names a missing program.
need_programs() {
  local program missing=()
  for program in c++ cmake ninja git; do
    command -v "$program" >/dev/null || missing+=("$program")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Missing: ${missing[*]}. Packages are installed only on Debian 12, where they are: $*" >&2
  return 1
}

# need_packages NAME...
need_packages() {
  if ! is_debian_12; then
    need_programs "$@"
    return
  fi
  local name missing=() installed
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for name; do
    grep -qxF "installed $name" <<<"$installed" || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  as_root apt-get update -qq >&2 || echo "apt-get update failed; going on with the lists at hand" >&2
  apt-cache show clang-22 >/dev/null 2>&1 || add_security_suite
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
