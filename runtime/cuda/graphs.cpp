#include "runtime/cuda/graphs.hpp"

#include <algorithm>
#include <bit>

#include "runtime/support/log.hpp"

namespace onepass::detail::inline runtime::cuda {
namespace {

bool is_loop(const Command& command) { return command.kind != Command::Kind::launch; }

bool has_same_arguments(const KernelCall& a, const KernelCall& b) {
  return a.blocks == b.blocks && a.block == b.block && a.head == b.head && a.table == b.table;
}

/// The nodes inside a loop cannot be updated, so their arguments are part of it.
Hash key_of(std::span<const Command> commands, Stream stream, bool has_loops) {
  std::vector<std::uint64_t, Recycler<std::uint64_t>> words{
      static_cast<std::uint64_t>(StreamScope::id_of(stream))};
  for (const auto& [call, kind] : commands) {
    words.push_back(call.module->serial());
    if (!has_loops) continue;
    const auto head = std::bit_cast<std::array<std::uint64_t, sizeof(CudaHead) / 8>>(call.head);
    words.push_back(static_cast<std::uint64_t>(kind));
    words.insert(words.end(), head.begin(), head.end());
    words.insert(words.end(), call.blocks.begin(), call.blocks.end());
    words.insert(words.end(), call.block.begin(), call.block.end());
    words.insert(words.end(), call.table.begin(), call.table.end());
  }
  Hash key;
  key.add(std::span(words));
  return key;
}

}  // namespace

class Graphs::Executable {
 public:
  Executable(Graphs& graphs, std::span<const Command> commands) : context_(graphs.context_) {
    const Driver& driver = context_.driver;
    for (const Command& command : commands) {
      code_.insert(command.call.module->code());
      calls_.emplace_back(command.call).table_copy = nullptr;
    }
    Handle handle = nullptr;
    context_.call(driver.cuGraphCreate, &handle, 0U);
    graph_ = own(handle, driver.cuGraphDestroy);
    graphs.append(handle, {}, commands, nodes_);
    context_.check(graphs.routines_.space.retry_if_out_of_memory([&] {
      return context_.status_of(Needs::relaxed_mode, driver.cuGraphInstantiateWithFlags, &handle,
                                graph_.get(), 0);
    }),
                   driver.cuGraphInstantiateWithFlags.name);
    executable_ = own(handle, driver.cuGraphExecDestroy);
  }

  [[nodiscard]] std::size_t count_changes(std::span<const Command> commands) const {
    std::size_t changes = 0;
    for (std::size_t i = 0; i < calls_.size(); ++i)
      changes += has_same_arguments(calls_[i], commands[i].call) ? 0 : 1;
    return changes;
  }

  /// This leaves launches that are already queued as they are.
  void update(std::span<const Command> commands) {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if (has_same_arguments(calls_[i], commands[i].call)) continue;
      KernelCall call = commands[i].call;
      call.table_copy = nullptr;
      const KernelCall::Parameters parameters(call);
      context_.call(Needs::context, context_.driver.cuGraphExecKernelNodeSetParams_v2,
                    executable_.get(), nodes_[i], &parameters.node);
      calls_[i] = std::move(call);
    }
  }

  void launch(Stream stream) const {
    context_.call(Needs::context, context_.driver.cuGraphLaunch, executable_.get(), stream);
  }

 private:
  std::shared_ptr<void> own(Handle handle, const Symbol<Handle>& destroy) {
    return {handle, [&context = context_, &destroy](Handle owned) {
              context.release([&] { context.call(destroy, owned); });
            }};
  }

  Context& context_;
  /// Declared first, so that it is unloaded after the graph is gone.
  std::set<std::shared_ptr<void>> code_;
  /// By command. The calls' modules may be gone.
  std::vector<KernelCall> calls_;
  std::vector<Handle> nodes_;
  std::shared_ptr<void> graph_;
  std::shared_ptr<void> executable_;
};

bool Graphs::has_loops() {
  if (has_tried_loops_) return conditionals_.has_value();
  refuse_cold_capture("compiling a kernel");
  const std::lock_guard lock(mutex_);
  // In 12.3 they could not yet be nested.
  if (!has_tried_loops_ && context_.driver.version >= cuda_version(12, 4)) {
    try {
      const Context::Scope scope(context_);
      conditionals_.emplace(ConditionalApi{context_.driver.library});
      const KernelCall test = routines_.call({Routine::Kind::test_condition}, 1, {});
      const Executable trial(*this, std::array{Command{test, Command::Kind::begin_loop},
                                               Command{test, Command::Kind::end_loop}});
    } catch (const DeviceError& error) {
      conditionals_.reset();
      context_.check_usable();
      write_log(LogLevel::warning, "cuda: the host will test the conditions of loops, as {}",
                error.what());
    }
  }
  has_tried_loops_ = true;
  return conditionals_.has_value();
}

Handle Graphs::append(Handle graph, std::span<const Handle> after,
                      std::span<const Command>& commands, std::vector<Handle>& nodes) {
  Handle last = nullptr;
  const auto add_kernel = [&](const KernelCall& call) {
    const KernelCall::Parameters parameters(call);
    Handle& node = nodes.emplace_back();
    context_.call(context_.driver.cuGraphAddKernelNode_v2, &node, graph, after.data(), after.size(),
                  &parameters.node);
    last = node;
    after = {&last, 1};
  };
  while (!commands.empty() && commands.front().kind != Command::Kind::end_loop) {
    const Command& command = commands.front();
    commands = commands.subspan(1);
    if (!is_loop(command)) {
      add_kernel(command.call);
      continue;
    }
    const ConditionalApi& api = conditionals_.value();
    WhileNodeParameters loop{.context = context_.handle()};
    context_.call(api.cuGraphConditionalHandleCreate, &loop.condition, graph, loop.context, 0U, 0U);
    const auto with_condition = [&](KernelCall test) {
      test.head.words[0] = static_cast<std::int64_t>(loop.condition);
      return test;
    };
    add_kernel(with_condition(command.call));
    Handle node = nullptr;
    context_.call(api.cuGraphAddNode_v2, &node, graph, &last, nullptr, std::size_t{1}, &loop);
    last = node;

    Handle end = append(loop.bodies[0], {}, commands, nodes);
    const std::array test{Command{with_condition(commands.front().call)}};
    commands = commands.subspan(1);
    std::span<const Command> rest = test;
    append(loop.bodies[0], {&end, end != nullptr ? 1U : 0U}, rest, nodes);
  }
  return last;
}

void Graphs::append_to_capture(std::span<const Command> commands, Stream stream) {
  for (const Command& command : commands) StreamScope::capture()->keep(command.call.module->code());
  int status = capture_status_none;
  Handle graph = nullptr;
  const Handle* first = nullptr;
  std::size_t count = 0;
  context_.call(context_.driver.cuStreamGetCaptureInfo_v2, stream, &status, nullptr, &graph, &first,
                &count);
  const std::vector<Handle> after(first, first + count);
  std::vector<Handle> nodes;
  Handle last = append(graph, after, commands, nodes);
  context_.call(context_.driver.cuStreamUpdateCaptureDependencies, stream, &last, std::size_t{1},
                set_capture_dependencies);
}

Graphs::Executable& Graphs::choose(const Variants& variants, std::span<const Command> commands) {
  constexpr std::size_t most_variants = 4;
  auto& all = variants.executables;
  auto best = std::ranges::min_element(
      all, {}, [&](const auto& each) { return each->count_changes(commands); });
  const bool is_far = best == all.end() || 4 * (*best)->count_changes(commands) > commands.size();
  if (is_far && all.size() < most_variants) {
    best = all.insert(all.end(), std::make_shared<Executable>(*this, commands));
  } else {
    // If none is near, the one that has been unused for longest makes way.
    if (is_far) best = all.end() - 1;
    (*best)->update(commands);
  }
  std::rotate(all.begin(), best, best + 1);
  return *all.front();
}

void Graphs::run(std::span<const Command> commands, std::int64_t times,
                 std::span<Memory* const> memories, Stream stream, FaultReport* report) {
  const auto repeat = [&](const auto& enqueue) {
    routines_.space.ordering.submit(memories, stream, [&] {
      for (std::int64_t time = 0; time < times; ++time) enqueue();
      if (report != nullptr) report->record_end(stream);
    });
  };
  const auto launch_each = [&] {
    for (const Command& command : commands) command.call.launch(stream);
  };
  const bool has_loops = std::ranges::any_of(commands, is_loop);
  if (is_capturing() && has_loops) return repeat([&] { append_to_capture(commands, stream); });
  constexpr std::size_t fewest_nodes = 3;
  if (!has_loops && (is_capturing() || is_profiling() || commands.size() < fewest_nodes))
    return repeat(launch_each);

  const std::shared_ptr<const Variants> variants =
      variants_.get(key_of(commands, stream, has_loops), [] { return Variants(); });
  const std::lock_guard lock(variants->mutex);
  // Building a graph takes longer than launching its kernels once.
  if (!std::exchange(variants->was_seen, true) && times == 1 && !has_loops)
    return repeat(launch_each);
  const Executable& executable = choose(*variants, commands);
  repeat([&] { executable.launch(stream); });
}

}  // namespace onepass::detail::inline runtime::cuda
