// Borrowed memory that the user or the library rewrites while arrays that came from it live on.
#include "generator.hpp"

namespace onepass::fuzz {

using K = Step::Kind;

void Generator::rewritten_memory() {
  const DType type = dice_.one_of({DType::int32, DType::float64});
  const int count = dice_.one_in(20) ? dice_.between(5000, 20'000) : dice_.between(1, 60);
  // Spans of roomy memory overlap in part.
  const int size = dice_.one_in(2) ? count : 2 * count + 1;
  std::vector<Named> memories(dice_.between(1, 2));
  for (Named& memory : memories)
    memory = draft_.add({.kind = K::memory, .type = type, .shape{size}, .amount = 20});

  const auto on_span = [&](K kind, std::vector<Operand> operands) {
    const int stride = dice_.one_of({1, 1, 1, -1, size > count ? 2 : 1});
    const int reach = (count - 1) * std::abs(stride);
    const int first = dice_.below(size - reach) + (stride < 0 ? reach : 0);
    return draft_.add({.kind = kind,
                       .operands = std::move(operands),
                       .type = type,
                       .shape{count},
                       .list{first, stride}},
                      true);
  };
  const auto borrowed = [&] { return on_span(K::borrow, {dice_.one_of(memories)}); };
  // Work that is still pending on the memory.
  const auto pending = [&] {
    const Named x = borrowed();
    const Op op = dice_.one_of({Op::add, Op::subtract});
    switch (dice_.below(8)) {
      case 0: return draft_.index(draft_.apply(op, {x, number(1)}), {slice({}, {}, -1)});
      case 1: return draft_.apply(op, {borrowed(), reduced(x, Fold::max, {0}, true)});
      case 2: return draft_.apply(op, {x, pool_.empty() ? x : any()});
      case 3: return draft_.apply(op, {x, number(dice_.below(2))});
      default: return draft_.apply(op, {x, borrowed()});
    }
  };
  const auto refill = [&] {
    for (const Named& memory : memories)
      draft_.add({.kind = K::refill, .operands{memory}, .type = type, .shape{size}, .amount = 20});
  };

  if (dice_.one_in(2)) {
    // A running total of chunks.
    Named total = dice_.one_in(6) ? pending() : draft_.noise(type, {count}, 20);
    for (int chunks = dice_.between(1, 3); chunks > 0; --chunks) {
      const K kind = dice_.one_of({K::update, K::update, K::replace, K::assign});
      total = draft_.add({.kind = kind,
                          .operands{total, dice_.one_in(3) ? pending() : borrowed()},
                          .type = type,
                          .shape{count},
                          .op = dice_.one_of({Op::add, Op::subtract}),
                          .picks{slice({}, {}, dice_.one_of({1, -1}))}},
                         true);
      refill();
    }
    return;
  }

  // Results that go back to the memory which they and others read.
  room_ = count;
  for (int results = dice_.between(2, 3); results > 0; --results)
    keep(dice_.one_in(6) ? borrowed() : pending());
  for (int writes = dice_.between(1, 2); writes > 0; --writes) {
    const Named values = dice_.one_in(5) ? draft_.noise(type, {count}, 20) : dice_.one_of(pool_);
    const K kind = dice_.one_in(3) ? K::kernel_write : K::copy_to;
    on_span(kind, {dice_.one_of(memories), values});
  }
  for (const Named& memory : memories) {
    draft_.add({.kind = K::borrow, .operands{memory}, .type = type, .shape{size}, .list{0, 1}});
  }
}

}  // namespace onepass::fuzz
