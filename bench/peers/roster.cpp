#include "bench/peers/roster.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "bench/peers/peer.hpp"

namespace onepass::bench {
namespace {

bool is_held_to_avx2() {
  const char* cpu = std::getenv("ONEPASS_CPU");
  return cpu != nullptr && std::string_view(cpu) == "avx2";
}

/// OpenBLAS is left to detect the processor, since a setting that was inherited may slow it.
/// XLA's flag holds only the code that it generates to AVX2, and not its matrix products.
std::vector<std::string> python_command(const std::string& python, const std::string& script) {
  std::vector<std::string> command{"env", "-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE"};
  if (is_held_to_avx2()) {
    command.insert(command.end(), {"OPENBLAS_CORETYPE=Haswell", "NPY_ENABLE_CPU_FEATURES=X86_V3",
                                   "NUMBA_CPU_NAME=haswell",
                                   "NUMBA_CPU_FEATURES=", "XLA_FLAGS=--xla_cpu_max_isa=AVX2"});
  }
  command.insert(command.end(), {python, script});
  return command;
}

struct Member {
  std::string key;
  std::string name;
  bool is_python;
  bool is_chosen = false;
  /// Started when first needed, and kept, since importing takes seconds.
  std::unique_ptr<Peer> peer = nullptr;

  [[nodiscard]] std::unique_ptr<Peer> start() const {
    if (!is_python) {
      const char* variant = key == "openmp" && is_held_to_avx2() ? "_avx2" : "";
      return std::make_unique<Peer>(name, std::vector{PEER_PROGRAMS "/with_" + key + variant});
    }
    const char* python = std::getenv("ONEPASS_BENCH_PYTHON");
    if (python == nullptr) {
      throw std::runtime_error("use ./dev bench, or set ONEPASS_BENCH_PYTHON to a Python with " +
                               name);
    }
    return std::make_unique<Peer>(name,
                                  python_command(python, PEER_SCRIPTS "/with_" + key + ".py"));
  }

  bool takes_part(const Task& task) {
    if (is_chosen && !peer) peer = start();
    return is_chosen && peer->offers(task.name);
  }
};

std::array<Member, 10> members{{{"openmp", "OpenMP", false},
                                {"eigen", "Eigen", false},
                                {"halide", "Halide", false},
                                {"numpy", "NumPy", true},
                                {"numba", "Numba", true},
                                {"jax", "JAX", true},
                                {"polars", "Polars", true},
                                {"duckdb", "DuckDB", true},
                                {"drjit", "Dr.Jit", true},
                                {"torch", "torch.compile", true}}};

/// Keeps a peer on one task.
class Engagement {
 public:
  Engagement(Peer& peer, const Task& task) : peer_(peer) {
    peer.prepare(task);
    peer.check(task);
  }
  Engagement(const Engagement&) = delete;
  Engagement& operator=(const Engagement&) = delete;
  ~Engagement() { peer_.release(); }

  /// One call goes untimed. While the peer was paused, a virtual machine may have given its freed
  /// pages back to the host, which would make a fresh result many times dearer than in a loop.
  [[nodiscard]] double time(int calls) const {
    peer_.time(1);
    return peer_.time(calls);
  }

 private:
  Peer& peer_;
};

}  // namespace

void choose_peers(const std::string& list) {
  std::istringstream keys(list);
  for (std::string key; std::getline(keys, key, ',');) {
    const auto member = std::ranges::find(members, key, &Member::key);
    if (member == members.end()) {
      std::string known;
      for (const Member& other : members) known += " " + other.key;
      throw std::runtime_error(fmt::format("there is no peer '{}'; choose from:{}", key, known));
    }
    member->is_chosen = true;
  }
}

std::vector<Contender> warm_peers(const Task& task) {
  std::vector<Contender> contenders;
  for (Member& member : members) {
    if (!member.takes_part(task)) continue;
    const auto engagement = std::make_shared<Engagement>(*member.peer, task);
    contenders.push_back(
        repeated(member.name, [engagement](int calls) { return engagement->time(calls); }));
    contenders.back().is_peer = true;
  }
  return contenders;
}

std::vector<Contender> new_peers(const Task& task) {
  std::vector<Contender> contenders;
  for (Member& member : members) {
    if (!member.takes_part(task)) continue;
    const auto first_call = [&member, &task] {
      const std::unique_ptr<Peer> peer = member.start();
      peer->start_compiler();
      peer->prepare(task);
      return peer->check(task);
    };
    contenders.push_back({.name = member.name, .measure = first_call, .is_peer = true});
  }
  return contenders;
}

std::string version_of(const std::string& name) {
  const auto member = std::ranges::find(members, name, &Member::name);
  return member != members.end() && member->peer ? member->peer->version() : "";
}

}  // namespace onepass::bench
