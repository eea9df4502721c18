#pragma once

#include "data/exchange/dlpack_abi.hpp"
#include "support/test.hpp"

namespace onepass::test {

namespace dlpack = detail::dlpack;

/// Another library that lends `int` memory as a tensor, and counts how often it gets it back.
struct Producer {
  Producer(void* data, const Shape& extents, const Shape& steps = {})
      : shape(extents), strides(steps) {
    managed.version = {1, 1};
    managed.manager_ctx = this;
    managed.deleter = [](DLManagedTensorVersioned* self) {
      Producer& producer = *static_cast<Producer*>(self->manager_ctx);
      ++producer.returns;
      producer.on_return();
    };
    managed.dl_tensor = {data,
                         {dlpack::device::cpu, 0},
                         static_cast<int>(shape.size()),
                         {dlpack::code::signed_integer, 32, 1},
                         shape.begin(),
                         strides.empty() ? nullptr : strides.begin(),
                         0};
  }
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;

  Array<int> lend(void* stream = nullptr) { return from_dlpack(&managed, stream).as<int>(); }
  DLTensor* operator->() { return &managed.dl_tensor; }

  Shape shape;
  Shape strides;
  DLManagedTensorVersioned managed{};
  int returns = 0;
  std::function<void()> on_return = [] {};
};

/// A target that works on host memory, in any build.
inline Target on_host() { return available(Target::cpu) ? Target::cpu : Target::interpreter; }

inline const void* host_address(const Array<>& array) {
  return to_dlpack(array.to(on_host()))->dl_tensor.data;
}

}  // namespace onepass::test
