#include "comm/failure.hpp"

#include <algorithm>
#include <new>

#include "core/message.hpp"

namespace sparsa::detail {
namespace {

/// The first byte. A FileError's second is its number.
enum : char { plain = 'a', value, type, file, memory, device, foreign };
constexpr std::size_t heading = 2;

std::string encode(char kind, const char* text, int number = 0) {
  return std::string{kind, static_cast<char>(number)} + text;
}

}  // namespace

std::string encode_failure(const std::exception_ptr& error) {
  if (!error) return {};
  try {
    std::rethrow_exception(error);
  } catch (const ValueError& caught) {
    return encode(value, caught.what());
  } catch (const TypeError& caught) {
    return encode(type, caught.what());
  } catch (const FileError& caught) {
    return encode(file, caught.what(), caught.error_number());
  } catch (const MemoryError& caught) {
    return encode(memory, caught.what());
  } catch (const DeviceError& caught) {
    return encode(device, caught.what());
  } catch (const Error& caught) {
    return encode(plain, caught.what());
  } catch (const std::bad_alloc&) {
    return encode(memory, "the host is out of memory");
  } catch (const std::exception& caught) {
    return encode(foreign, caught.what());
  } catch (...) {
    return encode(foreign, "an exception ended the call");
  }
}

std::exception_ptr common_failure(const std::vector<std::string>& all,
                                  const std::exception_ptr& own) {
  const std::string mine = encode_failure(own);
  const bool unanimous = all.size() > 1 && std::ranges::count(all, mine) == std::ssize(all);
  if (unanimous || mine.starts_with(foreign)) return own;

  const auto first = std::ranges::find_if_not(all, &std::string::empty);
  const std::string text = join("rank ", first - all.begin(), ": ", first->substr(heading));
  switch (first->front()) {
    case value: return std::make_exception_ptr(ValueError(text));
    case type: return std::make_exception_ptr(TypeError(text));
    case file:
      return std::make_exception_ptr(FileError(text, static_cast<unsigned char>((*first)[1])));
    case memory: return std::make_exception_ptr(MemoryError(text));
    case device: return std::make_exception_ptr(DeviceError(text));
    default: return std::make_exception_ptr(Error(text));
  }
}

}  // namespace sparsa::detail
