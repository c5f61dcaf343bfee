// What the methods for a square system share.
#pragma once

#include "device/dispatch.hpp"
#include "krylov/method_type.hpp"

namespace sparsa::detail {

class SystemMethod : public Method {
 protected:
  explicit SystemMethod(const System& system)
      : s_(system), general_(system.preconditioner && !system.preconditioner->diagonal()) {}

  /// A sweep over the system's blocks.
  template <class K, class... MaybeReducer>
  void run(const K& kernel, const MaybeReducer&... reducer) const {
    sweep(s_.r.device, extent_of(s_.r), kernel, reducer...);
  }

  template <class T>
  T* r() const {
    return elements<T>(s_.r);
  }
  template <class T>
  T* x() const {
    return elements<T>(s_.x);
  }
  /// The preconditioner's diagonal, if that is all of it.
  template <class T>
  const T* d() const {
    return s_.preconditioner ? static_cast<const T*>(s_.preconditioner->diagonal()) : nullptr;
  }

  System s_;
  /// Whether there is a preconditioner that is not diagonal.
  bool general_;
};

template <class Kind>
std::unique_ptr<Method> make_method(const System& system) {
  return std::make_unique<Kind>(system);
}

}  // namespace sparsa::detail
