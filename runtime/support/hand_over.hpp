// The thread sanitizer cannot see how oneTBB and OpenMP order their threads, so it is told. In any
// other build this is no code at all.
#pragma once

#ifdef ONEPASS_TELLS_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace onepass::detail::inline runtime {

/// Lives on the thread that gives work to a pool, from before it does so until the work is done.
class HandOver {
 public:
  HandOver() { offer(); }
  HandOver(const HandOver&) = delete;
  HandOver& operator=(const HandOver&) = delete;
  ~HandOver() { acquire(done_); }

  /// What this thread has done so far comes before the shares that begin later.
  void offer() { release(offered_); }

  /// Lives while a thread does some of the work. Shares are not ordered among themselves.
  class Share {
   public:
    explicit Share(HandOver& whole) : whole_(whole) { acquire(whole_.offered_); }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { release(whole_.done_); }

   private:
    HandOver& whole_;
  };

 private:
#ifdef ONEPASS_TELLS_THREAD_SANITIZER
  static void acquire(char& mark) { __tsan_acquire(&mark); }
  static void release(char& mark) { __tsan_release(&mark); }
#else
  static void acquire(char& /*mark*/) {}
  static void release(char& /*mark*/) {}
#endif

  char offered_ = 0;
  char done_ = 0;
};

}  // namespace onepass::detail::inline runtime
