// The public `Plan`, which wraps an `Explanation`.
#include <ostream>
#include <set>

#include "frontend/explain/report.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// The fusion groups that store what `own` stores, or that compute it if none does.
std::set<Id> counterparts(const FusionGroup& own, const std::vector<FusionGroup>& groups) {
  std::set<Id> missing;
  for (Id term = 0; term < own.graph.size(); ++term) {
    if (own.graph[term].is(role::output)) missing.insert(own.terms[term].array);
  }
  std::set<Id> found;
  for (const bool must_store : {true, false}) {
    for (Id number = 0; number < groups.size(); ++number) {
      const FusionGroup& group = groups[number];
      for (Id term = 0; term < group.graph.size(); ++term) {
        const bool counts =
            must_store ? group.graph[term].is(role::output) : group.graph[term].operand_count > 0;
        if (counts && missing.erase(group.terms[term].array) > 0) found.insert(number);
      }
    }
  }
  return found;
}

/// The kernel's code for a backend. Targets fuse and schedule differently, so for another backend
/// the whole graph is planned again, and the corresponding kernels are written. No code is
/// generated for a sort.
std::string code_for(const KernelFacts& kernel, const Backend& backend,
                     std::string (*write)(const Kernel&)) {
  if (kernel.launch.sorting) return {};
  if (&backend == &backend_for(kernel.planned.target)) return write(kernel.launch.kernel);
  std::vector<FusionGroup> groups;
  const Plan other = plan(kernel.planned.graph, backend.model(), &groups);
  const std::set<Id> wanted = counterparts(kernel.group, groups);
  const Share share = kernel.launch.share;
  std::string text;
  for (const Launch& launch : other.launches) {
    const bool overlaps =
        share == Share::whole || launch.share == Share::whole || share == launch.share;
    if (launch.invocation || launch.sorting || !overlaps || !wanted.contains(launch.group))
      continue;
    // A form feed is white space in all these languages, and lets a program split them again.
    if (!text.empty()) text += "\f\n";
    text += write(launch.kernel);
  }
  return text;
}

}  // namespace

onepass::Plan explain_request(const Request& request) {
  return onepass::Plan(std::make_shared<const Explanation>(request));
}

}  // namespace onepass::detail::inline frontend

namespace onepass {

Plan::Plan(const std::shared_ptr<const detail::Explanation>& explanation)
    : explanation_(explanation) {
  kernels_.reserve(explanation->kernels.size());
  for (std::size_t number = 0; number < explanation->kernels.size(); ++number)
    kernels_.push_back({explanation, number});
}

std::string Plan::to_string() const { return detail::report(*explanation_); }

std::ostream& operator<<(std::ostream& out, const Plan& plan) { return out << plan.to_string(); }

Plan::Kernel::Kernel(std::shared_ptr<const detail::Explanation> explanation, std::size_t number)
    : explanation_(std::move(explanation)), number_(number) {}

const detail::KernelFacts& Plan::Kernel::facts() const { return explanation_->kernels[number_]; }

std::string Plan::Kernel::label() const { return facts().launch.label; }
Target Plan::Kernel::target() const { return facts().planned.target; }
std::vector<Plan::Kernel::Operation> Plan::Kernel::operations() const { return facts().operations; }
std::int64_t Plan::Kernel::stages() const { return std::ssize(facts().launch.kernel.stages); }
std::int64_t Plan::Kernel::bodies() const { return std::ssize(facts().launch.kernel.bodies); }
std::int64_t Plan::Kernel::bytes_read() const { return facts().bytes_read.count; }
std::int64_t Plan::Kernel::bytes_written() const { return facts().bytes_written; }
std::string Plan::Kernel::reason() const { return facts().reason; }
std::vector<std::string> Plan::Kernel::hints() const { return facts().hints; }
std::string Plan::Kernel::loops() const { return facts().launch.loops; }
std::string Plan::Kernel::ir() const { return detail::to_string(facts().launch.kernel); }

std::string Plan::Kernel::source(Target target) const {
  const detail::Backend& backend = detail::backend_for(target);
  return detail::code_for(facts(), backend, backend.stages_source);
}

std::string Plan::Kernel::assembly(Target target) const {
  const detail::Backend& backend = detail::backend_for(target);
  return detail::code_for(facts(), backend, backend.stages_assembly);
}

}  // namespace onepass
