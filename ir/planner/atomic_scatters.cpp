// The result must not depend on timing, so every atomic here is on integers. A *bin* is an element
// of the array that is written to.
//
//   put               each bin finds the last element that goes there, which then stores itself
//   integer add_at    plain atomic adds
//   float add_at      each bin finds its greatest exponent; each addend becomes two integers,
//                     in units that suit it; their sums are added to the bin
#include "ir/planner/atomic_scatters.hpp"

#include <bit>
#include <deque>

#include "ir/kernel/apply.hpp"
#include "ir/planner/body_writer.hpp"

namespace onepass::detail::inline ir {
namespace {

constexpr std::int64_t scatter_threads = subgroup_block_threads;

/// Memory that gathers one kind of atomic, for which 0 changes nothing. If it is small, each block
/// first gathers in a copy in scratch memory.
class Bins {
 public:
  /// `room` is the length of the copy, or 0 for none.
  Bins(BodyWriter& body, Value memory, Op atomic, Size count, Size room)
      : body_(body), memory_(memory), atomic_(atomic), count_(count) {
    if (room == 0) return;
    copy_ = body.reserve_scratch(size_of(memory.type()) < 4 ? DType::int32 : memory.type(), room);
    for_each_own(
        [&](Value bin) { body.builder.statement(Op::store, {copy_, bin, copy_.like(0)}); });
  }

  void update(Value bin, Value operand) const { update(copy_ ? copy_ : memory_, bin, operand); }

  /// Needs a barrier after the last `update`, as that does after the constructor.
  void flush() const {
    if (!copy_) return;
    for_each_own([&](Value bin) {
      update(memory_, bin, body_.builder.add(Op::load, copy_.type(), {copy_, bin}));
    });
  }

 private:
  void update(Value memory, Value bin, Value operand) const {
    operand = operand.to(memory.type());
    body_.builder.when(operand != operand.like(0),
                       [&] { body_.builder.add(atomic_, memory.type(), {memory, bin, operand}); });
  }

  void for_each_own(const std::function<void(Value)>& visit) const {
    count_up(body_.builder.add(Op::lane, DType::int64, {}), body_.argument(count_), scatter_threads,
             visit);
  }

  BodyWriter& body_;
  Value memory_;
  Op atomic_;
  Size count_;
  Value copy_;
};

class AtomicScatterWriter {
 public:
  AtomicScatterWriter(const FusionGroup& group, const CostModel& model, DraftPlan& plan)
      : group_(group),
        graph_(group.graph),
        model_(model),
        plan_(plan),
        scatter_(graph_.size() - 1),
        written_(group.terms[scatter_]),
        type_(graph_[scatter_].type),
        elements_(element_count(group.shape)),
        bins_(written_.bytes / size_of(type_)) {}

  void run() {
    if (graph_[scatter_].op == Op::put) return write_put();
    is_integral(type_) ? write_integer_sums() : write_float_sums();
  }

 private:
  struct Element {
    /// Its row-major position among the values.
    Value number;
    Value bin;
    Value value;
  };

  /// Makes `Bins` with so many parts for each bin, which last as long as the launch is written.
  using MakeBins = std::function<const Bins&(Value memory, Op atomic, Size parts)>;
  using Visit = std::function<void(const Element&)>;

  Value result(BodyWriter& body) const {
    return body.result(written_.array, type_, written_.bytes);
  }

  /// Adds a launch with a block for every `share` of so many indices.
  void add_launch(Size count, Size share,
                  const std::function<void(BodyWriter&, Value, Value)>& write) {
    KernelWriter kernel(model_, plan_);
    kernel.begin_region({1, ceil_divide(count, share)});
    kernel.launch.kernel.subgroup = scatter_threads;
    BodyWriter body(group_, kernel.launch);
    const Value begin = body.index(1) * body.argument(share);
    write(body, begin + body.builder.add(Op::lane, DType::int64, {}),
          least(begin + body.argument(share), body.argument(count)));
    kernel.add_stage(body, 0);
    plan_.launches.push_back(kernel.finish());
  }

  /// Adds a launch over the values. `bin_bytes` is the size of all its `Bins`, for one bin.
  /// `prepare` makes those, and gives what is done with each element.
  void for_each_element(std::int64_t bin_bytes,
                        const std::function<Visit(BodyWriter&, const MakeBins&)>& prepare) {
    constexpr std::int64_t step = scatter_threads * tuning::loads_under_way;
    constexpr std::int64_t elements_for_bin = 8;
    constexpr std::int64_t slack = 1024;
    const bool has_copies = bin_bytes > 0 && bins_ * bin_bytes + slack <= model_.scratch_bytes &&
                            elements_ >= elements_for_bin * bins_;
    // With a size class for its copies, a kernel serves many numbers of bins.
    const Size most_bins = has_copies ? smaller(bit_ceil(larger(bins_, 256)),
                                                (model_.scratch_bytes - slack) / bin_bytes)
                                      : 0;
    const Size share =
        has_copies ? round_up(larger(elements_for_bin * bins_, 8 * step), step) : Size(step);
    add_launch(elements_, share, [&](BodyWriter& body, Value first, Value end) {
      std::deque<Bins> all;
      const auto barrier = [&] {
        if (has_copies) body.builder.statement(Op::barrier);
      };
      const Visit visit = prepare(body, [&](Value memory, Op atomic, Size parts) -> const Bins& {
        return all.emplace_back(body, memory, atomic, bins_ * parts, most_bins * parts);
      });
      const std::vector<Value> opened = open_leaves(body);
      barrier();
      count_up(first, end, step, [&](Value start) {
        // Beyond the end it repeats the last element, so that no branch separates the loads.
        std::vector<std::pair<Value, Element>> batch;
        for (std::int64_t distance = 0; distance < step; distance += scatter_threads) {
          const Value number = start + body.builder.constant(distance);
          batch.emplace_back(number < end, compute(body, opened, least(number, end - end.like(1))));
        }
        for (const auto& each : batch) body.builder.when(each.first, [&] { visit(each.second); });
      });
      barrier();
      for (const Bins& bins : all) bins.flush();
    });
  }

  [[nodiscard]] bool is_only_base(Id term) const { return group_.terms[term].is_only_named; }

  std::vector<Value> open_leaves(BodyWriter& body) const {
    std::vector<Value> opened(graph_.size());
    for (Id term = 0; term < scatter_; ++term) {
      if (graph_[term].operand_count == 0 && !is_only_base(term)) opened[term] = body.open(term, 0);
    }
    return opened;
  }

  Element compute(BodyWriter& body, std::span<const Value> opened, Value number) const {
    const IndexSpace space(group_.shape, false);
    IndexSpace::Indexer indexer(space, number, {}, body.arguments());
    const auto position = [&](Id term) {
      return indexer.offset(group_.terms[term].access.first.strides);
    };
    std::vector<Value> values(graph_.size());
    for (Id term = 0; term < scatter_; ++term) {
      std::vector<Value> operands;
      for (const Id operand : graph_.operands(term)) operands.push_back(values[operand]);
      if (is_only_base(term)) continue;
      values[term] = operands.empty() ? body.read(term, opened[term], position(term))
                                      : body.compute(term, operands);
    }
    const std::span<const Id> operands = graph_.operands(scatter_);
    Value bin = position(scatter_) + body.argument(written_.access.first.offset);
    if (operands.size() > 2) bin = bin + values[operands[2]];
    return {number, bin, values[operands[1]].to(type_)};
  }

  void write_put() {
    const Id winners = plan_.array_count++;
    const DType type = elements_ < INT32_MAX ? DType::int32 : DType::int64;
    const auto rank_of = [&](const Element& each) {
      return (each.number + each.number.like(1)).to(type);
    };
    for_each_element(size_of(type), [&](BodyWriter& body, const MakeBins& make_bins) -> Visit {
      const Bins& last = make_bins(body.zeroed_result(winners, type, bins_), Op::atomic_max, 1);
      return [&](const Element& each) { last.update(each.bin, rank_of(each)); };
    });
    for_each_element(0, [&](BodyWriter& body, const MakeBins& /*make_bins*/) -> Visit {
      return [&, last = body.input(winners, type), memory = result(body)](const Element& each) {
        Builder& builder = body.builder;
        builder.when(builder.add(Op::load, type, {last, each.bin}) == rank_of(each),
                     [&] { builder.statement(Op::store, {memory, each.bin, each.value}); });
      };
    });
  }

  void write_integer_sums() {
    for_each_element(
        std::max(size_of(type_), 4), [&](BodyWriter& body, const MakeBins& make_bins) -> Visit {
          const Bins& sums =
              make_bins(result(body), type_ == DType::bool_ ? Op::atomic_or : Op::atomic_add, 1);
          return [&](const Element& each) { sums.update(each.bin, each.value); };
        });
  }

  // Floats. A complex bin has two *cells*, one for each part.

  /// A cell's exponent is 0 while it has no addend but 0, and `not_finite` once it has such a one.
  /// The bits of its upper integer then say which infinities it has; NaN counts as both.
  static constexpr std::int32_t exponent_bias = 1100;
  static constexpr std::int32_t not_finite = INT32_MAX;
  enum Infinities : std::uint8_t { positive = 1, negative = 2 };

  [[nodiscard]] std::int64_t parts() const { return is_complex(type_) ? 2 : 1; }

  /// Calls `visit(cell, part)`.
  void for_each_part(Value bin, Value value, const std::function<void(Value, Value)>& visit) const {
    if (!is_complex(type_)) return visit(bin, value);
    visit(bin + bin, apply(Op::real, {value}));
    visit(bin + bin + bin.like(1), apply(Op::imag, {value}));
  }

  /// The bits of an addend in each integer. Even if all go into one bin, their sum does not
  /// overflow.
  Value digits(BodyWriter& body) const {
    const auto spare_bits = [](std::int64_t addends, std::int64_t) {
      return 62 - static_cast<std::int64_t>(std::bit_width<std::uint64_t>(addends));
    };
    const Size addends = element_count(select_axes(group_.shape, group_.inner));
    return body.argument(Size::apply(spare_bits, addends, {})).to(DType::int32);
  }

  void write_float_sums() {
    const Id exponents = plan_.array_count++;
    const Id upper = plan_.array_count++;
    const Id lower = plan_.array_count++;
    const Size cells = bins_ * parts();
    for_each_element(4 * parts(), [&](BodyWriter& body, const MakeBins& make_bins) -> Visit {
      const Bins& greatest =
          make_bins(body.zeroed_result(exponents, DType::int32, cells), Op::atomic_max, parts());
      return [&](const Element& each) {
        for_each_part(each.bin, each.value, [&](Value cell, Value x) {
          const Value log = apply(Op::ilogb, {x});
          greatest.update(cell,
                          select(x == x.like(0), log.like(0),
                                 select(apply(Op::isfinite, {x}), log + log.like(exponent_bias + 1),
                                        log.like(not_finite))));
        });
      };
    });

    for_each_element(16 * parts(), [&](BodyWriter& body, const MakeBins& make_bins) -> Visit {
      const Value kinds = body.zeroed_result(upper, DType::int64, cells);
      const Bins& high = make_bins(kinds, Op::atomic_add, parts());
      const Bins& low =
          make_bins(body.zeroed_result(lower, DType::int64, cells), Op::atomic_add, parts());
      return [&, kinds, greatest = body.input(exponents, DType::int32),
              bits = digits(body)](const Element& each) {
        Builder& builder = body.builder;
        for_each_part(each.bin, each.value, [&](Value cell, Value x) {
          const Value exponent = builder.add(Op::load, DType::int32, {greatest, cell});
          builder.when(exponent != exponent.like(not_finite), [&] {
            const Value scaled = apply(Op::ldexp, {x, bits + bits.like(exponent_bias) - exponent});
            const Value whole = primitive(Op::trunc, {scaled});
            high.update(cell, whole);
            low.update(cell, primitive(Op::rint, {apply(Op::ldexp, {scaled - whole, bits})}));
          });
          builder.when(~apply(Op::isfinite, {x}), [&] {
            const Value kind =
                select(x != x, cell.like(positive | negative),
                       select(x < x.like(0), cell.like(negative), cell.like(positive)));
            builder.add(Op::atomic_or, DType::int64, {kinds, cell, kind});
          });
        });
      };
    });

    add_launch(bins_, scatter_threads, [&](BodyWriter& body, Value bin, Value end) {
      Builder& builder = body.builder;
      const Value memory = result(body);
      const std::array tables{body.input(exponents, DType::int32), body.input(upper, DType::int64),
                              body.input(lower, DType::int64)};
      const Value bits = digits(body);
      builder.when(bin < end, [&] {
        std::vector<Value> sums;
        for_each_part(bin, builder.add(Op::load, type_, {memory, bin}),
                      [&](Value cell, Value base) {
                        const auto entry = [&](int i) {
                          return builder.add(Op::load, tables[i].type(), {tables[i], cell});
                        };
                        sums.push_back(add_sum(base, entry(0), entry(1), entry(2), bits));
                      });
        builder.statement(
            Op::store,
            {memory, bin, parts() == 1 ? sums[0] : apply(Op::make_complex, {sums[0], sums[1]})});
      });
    });
  }

  static Value add_sum(Value base, Value exponent, Value high, Value low, Value bits) {
    // The head meets the base first, so that the rest survives if those two cancel.
    const Value head = high.to(DType::float64);
    const Value rest = (high - head.to(DType::int64)).to(DType::float64) +
                       apply(Op::ldexp, {low.to(DType::float64), -bits});
    const Value start = base.to(DType::float64);
    const auto in_units = [&](int log) {
      const Value unit = bits.like(log);
      const Value shift = exponent - bits.like(exponent_bias) - bits - unit;
      const Value sum = apply(Op::ldexp, {start, -unit}) + apply(Op::ldexp, {head, shift});
      return apply(Op::ldexp, {sum + apply(Op::ldexp, {rest, shift}), unit});
    };
    // The addends may overflow by themselves, and not together with the base.
    const Value plain = in_units(0);
    const Value finite = select(apply(Op::isfinite, {plain}), plain, in_units(64));
    const auto infinite = [&](Infinities kind, double value) {
      return select((high & high.like(kind)) != high.like(0), finite.like(value), finite.like(0));
    };
    const Value sum =
        select(exponent == exponent.like(not_finite),
               start + infinite(positive, infinity) + infinite(negative, -infinity), finite);
    return select(exponent == exponent.like(0), base, sum.to(base.type()));
  }

  const FusionGroup& group_;
  const Graph& graph_;
  const CostModel& model_;
  DraftPlan& plan_;
  const Id scatter_;
  const Term& written_;
  const DType type_;
  const Size elements_;
  const Size bins_;
};

}  // namespace

bool needs_atomics(const FusionGroup& group, const CostModel& model) {
  if (model.parallelism != Parallelism::simt) return false;
  const GraphNode& scatter = group.graph[group.graph.size() - 1];
  // Halves round so much after each addition that no other order comes close.
  if (scatter.op == Op::add_at && is_half(scatter.type)) return false;
  const bool has_tables = scatter.op == Op::put || !is_integral(scatter.type);
  // These give the same bits either way, so tests may have them on any size.
  if (model.schedule_seed % 2 == 1 && (scatter.op == Op::put || is_integral(scatter.type)))
    return true;
  const Size bins = group.terms.back().bytes / size_of(scatter.type);
  return element_count(select_axes(group.shape, ~group.inner)) < tuning::busy_threads / 4 &&
         element_count(select_axes(group.shape, group.inner)) >
             tuning::most_serial_indices + (has_tables ? bins / tuning::bins_for_index : 0);
}

void write_atomic_scatter(const FusionGroup& group, const CostModel& model, DraftPlan& plan) {
  AtomicScatterWriter(group, model, plan).run();
}

}  // namespace onepass::detail::inline ir
