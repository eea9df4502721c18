#pragma once

#include <pthread.h>

#include <memory>

namespace onepass::detail {

/// The calling thread's one `T`. Unlike a `thread_local`, it is still there when the main thread's
/// static destructors run.
template <class T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* value) { delete static_cast<T*>(value); });
    return made;
  }();
  if (void* value = pthread_getspecific(key)) return *static_cast<T*>(value);
  auto value = std::make_unique<T>();
  if (pthread_setspecific(key, value.get()) != 0) throw std::bad_alloc();
  return *value.release();
}

}  // namespace onepass::detail
