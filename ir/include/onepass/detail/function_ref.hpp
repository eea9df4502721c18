#pragma once

namespace onepass::detail::inline ir {

/// A non-owning reference to a function object, which must outlive it.
template <class Signature>
class FunctionRef;

template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
  FunctionRef(const F& f)
      : function_(&f), call_([](const void* function, Args... args) {
          return (*static_cast<const F*>(function))(args...);
        }) {}

  Result operator()(Args... args) const { return call_(function_, args...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Args...);
};

}  // namespace onepass::detail::inline ir
