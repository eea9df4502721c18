// Threads that stand in for the ranks of a cluster.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <onepass/detail/cluster.hpp>

namespace onepass::test {

struct Hang {};

struct Meeting {
  int size;
  std::mutex mutex{};
  std::condition_variable arrived{};
  /// All that each rank has ever said.
  std::vector<std::vector<std::string>> said = decltype(said)(size);
};

class Thread final : public detail::Cluster {
 public:
  Thread(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return meeting_.size; }

  std::vector<std::string> all_gather(std::string bytes) override {
    std::unique_lock lock(meeting_.mutex);
    const std::size_t turn = meeting_.said[rank_].size();
    meeting_.said[rank_].push_back(std::move(bytes));
    meeting_.arrived.notify_all();
    const auto all_have_spoken = [&] {
      return std::ranges::all_of(meeting_.said, [&](auto& said) { return said.size() > turn; });
    };
    if (!meeting_.arrived.wait_for(lock, std::chrono::minutes(1), all_have_spoken)) throw Hang{};
    std::vector<std::string> all;
    all.reserve(meeting_.size);
    for (const auto& said : meeting_.said) all.push_back(said[turn]);
    return all;
  }

 private:
  Meeting& meeting_;
  int rank_;
};

}  // namespace onepass::test
