#include "capi/barrier.hpp"

#include <cxxabi.h>

#include <cerrno>
#include <cstdio>
#include <new>
#include <sparsa/solver.hpp>

#include "core/message.hpp"

namespace sparsa::capi {
namespace {

// Plain characters: recording needs no memory, and works in exit handlers, when a thread's
// std::string would already be gone. There is room for the longest path and a sentence.
thread_local char message[5120];
thread_local std::uint64_t failures = 0;

sparsa_status record(sparsa_status status, const char* function, const char* cause) {
  std::snprintf(message, sizeof message, "%s: %s", function, cause);
  ++failures;
  return status;
}

}  // namespace

std::uint64_t failures_recorded() { return failures; }

void fail_callback(const char* who, sparsa_status status, std::uint64_t earlier_failures) {
  const bool explained = failures != earlier_failures;
  detail::fail<CallbackError>(who, " returned status ", status, explained ? ", after " : "",
                              explained ? message : "");
}

sparsa_status record_exception(const char* function) {
  try {
    throw;
  } catch (const ValueError& error) {
    return record(SPARSA_VALUE_ERROR, function, error.what());
  } catch (const TypeError& error) {
    return record(SPARSA_TYPE_ERROR, function, error.what());
  } catch (const FileError& error) {
    const sparsa_status status = record(SPARSA_FILE_ERROR, function, error.what());
    errno = error.error_number();
    return status;
  } catch (const MemoryError& error) {
    return record(SPARSA_MEMORY_ERROR, function, error.what());
  } catch (const std::bad_alloc&) {
    return record(SPARSA_MEMORY_ERROR, function, "host memory ran out");
  } catch (const DeviceError& error) {
    return record(SPARSA_DEVICE_ERROR, function, error.what());
  } catch (const ConvergenceError& error) {
    return record(SPARSA_CONVERGENCE_ERROR, function, error.what());
  } catch (const CallbackError& error) {
    return record(SPARSA_CALLBACK_ERROR, function, error.what());
  } catch (const std::exception& error) {
    return record(SPARSA_OTHER_ERROR, function, error.what());
#ifdef __GLIBCXX__
  } catch (const abi::__forced_unwind&) {
    throw;  // The thread is being cancelled; to stop that would abort the process.
#endif
  } catch (...) {
    return record(SPARSA_OTHER_ERROR, function, "an exception of unknown type");
  }
}

}  // namespace sparsa::capi

const char* sparsa_error_message(void) { return sparsa::capi::message; }

const char* sparsa_version(void) { return sparsa::version(); }
