#include "data/dataset/ranks.hpp"

#include "data/dataset/message.hpp"
#include "data/table/columns.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

/// A type of exception that another process can recreate from its message.
struct ErrorType {
  bool (*matches)(const std::exception& error);
  void (*raise)(const std::string& message);
};

template <class E>
constexpr ErrorType error_type{
    [](const std::exception& error) { return dynamic_cast<const E*>(&error) != nullptr; },
    [](const std::string& message) {
      if constexpr (std::is_same_v<E, std::bad_alloc>) {
        throw E();
      } else {
        throw E(message);
      }
    }};

/// Each type comes before its bases. The last also stands for any exception that matches none.
template <class... E>
constexpr std::array<ErrorType, sizeof...(E)> list_of{error_type<E>...};
constexpr auto error_types =
    list_of<ShapeError, TypeError, ValueError, IndexError, KeyError, SyntaxError, TraceError,
            LaunchError, IoError, LimitError, MemoryError, DeviceError, Error, std::bad_alloc,
            std::invalid_argument, std::domain_error, std::length_error, std::out_of_range,
            std::logic_error, std::range_error, std::overflow_error, std::underflow_error,
            std::runtime_error>;

/// The last byte of a message is this, or else an index into `error_types`.
constexpr char success = 127;

std::string describe(const std::exception_ptr& failure) {
  constexpr char last = error_types.size() - 1;
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    char type = 0;
    while (type < last && !error_types.at(type).matches(error)) ++type;
    return std::string(error.what()) + type;
  } catch (...) {
    return std::string("something was thrown that is no std::exception") + last;
  }
}

}  // namespace

void Ranks::attempt(const std::function<void()>& work) {
  if (size == 1) return work();
  try {
    if (!failure_) work();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

std::vector<std::string> Ranks::all_gather(const std::function<std::string()>& work) {
  if (size == 1) return {work()};
  std::string own;
  attempt([&] { own = work() + success; });
  const std::exception_ptr failure = std::exchange(failure_, nullptr);
  std::vector<std::string> all = cluster_->all_gather(failure ? describe(failure) : std::move(own));
  for (int each = 0; each < size; ++each) {
    const char status = all[each].back();
    all[each].pop_back();
    if (status == success) continue;
    if (each == rank) std::rethrow_exception(failure);
    error_types.at(status).raise(fmt::format("on rank {}: {}", each, all[each]));
  }
  return all;
}

std::string Ranks::broadcast(int owner, const std::function<std::string()>& work) {
  return std::move(all_gather([&] { return owner == rank ? work() : std::string(); })[owner]);
}

bool Ranks::tells_of_failure(const std::string& message) { return !message.ends_with(success); }

void Ranks::barrier() {
  all_gather([] { return std::string(); });
}

// Each message holds only a few columns, so that the temporary copies are small beside the table.
Table Ranks::send_table(int owner, const Table& table, bool is_for_all, Target target) {
  constexpr std::size_t message_bytes = std::size_t{1} << 20;
  if (size == 1 || (owner == 0 && !is_for_all)) return table;
  const bool receives = owner != rank && (is_for_all || rank == 0);
  HostColumns rows;
  if (owner == rank) attempt([&] { rows = host_columns(table); });
  std::size_t sent = 0;
  for (bool is_last = false; !is_last;) {
    const std::string message = broadcast(owner, [&] {
      std::string columns;
      while (sent < rows.columns.size() && columns.size() < message_bytes)
        put_column(columns, rows.columns[sent++]);
      std::string whole;
      put(whole, sent == rows.columns.size());
      put(whole, rows.rows);
      return whole += columns;
    });
    MessageReader reader(message);
    is_last = reader.take<bool>();
    if (!receives) continue;
    attempt([&] {
      rows.rows = reader.take<std::int64_t>();
      while (!reader.is_done()) rows.columns.push_back(take_column(reader));
    });
  }
  Table result = owner == rank && is_for_all ? table : Table();
  if (receives) attempt([&] { result = table_of(std::move(rows), target); });
  return result;
}

}  // namespace onepass::detail::inline data::datasets

void onepass::detail::run_together(std::shared_ptr<Cluster> cluster,
                                   const std::function<void()>& work) {
  datasets::Ranks ranks(std::move(cluster));
  ranks.attempt(work);
  ranks.barrier();
}
