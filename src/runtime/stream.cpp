#include <chrono>
#include <sparsa/stream.hpp>

#include "core/message.hpp"
#include "dense/copy.hpp"
#include "dense/views.hpp"
#include "device/handle.hpp"

namespace sparsa {

using detail::backend;
using detail::backend_streams;
using detail::check_backend;
using detail::fail;

namespace {

bool has_ended(int (*sparsa_backend_streams::*poll)(int, void*, int, int*), Device device,
               void* handle, bool wait) {
  int done = 1;
  if (!device.is_cpu())
    check_backend(device, (backend_streams(device).*poll)(device.index(), handle, wait, &done));
  return done != 0;
}

/// Whether the copy is a plain memcpy.
bool is_plain(ConstView from, ConstView to) {
  using detail::is_packed;
  return from.dtype == to.dtype && !detail::overlaps(from, to) &&
         ((is_packed(from) && is_packed(to)) ||
          (is_packed(from.transposed()) && is_packed(to.transposed())));
}

}  // namespace

Stream::Stream(Device device) : device_(device) {
  if (device.is_cpu()) return;
  void* stream = nullptr;
  check_backend(device, backend_streams(device).create_stream(device.index(), &stream));
  handle_ = detail::owned(stream, device, backend_streams(device).free_stream);
}

void Stream::copy(ConstView from, View to) const {
  detail::check_copy(from, to);
  for (const auto& [side, name] : {std::pair(from.device, "source"), {to.device, "target"}}) {
    if (!side.is_cpu() && side != device_) {
      fail("the ", name, " is on ", side.name(), " but the stream is on ", device_.name());
    }
  }
  if (to.size() == 0) return;
  const void* host = from.device.is_cpu() ? from.data : to.device.is_cpu() ? to.data : nullptr;
  if (is_plain(from, to) && (from.device != to.device || host == nullptr)) {
    return check_backend(
        device_, backend(device_).copy_on_stream(device_.index(), handle(), to.data, from.data,
                                                 to.size() * size_of(to.dtype), host));
  }
  // The host may take part in this copy, and no stream orders the host.
  if (host != nullptr) synchronize();
  detail::copy_unchecked(from, to);
  // The copy ran on the library's stream, so make `done` and `synchronize` wait for it.
  if (!to.device.is_cpu()) wait(Event(device_));
}

void Stream::wait(const Event& event) const {
  if (device_.is_cpu() || !detail::reach_each_other(device_, event.device()))
    return event.synchronize();
  check_backend(device_,
                backend_streams(device_).wait_for_event(device_.index(), handle(), event.handle()));
}

bool Stream::done() const {
  return has_ended(&sparsa_backend_streams::poll_stream, device_, handle(), false);
}

void Stream::synchronize() const {
  has_ended(&sparsa_backend_streams::poll_stream, device_, handle(), true);
}

Event::Event(Device device, void* stream) : device_(device) {
  if (device.is_cpu()) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    host_nanoseconds_ = now.count();
    return;
  }
  void* event = nullptr;
  check_backend(device, backend_streams(device).record_event(device.index(), stream, &event));
  handle_ = detail::owned(event, device, backend_streams(device).free_event);
}

bool Event::done() const {
  return has_ended(&sparsa_backend_streams::poll_event, device_, handle(), false);
}

void Event::synchronize() const {
  has_ended(&sparsa_backend_streams::poll_event, device_, handle(), true);
}

double Event::seconds_since(const Event& start) const {
  if (start.device_ != device_) {
    fail("start is on ", start.device_.name(), " but the end is on ", device_.name(),
         "; the events must be of one device");
  }
  if (device_.is_cpu()) {
    return 1e-9 * static_cast<double>(host_nanoseconds_ - start.host_nanoseconds_);
  }
  start.synchronize();
  synchronize();
  double seconds = 0;
  check_backend(device_, backend_streams(device_).time_events(device_.index(), start.handle(),
                                                              handle(), &seconds));
  return seconds;
}

}  // namespace sparsa
