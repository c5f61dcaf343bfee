// A value that is made on first use and then shared.
#pragma once

#include <memory>

#include "core/object_lock.hpp"
#include "device/context.hpp"

namespace sparsa::detail {

template <class T>
class Lazy {
 public:
  /// If `make` throws, or a fork leaves it behind, the next call tries again.
  template <class Make>
  const T& get(const Make& make) const {
    const std::lock_guard lock(mutex_);
    if (!value_) {
      auto made = std::make_shared<const T>(make());
      sharing_.publish();
      value_ = std::move(made);
    }
    sharing_.note_reader();
    return *value_;
  }

 private:
  mutable ObjectLock mutex_;
  mutable std::shared_ptr<const T> value_;
  mutable SharedAcrossContexts sharing_;
};

}  // namespace sparsa::detail
