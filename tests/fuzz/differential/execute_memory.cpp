// The steps on the user's own memory, and the updates of arrays that may read it.
#include <onepass/onepass.hpp>

#include "execute.hpp"

namespace onepass::fuzz {
namespace {

using K = Step::Kind;

/// Few types, since each takes long to compile.
template <class F>
Array<> with_memory_type(DType type, const F& f) {
  if (type == DType::int32) return f(std::int32_t{});
  if (type == DType::float64) return f(double{});
  throw Invalid("memory has no such type");
}

template <class E>
Array<E> typed_as(Array<>& array) {
  if (array.dtype() != detail::dtype_of<E>) throw Invalid("the types differ");
  return std::exchange(array, {}).as<E>();
}

}  // namespace

Array<> updated(const Step& step, std::vector<Array<>>& arrays) {
  return with_memory_type(arrays[0].dtype(), [&]<class E>(E) {
    Array<E> a = typed_as<E>(arrays[0]);
    Array<E> b = typed_as<E>(arrays[1]);
    if (step.kind == K::replace) {
      a = step.op == Op::add ? a + std::move(b) : a - std::move(b);
    } else if (step.op == Op::add) {
      a += std::move(b);
    } else {
      a -= std::move(b);
    }
    return a;
  });
}

Array<> Executor::use_memory(const Step& step, std::vector<Array<>>& arrays) {
  if (step.kind == K::memory)
    memories_[step.name] = {step.type, std::vector<std::uint64_t>(step.shape[0])};
  Memory& memory = memories_.at(step.kind == K::memory ? step.name : step.operands[0].name);
  const std::int64_t size = std::ssize(memory.words);
  if (step.type != memory.type) throw Invalid("the types differ");
  if (step.kind == K::memory || step.kind == K::refill) {
    if (step.shape[0] != size) throw Invalid("the sizes differ");
    fill(step, memory.words.data());
    return {};
  }
  const std::int64_t first = step.list[0];
  const std::int64_t count = step.shape[0];
  const std::int64_t last = first + (count - 1) * step.list[1];
  if (std::min(first, last) < 0 || std::max(first, last) >= size)
    throw Invalid("a span leaves its memory");
  return with_memory_type(memory.type, [&]<class E>(E) -> Array<> {
    const Span span(reinterpret_cast<E*>(memory.words.data()) + first, {count}, {step.list[1]});
    if (step.kind == K::borrow) return borrow(span).to(target_);
    Array<E> values = typed_as<E>(arrays[1]);
    if (values.shape() != span.shape()) throw Invalid("the shapes differ");
    if (step.kind == K::copy_to) {
      std::move(values).copy_to(span);
    } else {
      const auto copy = [](View<const E> in, View<E> out) { out[grid<1>()] = in[grid<1>()]; };
      jit(copy, target_).over(count)(values, span);
    }
    return {};
  });
}

}  // namespace onepass::fuzz
