// sparsa.h: buffers, streams, events and contexts.
#include "capi/stream.hpp"

#include <sparsa/buffer.hpp>
#include <sparsa/context.hpp>

struct sparsa_buffer {
  sparsa::Buffer value;
};
struct sparsa_context {
  sparsa::Context value;
};
struct sparsa_event {
  sparsa::Event value;
};

using namespace sparsa::capi;

sparsa_status sparsa_buffer_create(int64_t size, sparsa_dtype dtype, sparsa_device device,
                                   sparsa_buffer** result) {
  return created(__func__, result,
                 [&] { return sparsa::Buffer(size, to_dtype(dtype), to_device(device)); });
}

sparsa_status sparsa_buffer_pinned(int64_t size, sparsa_dtype dtype, sparsa_device device,
                                   sparsa_buffer** result) {
  return created(__func__, result,
                 [&] { return sparsa::Buffer::pinned(size, to_dtype(dtype), to_device(device)); });
}

sparsa_status sparsa_buffer_view(sparsa_buffer* buffer, sparsa_view* view) {
  return guarded(__func__,
                 [&] { sized(view, "view") = from_view(object(buffer, "buffer").view()); });
}

sparsa_status sparsa_buffer_free(sparsa_buffer* buffer) { return freed(buffer); }

sparsa_status sparsa_stream_create(sparsa_device device, sparsa_stream** result) {
  return created(__func__, result, [&] { return sparsa::Stream(to_device(device)); });
}

sparsa_status sparsa_stream_handle(const sparsa_stream* stream, void** handle) {
  return guarded(__func__, [&] { required(handle, "handle") = object(stream, "stream").handle(); });
}

sparsa_status sparsa_stream_copy(const sparsa_stream* stream, const sparsa_view* from,
                                 const sparsa_view* to) {
  return guarded(__func__,
                 [&] { object(stream, "stream").copy(to_view(from, "from"), to_view(to, "to")); });
}

sparsa_status sparsa_stream_wait(const sparsa_stream* stream, const sparsa_event* event) {
  return guarded(__func__, [&] { object(stream, "stream").wait(object(event, "event")); });
}

sparsa_status sparsa_stream_done(const sparsa_stream* stream, int32_t* done) {
  return guarded(__func__, [&] { required(done, "done") = object(stream, "stream").done(); });
}

sparsa_status sparsa_stream_synchronize(const sparsa_stream* stream) {
  return guarded(__func__, [&] { object(stream, "stream").synchronize(); });
}

sparsa_status sparsa_stream_free(sparsa_stream* stream) { return freed(stream); }

sparsa_status sparsa_event_on_stream(const sparsa_stream* stream, sparsa_event** result) {
  return created(__func__, result, [&] { return sparsa::Event(object(stream, "stream")); });
}

sparsa_status sparsa_event_on_device(sparsa_device device, sparsa_event** result) {
  return created(__func__, result, [&] { return sparsa::Event(to_device(device)); });
}

sparsa_status sparsa_event_handle(const sparsa_event* event, void** handle) {
  return guarded(__func__, [&] { required(handle, "handle") = object(event, "event").handle(); });
}

sparsa_status sparsa_event_done(const sparsa_event* event, int32_t* done) {
  return guarded(__func__, [&] { required(done, "done") = object(event, "event").done(); });
}

sparsa_status sparsa_event_synchronize(const sparsa_event* event) {
  return guarded(__func__, [&] { object(event, "event").synchronize(); });
}

sparsa_status sparsa_event_seconds_since(const sparsa_event* event, const sparsa_event* start,
                                         double* seconds) {
  return guarded(__func__, [&] {
    check_pointer(seconds, "seconds");
    *seconds = object(event, "event").seconds_since(object(start, "start"));
  });
}

sparsa_status sparsa_event_free(sparsa_event* event) { return freed(event); }

sparsa_status sparsa_context_create(sparsa_device device, void* stream, sparsa_context** result) {
  return created(__func__, result, [&] { return sparsa::Context(to_device(device), stream); });
}

sparsa_status sparsa_context_enter(const sparsa_context* context) {
  return guarded(__func__, [&] { object(context, "context").enter(); });
}

sparsa_status sparsa_context_leave(const sparsa_context* context) {
  return guarded(__func__, [&] { object(context, "context").leave(); });
}

sparsa_status sparsa_context_stream(const sparsa_context* context, void** stream,
                                    int32_t* capturing) {
  return guarded(__func__, [&] {
    const sparsa::Context& own = object(context, "context");
    check_pointer(capturing, "capturing");
    required(stream, "stream") = own.stream();
    *capturing = own.capturing() ? 1 : 0;
  });
}

sparsa_status sparsa_context_free(sparsa_context* context) { return freed(context); }
