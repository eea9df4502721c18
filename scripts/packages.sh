# shellcheck shell=bash
# Installs what ./dev needs: Debian's packages on the machine, and PyPI's under the build folder.

readonly python_tools=$PWD/build/tools

is_installed() {
  dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: this is not Debian, so please see to your system's equivalents of: $*" >&2
    return
  fi

  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "dev: installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

# The newest supported LLVM that is installed, else the one that Debian 12 and 13 both have.
llvm_package() {
  local major
  for major in 22 21 20; do
    if is_installed "llvm-$major-dev"; then
      echo "llvm-$major-dev"
      return
    fi
  done
  echo llvm-19-dev
}

# An LLVM older than any that we build with, for the tests that load two. Debian 13 has no 15.
other_llvm_package() {
  if grep -qs '^12\.' /etc/debian_version; then echo libllvm15; else echo libllvm18; fi
}

# Takes a virtual environment's folder, and requirements of the form name==version.
install_python_packages_into() {
  local folder=$1
  shift
  if [[ ! -x $folder/bin/pip ]]; then
    install_packages python3-venv
    python3 -m venv "$folder"
  fi
  local requirement present missing=()
  present=$("$folder/bin/pip" freeze)
  for requirement in "$@"; do
    grep -qxF "$requirement" <<<"$present" || missing+=("$requirement")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "dev: installing ${missing[*]} into $folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check "${missing[@]}"
}

install_python_packages() { install_python_packages_into "$python_tools" "$@"; }

# Looks where the library does.
has_nvrtc() {
  [[ -z ${ONEPASS_NVRTC:-} ]] || return 0
  local folder folders
  IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
  for folder in "${folders[@]}" {"${CUDA_HOME:-/usr/local/cuda}",/usr/local/cuda}/{lib64,lib}; do
    [[ ! -e $folder/libnvrtc.so.13 && ! -e $folder/libnvrtc.so.12 ]] || return 0
  done
  [[ $(PATH=$PATH:/sbin ldconfig --print-cache) == *libnvrtc.so.1[23]* ]]
}

provide_nvrtc() {
  has_nvrtc && return
  install_python_packages nvidia-cuda-nvrtc==13.0.88
  ONEPASS_NVRTC=$(find "$python_tools" -name libnvrtc.so.13 -print -quit)
  export ONEPASS_NVRTC
}
