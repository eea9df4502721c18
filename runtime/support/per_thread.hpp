#pragma once

#include <pthread.h>

#include <memory>

namespace onepass::detail::inline runtime {

/// Null until the thread has called `per_thread`, and again once it is ending.
template <class T>
inline constinit thread_local T* per_thread_if_made = nullptr;

template <class T>
[[gnu::cold]] T& make_per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* value) {
      per_thread_if_made<T> = nullptr;
      delete static_cast<T*>(value);
    });
    return made;
  }();
  auto value = std::make_unique<T>();
  if (pthread_setspecific(key, value.get()) != 0) throw std::bad_alloc();
  return *(per_thread_if_made<T> = value.release());
}

/// The calling thread's one `T`. Unlike a `thread_local`, it is still there when the main thread's
/// static destructors run.
template <class T>
T& per_thread() {
  T* value = per_thread_if_made<T>;
  return value != nullptr ? *value : make_per_thread<T>();
}

}  // namespace onepass::detail::inline runtime
