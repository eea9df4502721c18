#include "runtime/eval/borrowing.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/device/spans.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/requirements.hpp"
#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// An array may outlive the memory that it borrows, as long as it is never read. Its addresses may
/// then be used again in part, and the rest be gone.
bool is_mapped(const Memory& memory) {
  const std::size_t in_page = reinterpret_cast<std::uintptr_t>(memory.data) % sysconf(_SC_PAGESIZE);
  return memory.space != nullptr ||
         msync(static_cast<char*>(memory.data) - in_page, memory.bytes + in_page, MS_ASYNC) == 0;
}

ValueError freed_error() {
  return ValueError(
      "borrow: the memory was freed before the array was evaluated; eval the array first");
}

/// The borrows that will be freed with `root`.
std::vector<const Node*> borrows_only_under(Node& root) {
  std::vector<const Node*> borrows;
  Snapshot snapshot(std::array{&root});
  snapshot.find_dead();
  for (Id id = 0; id < snapshot.graph().size(); ++id) {
    const Node& node = snapshot.node(id);
    if (node.is_borrow && (snapshot.is_dead(id) || &node == &root)) borrows.push_back(&node);
  }
  return borrows;
}

/// What `settle_update` needs to know about the pending work under a value.
struct Assignment {
  Assignment(const Node* old, Node& value) : is_update(old == nullptr) {
    const Buffer* old_buffer =
        old != nullptr && old->is_materialised() ? old->buffer.get() : nullptr;
    const Snapshot snapshot(std::array{&value});
    const Graph& graph = snapshot.graph();
    for (Id id = 0; id < graph.size(); ++id) {
      Node& node = snapshot.node(id);
      const bool is_stored = graph[id].op == Op::buffer;
      is_update |= &node == old || (is_stored && node.buffer.get() == old_buffer);
      if (is_stored) {
        // A container also moves arrays that will never be read.
        const Memory& memory = node.buffer->home();
        if (old == nullptr && node.buffer->is_borrowed() && !is_mapped(memory)) throw freed_error();
        input_bytes += std::min<double>(static_cast<double>(node.bytes()),
                                        static_cast<double>(node.buffer->home().bytes));
      } else if (node.is_borrow) {
        borrows.emplace_back(&node);
      } else {
        computes |= graph[id].op != Op::view;
      }
    }
  }

  /// Evaluates the borrows alone, which leaves the rest pending.
  void copy_inputs() const {
    std::vector<Node*> nodes(borrows.size());
    std::ranges::transform(borrows, nodes.begin(), &NodePtr::get);
    evaluate(nodes);
  }

  bool is_update;
  /// False for a borrow or a view of one, which only names the memory.
  bool computes = false;
  double input_bytes = 0;
  std::vector<NodePtr> borrows;
};

bool may_need_settling(const Node* old, const Node& value) {
  return (value.marks & mark::borrows) != 0 && !value.is_materialised() && old != &value;
}

/// False also if it has settled the update by copying the borrowed memory.
bool must_evaluate(const Node* old, Node& value) {
  const Assignment assignment(old, value);
  if (!assignment.is_update || !assignment.computes || assignment.borrows.empty()) return false;
  // An outer product or a sliding window could take vast memory.
  constexpr double always_fits = 1 << 20;
  if (static_cast<double>(value.bytes()) <= 4 * assignment.input_bytes + always_fits) return true;
  assignment.copy_inputs();
  return false;
}

}  // namespace

void protect_readers(const RawSpan& written, const NodePtr* source, bool is_disposable) {
  if (Loan::overlapping(written).empty()) return;
  // The source's own borrows need no copy: it either takes their place, or is done with them.
  std::vector<const Node*> spared;
  if (source != nullptr && !is_disposable) evaluate(**source);
  if (source != nullptr && is_disposable) spared = borrows_only_under(**source);

  const std::vector<Loan::Found> loans = Loan::overlapping(written);
  std::vector<Node*> readers;
  for (const auto& [reader, span] : loans) {
    if (std::ranges::count(spared, reader.get()) > 0) continue;
    if (is_mapped(*memory_of(span))) {
      readers.push_back(reader.get());
    } else {
      reader->fail(std::make_exception_ptr(freed_error()));
    }
  }
  evaluate(readers);
}

void copy_borrows(Node& value) { Assignment(nullptr, value).copy_inputs(); }

void settle_update(const Node* old, Node& value) {
  if (may_need_settling(old, value) && must_evaluate(old, value)) evaluate(value);
}

void settle_update_quietly(NodePtr old, Node& value) noexcept try {
  if (!may_need_settling(old.get(), value) || !must_evaluate(old.get(), value)) return;
  old = {};
  try {
    evaluate(value);
    return;
  } catch (const TakeError&) {         // NOLINT(bugprone-empty-catch)
  } catch (const RequirementError&) {  // NOLINT(bugprone-empty-catch)
  } catch (const MemoryError&) {       // NOLINT(bugprone-empty-catch)
  }
  // These errors come again when the array is read, unless memory has been freed by then, or a
  // `where` drops the element.
  copy_borrows(value);
} catch (...) {
  value.fail(std::current_exception());
}

}  // namespace onepass::detail::inline runtime
