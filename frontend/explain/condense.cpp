// Each way of making a drawing smaller sorts the boxes into classes, and keeps one box for each.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "frontend/explain/drawing.hpp"
#include "frontend/explain/report.hpp"

namespace onepass::detail::inline frontend {
namespace {

using Boxes = std::vector<Box>;
/// By box: one of the boxes of its class.
using Classes = std::vector<Id>;

/// Whether the boxes of a class are parts of one thing, or repeats of the same thing.
enum class Merge : std::uint8_t { parts, repeats };

template <class KeyOf>
Classes classify(const Boxes& boxes, KeyOf key_of) {
  std::map<decltype(key_of(Id{})), Id> firsts;
  Classes classes(boxes.size());
  for (Id box = 0; box < boxes.size(); ++box)
    classes[box] = firsts.try_emplace(key_of(box), box).first->second;
  return classes;
}

void absorb(Box& whole, const Box& box, Merge how) {
  if (whole.first_name.empty()) whole.first_name = box.first_name;
  if (!box.last_name.empty()) whole.last_name = box.last_name;
  if (whole.detail != box.detail || (how == Merge::parts && !box.is_array())) whole.detail.clear();
  if (how == Merge::repeats) {
    whole.times += box.times;
    return;
  }
  whole.arrays += box.arrays;
  for (const Operation& operation : box.operations) add_operation(whole.operations, operation);
}

void merge(Boxes& boxes, const Classes& classes, Merge how) {
  std::vector<Id> places(boxes.size(), no_id);
  Id count = 0;
  for (Id box = 0; box < boxes.size(); ++box) {
    if (classes[box] == box) places[box] = count++;
  }
  std::vector<std::optional<Box>> merged(count);
  std::set<std::pair<Id, Id>> arrows;
  for (Id box = 0; box < boxes.size(); ++box) {
    const Id place = places[classes[box]];
    const std::vector<Id> sources = std::exchange(boxes[box].sources, {});
    std::optional<Box>& slot = merged[place];
    if (slot) absorb(*slot, boxes[box], how);
    Box& whole = slot ? *slot : slot.emplace(boxes[box]);
    for (const Id source : sources) {
      const Id from = places[classes[source]];
      if ((from != place || how == Merge::repeats) && arrows.emplace(from, place).second)
        whole.sources.push_back(from);
    }
  }
  boxes.clear();
  for (std::optional<Box>& box : merged) {
    if (box) boxes.push_back(std::move(*box));
  }
}

std::vector<std::vector<Id>> users_of(const Boxes& boxes) {
  std::vector<std::vector<Id>> users(boxes.size());
  for (Id box = 0; box < boxes.size(); ++box) {
    for (const Id source : boxes[box].sources) users[source].push_back(box);
  }
  return users;
}

/// Merges each expression into one box: all work whose uses lead only to one value, however deep.
void join_expressions(Boxes& boxes) {
  const auto users = users_of(boxes);
  Classes classes(boxes.size());
  for (Id box = static_cast<Id>(boxes.size()); box-- > 0;) {
    const auto is_in_one_expression = [&](Id user) {
      return boxes[user].kind == Box::Kind::work && classes[user] == classes[users[box][0]];
    };
    const bool is_inner = boxes[box].kind == Box::Kind::work && !users[box].empty() &&
                          std::ranges::all_of(users[box], is_in_one_expression);
    classes[box] = is_inner ? classes[users[box][0]] : box;
  }
  merge(boxes, classes, Merge::parts);
}

/// Lays the iterations of a loop over the first, so that a loop-carried value becomes a backward
/// arrow.
void overlay_iterations(Drawing& drawing, std::span<const Repetition> repetitions) {
  std::vector<Id> twins(drawing.clusters.size());
  for (const Repetition& repetition : repetitions) {
    for (std::size_t step = 0; step < repetition.period * repetition.times; ++step) {
      twins[repetition.first + step] = static_cast<Id>(repetition.first + step % repetition.period);
      if (step < repetition.period)
        drawing.clusters[repetition.first + step] = {repetition.end() - repetition.period + step,
                                                     repetition.times};
    }
  }
  Boxes& boxes = drawing.boxes;
  std::vector<Id> seen(twins.size(), 0);
  const Classes classes = classify(boxes, [&](Id box) {
    const Id kernel = boxes[box].kernel;
    return kernel == no_id ? std::pair(no_id, box) : std::pair(twins[kernel], seen[kernel]++);
  });
  merge(boxes, classes, Merge::repeats);
  // The cluster's heading shows the number of iterations.
  for (Box& box : boxes) {
    box.times = 1;
    if (box.kernel != no_id) box.kernel = twins[box.kernel];
  }
}

/// Arrays with the same source and users become one box, if there are enough of them.
void gather_arrays(Boxes& boxes, std::ptrdiff_t fewest, bool any_shapes) {
  const auto users = users_of(boxes);
  Classes classes = classify(boxes, [&](Id id) {
    const Box& box = boxes[id];
    return std::tuple(box.is_array() ? no_id : id, box.kind, any_shapes ? "" : box.detail,
                      box.sources, users[id]);
  });
  std::vector<std::ptrdiff_t> sizes(boxes.size(), 0);
  for (const Id first : classes) ++sizes[first];
  for (Id box = 0; box < boxes.size(); ++box) {
    if (sizes[classes[box]] < fewest) classes[box] = box;
  }
  merge(boxes, classes, Merge::parts);
}

/// Merges boxes that are alike: those that do the same to sources that are alike, and inputs that
/// play the same part in such work. Looking back only a few steps lets the steps of a long sequence
/// be alike too.
void merge_repeats(Boxes& boxes) {
  constexpr int steps_back = 4;
  // Among more operands than this, the position tells little.
  constexpr std::size_t most_positions = 8;
  Classes classes = classify(boxes, [&](Id id) {
    const Box& box = boxes[id];
    return std::tuple(box.kind, box.kernel, operations_text(box.operations),
                      box.is_array() ? box.detail : "", box.is_array() ? box.arrays : 1);
  });
  std::vector<std::set<std::pair<Id, std::size_t>>> parts_played(boxes.size());
  for (Id box = 0; box < boxes.size(); ++box) {
    const std::vector<Id>& sources = boxes[box].sources;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (boxes[sources[i]].kind == Box::Kind::input)
        parts_played[sources[i]].emplace(classes[box], sources.size() <= most_positions ? i : 0);
    }
  }
  classes = classify(boxes, [&](Id box) { return std::pair(classes[box], parts_played[box]); });
  for (int step = 0; step < steps_back; ++step) {
    classes = classify(boxes, [&](Id box) {
      std::multiset<Id> sources;
      for (const Id source : boxes[box].sources) sources.insert(classes[source]);
      return std::pair(classes[box], sources);
    });
  }
  merge(boxes, classes, Merge::repeats);
}

/// The last resort, for irregular graphs: one box of work for each kernel, and one for all the
/// kernels in the middle of a long sequence.
void outline(Drawing& drawing) {
  constexpr std::size_t kept_at_each_end = 8;
  Boxes& boxes = drawing.boxes;
  std::set<Id> shown;
  for (const Box& box : boxes) {
    if (box.kernel != no_id) shown.insert(box.kernel);
  }
  if (shown.size() > 3 * kept_at_each_end) {
    const Id first = *std::next(shown.begin(), kept_at_each_end);
    const Id end = *std::prev(shown.end(), kept_at_each_end);
    for (Box& box : boxes) {
      if (box.kernel < first || box.kernel >= end) continue;
      const auto times = static_cast<std::int64_t>(drawing.clusters[box.kernel].times);
      for (Operation& operation : box.operations) operation.count *= times;
      box.kernel = first;
    }
    drawing.clusters[first] = {end - std::size_t{1}, 0};
  }
  for (Box& box : boxes) {
    if (box.kind == Box::Kind::fold) box.kind = Box::Kind::work;
  }
  const Classes classes = classify(boxes, [&](Id box) {
    return std::pair(boxes[box].kind, boxes[box].kernel == no_id ? box : boxes[box].kernel);
  });
  merge(boxes, classes, Merge::parts);
  gather_arrays(boxes, 2, true);
}

}  // namespace

void condense(Drawing& drawing, std::span<const Repetition> repetitions) {
  constexpr std::size_t few_boxes = 32;
  constexpr std::size_t most_boxes = 80;
  if (drawing.boxes.size() <= few_boxes) return;
  join_expressions(drawing.boxes);
  overlay_iterations(drawing, repetitions);
  gather_arrays(drawing.boxes, 3, false);
  Boxes condensed = drawing.boxes;
  merge_repeats(condensed);
  if (condensed.size() > most_boxes) return outline(drawing);
  drawing.boxes = std::move(condensed);
}

}  // namespace onepass::detail::inline frontend
