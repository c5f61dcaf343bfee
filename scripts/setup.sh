# The set-up that scripts/sparsa, scripts/test and .ci/run share. Source it from bash.
# It writes only under .venv and build, unless a compiler or an interpreter has to be installed.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
venv=$root/.venv
build=$root/build/package
unpacked=$root/build/debian
conda=$root/build/conda
python=${PYTHON:-python3}

say() { echo "sparsa: $*" >&2; }
die() { say "$@"; exit 1; }
have() { command -v "$1" >/dev/null; }

# Installs Debian packages for the whole machine.
apt_install() {
  have apt-get || die "please install these, or their equivalents: $*"
  local as_root=()
  if ((EUID != 0)); then
    have sudo || die "please run as root: apt-get install $*"
    as_root=(sudo)
  fi
  say "installing with apt: $*"
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "$@"
}

# Unpacks one Debian package under $unpacked, which needs no root. The package lists are our own,
# because the machine's may be stale or absent.
apt_unpack() {
  have apt-get || return 1
  say "unpacking $1 into $unpacked"
  local state=$unpacked/apt
  local apt=(apt-get -qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache"
    -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
  # One unreachable source fails the update, though the package may be in another.
  [[ ${lists_are_fresh-} ]] || "${apt[@]}" update || true
  lists_are_fresh=yes
  (cd "$state" && rm -f ./*.deb && "${apt[@]}" download "$1" && dpkg -x ./*.deb "$unpacked")
}

pip() { "$venv/bin/python" -m pip --quiet --disable-pip-version-check "$@"; }
pip_install() { pip install "$@"; }

need_compiler_and_python() {
  local missing=()
  [[ ${CXX-} ]] || { have c++ && have cc; } || missing+=(g++)
  # Debian's python3-minimal has an interpreter but no venv module.
  if ! "$python" -c 'import venv' 2>/dev/null; then
    [[ ! ${PYTHON-} ]] || die "PYTHON=$PYTHON is not a whole Python"
    missing+=(python3 python3-dev python3-venv)
  fi
  ((${#missing[@]} == 0)) || apt_install ca-certificates "${missing[@]}"
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
    die "$python is older than 3.10; name a newer one in the variable PYTHON"
}

# Fails rather than ask for a password, for packages without which tests only skip.
apt_want() {
  ((EUID == 0)) || sudo -n true 2>/dev/null || die "without root, not installing: $*"
  apt_install "$@" >/dev/null
}

want_mpi() {
  have mpicc && have mpirun || apt_want libopenmpi-dev openmpi-bin
}

want_other_languages() {
  local tool missing=()
  for tool in rustc luajit gfortran; do have "$tool" || missing+=("$tool"); done
  ((${#missing[@]} == 0)) || apt_want "${missing[@]}"
}

# What builds the Vulkan layer. Debian has the allocator's header from 13 on; before that it comes
# from conda-forge.
want_vulkan_tools() {
  local package missing=()
  for package in clang-22 llvm-22-dev libclc-22 spirv-headers libvulkan-dev; do
    dpkg -s "$package" &>/dev/null || missing+=("$package")
  done
  ((${#missing[@]} == 0)) || apt_want "${missing[@]}"
  [[ ! -f /usr/include/vk_mem_alloc.h && ! -f $unpacked/usr/include/vk_mem_alloc.h ]] || return 0
  apt_unpack libvulkan-memory-allocator-dev 2>/dev/null && return
  conda_unpack vulkan-memory-allocator
  mkdir -p "$unpacked/usr/include"
  cp "$conda/include/vma/vk_mem_alloc.h" "$unpacked/usr/include"
}

# Installs packages of conda-forge under $conda.
conda_unpack() {
  have micromamba || die "please install micromamba, which is to fetch: $*"
  say "fetching $* into $conda"
  local verb=create
  [[ ! -d $conda/conda-meta ]] || verb=install
  micromamba "$verb" --quiet --yes --prefix "$conda" --override-channels --channel conda-forge "$@" >/dev/null
}

need_venv() {
  # A virtual environment and a build folder both remember where they were made.
  if [[ -f $venv/sparsa-root && $(<"$venv/sparsa-root") != "$root" ]]; then
    rm -rf "$venv" "$build"
  fi
  if [[ ! -x $venv/bin/python ]]; then
    say "making $venv"
    "$python" -m venv --without-pip "$venv"
    echo "$root" >"$venv/sparsa-root"
  fi
  if ! "$venv/bin/python" -c 'import pip' 2>/dev/null &&
    ! "$venv/bin/python" -m ensurepip &>/dev/null; then
    apt_unpack python3-pip-whl || die "this Python has no pip; please install python3-venv"
    local wheels=("$unpacked"/usr/share/python-wheels/pip-*.whl)
    "$venv/bin/python" "${wheels[0]}/pip" install --quiet --no-index "${wheels[0]}"
  fi
}

# Installs the requirements that pyproject.toml lists under these dotted keys.
pip_install_listed() {
  local listed requirements
  listed=$("$venv/bin/python" - "$root/pyproject.toml" "$@" <<'PYTHON'
import functools, sys
toml = __import__("tomllib" if sys.version_info >= (3, 11) else "tomli")
with open(sys.argv[1], "rb") as file:
    project = toml.load(file)
for key in sys.argv[2:]:
    try:
        print(*functools.reduce(dict.__getitem__, key.split("."), project), sep="\n")
    except KeyError:
        sys.exit(f"sparsa: pyproject.toml has no {key}")
PYTHON
  )
  mapfile -t requirements <<<"$listed"
  pip_install "${requirements[@]}"
}

# They stay in $venv and pip builds without isolation, so an unchanged file is not compiled again.
need_build_tools() {
  pip_install 'pip>=23.1' cmake ninja 'tomli; python_version < "3.11"'
  pip_install_listed build-system.requires
}

# Adds to `defines` where Python.h is, if the machine lacks it.
need_python_headers() {
  local folder
  folder=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
  [[ ! -f $folder/Python.h ]] || return 0
  local name=${folder##*/}
  local headers=$unpacked/usr/include/$name
  if [[ ! -f $headers/Python.h ]]; then
    apt_unpack "lib$name-dev" || die "Python.h is missing; please install $name-dev"
  fi
  # Debian's pyconfig.h only forwards to the architecture's own, by a path under /usr/include.
  cp -p "$unpacked"/usr/include/*/"$name/pyconfig.h" "$headers"
  defines+=("Python_INCLUDE_DIR=$headers")
}

# Adds to `defines` where doctest is, if the machine lacks it. Failing that, CMake downloads it.
need_doctest() {
  [[ ! -f /usr/include/doctest/doctest.h ]] || return 0
  if [[ -f $unpacked/usr/include/doctest/doctest.h ]] || apt_unpack doctest-dev; then
    defines+=("DOCTEST_INCLUDE_DIR=$unpacked/usr/include")
  fi
}

build_inputs=(CMakeLists.txt pyproject.toml bindings cmake cuda gpu include python src vulkan)

# Changes whenever the installed package would.
fingerprint() {
  (
    cd "$root"
    echo "$root ${CMAKE_ARGS-} ${CUDACXX-} ${CUDA_HOME-} ${CUDA_PATH-}"
    command -v nvcc /usr/local/cuda/bin/nvcc llvm-config-22 || true
    ls "$unpacked/usr/include/vk_mem_alloc.h" 2>/dev/null || true
    find "${build_inputs[@]}" -name __pycache__ -prune -o -type f -print0 |
      LC_ALL=C sort -z | xargs -0 sha256sum
  ) | sha256sum
}

package_is_current() {
  [[ -x $venv/bin/sparsa && -f $venv/sparsa-built && $(<"$venv/sparsa-built") == "$(fingerprint)" ]]
}

# CMake would keep an option of an earlier run, such as one GPU architecture, for good.
forget_old_options() {
  local record=$root/build/package.options
  [[ -f $record && $(<"$record") == "${CMAKE_ARGS-}" ]] || rm -f "$build/CMakeCache.txt"
  echo "${CMAKE_ARGS-}" >"$record"
}

# install_package TESTS EXTRAS: builds in $build, with the C++ suites if TESTS is ON, and installs
# into $venv. The suites and the package share that one build of the library.
install_package() (
  export PATH=$venv/bin:$PATH
  local tests=$1 extras built installer status=0
  IFS=, read -ra extras <<<"$2"
  local defines=("SPARSA_TESTS=$tests" CMAKE_EXPORT_COMPILE_COMMANDS=ON)
  mkdir -p "$root/build"
  exec 9>"$root/build/setup.lock"
  flock 9
  # Another run may have done the work while this one waited.
  if [[ $tests == OFF ]] && package_is_current; then return; fi
  built=$(fingerprint)
  need_compiler_and_python
  need_venv
  need_build_tools
  need_python_headers
  [[ $tests == OFF ]] || need_doctest
  [[ ! -f $unpacked/usr/include/vk_mem_alloc.h ]] || defines+=("SPARSA_VMA_INCLUDE_DIR=$unpacked/usr/include")
  forget_old_options
  say "building in $build; the first time takes a few minutes"
  rm -f "$venv/sparsa-built"
  rm -rf "$build.wheel"
  # The requirements arrive while the compiler runs. Only one pip writes to $venv at a time.
  pip_install_listed project.dependencies "${extras[@]/#/project.optional-dependencies.}" &
  installer=$!
  CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} \
    pip wheel --no-deps --no-build-isolation "--wheel-dir=$build.wheel" \
    "--config-settings=build-dir=$build" "${defines[@]/#/--config-settings=cmake.define.}" \
    "$root" || status=$?
  wait "$installer"
  ((status == 0)) || return "$status"
  pip_install --no-deps --force-reinstall "$build.wheel"/*.whl
  echo "$built" >"$venv/sparsa-built"
)
