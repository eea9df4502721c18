// `compile`: a recording for each set of shapes and types.
#include <atomic>
#include <onepass/program.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/program/recording.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline frontend {
namespace {

Hash signature_of(const void* variant, const Bundle& arguments, Target target) {
  std::vector<std::int64_t, Recycler<std::int64_t>> words;
  words.reserve(8 + 4 * arguments.leaves.size());
  words.assign({reinterpret_cast<std::intptr_t>(variant),
                static_cast<std::int64_t>(kind_of(target)), target.device(),
                reinterpret_cast<std::intptr_t>(target.stream()), std::ssize(arguments.lengths)});
  words.insert(words.end(), arguments.lengths.begin(), arguments.lengths.end());
  for (const auto& [node, tag] : arguments.leaves) {
    words.push_back(std::ssize(node->shape) << 16 | static_cast<int>(node->type) << 8 |
                    static_cast<int>(tag));
    words.insert(words.end(), node->shape.begin(), node->shape.end());
  }
  Hash hash;
  hash.add(words);
  return hash;
}

}  // namespace

class RecordedFunction::State {
 public:
  explicit State(const Options& options)
      : name_(options.name.empty() ? "compiled function" : options.name),
        roles_(roles_for(float_mode_of(options))) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    for (const std::atomic<Version*>& list : lists_) {
      for (const Version* version = list; version != nullptr;)
        delete std::exchange(version, version->next);
    }
  }

  Bundle call(const void* variant, Bundle arguments, BundleFunction f) {
    const Target target = target_of(arguments);
    const Version& version = find(signature_of(variant, arguments, target), arguments, target, f);
    Nodes operands = take_nodes(arguments);
    const auto is_recorded = [](const NodePtr& operand) { return operand->scope > 0; };
    Nodes nodes = std::ranges::any_of(operands, is_recorded)
                      ? replay(version.recorded, std::move(operands), roles_)
                      : invoke(version.recorded, std::move(operands), roles_);
    Bundle results = version.results;
    auto next = nodes.begin();
    for (auto& [node, tag] : results.leaves) {
      if (node.get() == nullptr) node = std::move(*next++);
    }
    return results;
  }

 private:
  struct Version {
    Hash signature;
    Recorded recorded;
    /// The form of the results. Only those without elements have a node.
    Bundle results;
    Version* next;
  };

  /// Versions are only ever added, so reading needs no lock. Two threads may both record one.
  const Version& find(const Hash& signature, const Bundle& arguments, Target target,
                      BundleFunction f) {
    std::atomic<Version*>& list = lists_[signature.low % lists_.size()];
    for (const Version* version = list.load(std::memory_order_acquire); version != nullptr;
         version = version->next) {
      if (version->signature == signature) return *version;
    }
    auto version = std::make_unique<Version>(Version{signature, {}, {}, list.load()});
    {
      const Timed timed(Activity::planning, "record", name_);
      Recording recording;
      Bundle stand_ins = recording.add_stand_ins(arguments, target);
      version->results = f(stand_ins);
      version->recorded =
          recording.finish(Subgraph::Kind::call, take_nodes(version->results), name_);
    }
    // What the function captured serves all later calls, so it is computed once, and borrows
    // nothing.
    std::vector<Node*> captures;
    for (const NodePtr& capture : version->recorded.captures) {
      if (capture->scope == 0 && !capture->is_materialised()) captures.push_back(capture.get());
    }
    evaluate(captures);
    while (!list.compare_exchange_weak(version->next, version.get())) {
    }
    return *version.release();
  }

  const std::string name_;
  const std::uint8_t roles_;
  std::array<std::atomic<Version*>, 32> lists_{};
};

RecordedFunction::RecordedFunction(const Options& options)
    : state_(std::make_shared<State>(options)) {}

Bundle RecordedFunction::call(const void* variant, Bundle arguments, BundleFunction f) const {
  return state_->call(variant, std::move(arguments), f);
}

}  // namespace onepass::detail::inline frontend
