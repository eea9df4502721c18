# shellcheck shell=bash
# Provides the libraries that the benchmarks compare onepass with. Nothing else depends on them.

readonly usual_peers=openmp,eigen,halide,numpy,numba,jax,polars,duckdb
readonly peer_tools=$PWD/build/peers
declare -rA peer_requirements=(
  [numpy]=""
  [numba]="numba==0.68.1 llvmlite==0.50.0 scipy==1.17.1"
  [jax]="jax==0.10.2 jaxlib==0.10.2"
  [polars]="polars==2.2.0"
  [duckdb]="duckdb==2.0.1 polars==2.2.0 pyarrow==27.0.0"
  [drjit]="drjit==1.5.0"
  [torch]="torch==2.10.0"
)

# Debian puts the version into the name. Before its first update, apt knows no names.
halide_package() {
  apt-cache pkgnames libhalide 2>/dev/null | grep -E '^libhalide[0-9].*-dev$' | sort -V | tail -n 1 | grep . ||
    if grep -qs '^12\.' /etc/debian_version; then echo libhalide14-0-dev; else echo libhalide19-dev; fi
}

# Sets peers from a list like "usual,drjit".
read_peers() {
  local name names
  IFS=, read -ra names <<<"${1//usual/$usual_peers}"
  peers=()
  for name in "${names[@]}"; do
    case $name in
      none) ;;
      openmp | eigen | halide | numpy | numba | jax | polars | duckdb | drjit | torch) peers+=("$name") ;;
      *) fail "there is no peer '$name'; choose from none, usual ($usual_peers), drjit and torch" ;;
    esac
  done
}

# Builds or installs those given. ONEPASS_BENCH_PYTHON names a Python that has its packages already.
provide_peers() {
  local peer own requirements=()
  for peer in "$@"; do
    if [[ -v peer_requirements[$peer] ]]; then
      read -ra own <<<"numpy==2.4.6 ${peer_requirements[$peer]}"
      requirements+=("${own[@]}")
    elif [[ $peer == openmp && ${ONEPASS_CPU:-} == avx2 ]]; then
      build_benchmarks with_openmp_avx2
    else
      [[ $peer != halide ]] || install_packages "$(halide_package)"
      build_benchmarks "with_$peer"
    fi
    if [[ $peer == drjit && -z ${DRJIT_LIBLLVM_PATH:-} ]]; then
      install_packages libllvm19
      export DRJIT_LIBLLVM_PATH=libLLVM-19.so
    fi
  done
  if ((${#requirements[@]} > 0)) && [[ -z ${ONEPASS_BENCH_PYTHON:-} ]]; then
    mapfile -t requirements < <(printf '%s\n' "${requirements[@]}" | sort -u)
    install_python_packages_into "$peer_tools" "${requirements[@]}"
    export ONEPASS_BENCH_PYTHON=$peer_tools/bin/python
  fi
}
