// A forked child has only the thread that forked. Whatever the others had locked would stay so.
#pragma once

#include <cstdint>
#include <mutex>

namespace onepass::detail::inline runtime {

/// How many forks lie between this process and the one that loaded the library. Work that may take
/// long or call the application is marked with it, so that a child can tell that it was abandoned.
extern std::uint32_t fork_generation;

/// While one lives, `fork` in another thread waits. The application's code must not run meanwhile,
/// since it may want a lock that the forking thread holds.
class NoFork {
 public:
  NoFork() noexcept { enter(); }
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
  ~NoFork() { leave(); }

 private:
  friend class Mutex;
  static void enter() noexcept;
  static void leave() noexcept;
};

/// A mutex that no forked child finds locked. Holding it acts as a `NoFork`.
class Mutex {
 public:
  void lock() {
    NoFork::enter();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    NoFork::leave();
  }

 private:
  std::mutex mutex_;
};

}  // namespace onepass::detail::inline runtime
