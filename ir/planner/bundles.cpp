#include "ir/planner/bundles.hpp"

#include <algorithm>
#include <ranges>

namespace onepass::detail::inline ir {
namespace {

std::set<Id> needed_for(const Graph& graph, Id result) {
  std::set<Id> terms;
  for (std::vector<Id> stack{result}; !stack.empty();) {
    const Id term = stack.back();
    stack.pop_back();
    if (terms.insert(term).second)
      stack.insert(stack.end(), graph.operands(term).begin(), graph.operands(term).end());
  }
  return terms;
}

}  // namespace

std::vector<Bundle> bundle_results(const Graph& graph) {
  constexpr std::ptrdiff_t max_streams = 12;
  constexpr std::ptrdiff_t max_reductions = 8;
  const auto fits = [&](const std::set<Id>& all, const std::set<Id>& a, const std::set<Id>& b) {
    const auto within = [&](Op op, std::ptrdiff_t limit) {
      const auto count = [&](const std::set<Id>& terms) {
        return std::ranges::count(terms, op, [&](Id term) { return graph[term].op; });
      };
      return count(all) <= std::max({limit, count(a), count(b)});
    };
    return within(Op::buffer, max_streams) && within(Op::reduce, max_reductions);
  };

  std::vector<Bundle> bundles;
  std::vector<std::size_t> last_bundle(graph.size(), SIZE_MAX);
  for (Id result = 0; result < graph.size(); ++result) {
    if (!graph[result].is(role::output)) continue;
    const std::set<Id> terms = needed_for(graph, result);
    std::size_t home = bundles.size();
    for (const Id term : terms | std::views::reverse) {
      if (last_bundle[term] == SIZE_MAX || graph[term].op == Op::parameter) continue;
      std::set<Id> all = bundles[last_bundle[term]].terms;
      all.insert(terms.begin(), terms.end());
      if (fits(all, terms, bundles[last_bundle[term]].terms)) home = last_bundle[term];
      break;
    }
    if (home == bundles.size()) bundles.emplace_back();
    bundles[home].results.push_back(result);
    bundles[home].terms.insert(terms.begin(), terms.end());
    for (const Id term : terms) last_bundle[term] = home;
  }
  return bundles;
}

}  // namespace onepass::detail::inline ir
