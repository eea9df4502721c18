# shellcheck shell=bash
# What the tests of the ways to get onepass share.

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
: "${CMAKE:=cmake}" "${CXX:=g++}" "${PKG_CONFIG:=pkg-config}"
export ONEPASS_CACHE_LIMIT=0

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Usage: run_against LIBRARY_FOLDER PROGRAM
run_against() {
  local loaded
  loaded=$(ldd "$2" | awk '$1 ~ /^libonepass\.so/ { print $3 }')
  [[ $loaded -ef $1/libonepass.so ]] || fail "$2 loads '$loaded', and not the library in $1"
  "$2" || fail "$2 ended with status $?"
}

# Usage: use_with_cmake LIBRARY_FOLDER HAS_MPI [CMAKE OPTIONS]
use_with_cmake() {
  "$CMAKE" -S "$here/consumer" -B "$scratch/build" -DWITH_MPI="$2" "${@:3}"
  "$CMAKE" --build "$scratch/build" --parallel 2
  run_against "$1" "$scratch/build/consumer"
  if (($2)); then run_against "$1" "$scratch/build/with_mpi"; fi
  [[ $(ldd "$scratch/build/consumer") != *libmpi* ]] || fail "a program without MPI loads it"
}

# Usage: use_with_pkg_config LIBRARY_FOLDER [COMPILER OPTIONS]
use_with_pkg_config() {
  local flags
  flags=$("$PKG_CONFIG" --cflags --libs onepass)
  read -ra flags <<<"${CXXFLAGS:-} $flags"
  "$CXX" -std=c++20 "$here/consumer/main.cpp" "${flags[@]}" "${@:2}" -o "$scratch/consumer"
  run_against "$1" "$scratch/consumer"
  [[ $("$scratch/consumer") == "onepass $("$PKG_CONFIG" --modversion onepass): "* ]] ||
    fail "pkg-config and the library disagree on the version"
}
