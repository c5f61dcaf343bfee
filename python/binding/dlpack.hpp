// The binary layout of DLPack 1.0, as far as the binding uses it.
#pragma once

#include <cstdint>

namespace sparsa::python::dlpack {

enum DeviceType : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13 };
enum TypeCode : std::uint8_t { integer = 0, unsigned_integer = 1, real = 2, complex = 5 };
enum Flag : std::uint64_t { read_only = 1, copied = 2 };

struct Tensor {
  void* data;
  DeviceType device_type = cpu;
  std::int32_t device_id;
  std::int32_t ndim;
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  /// In elements. Null means rows without gaps.
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct Unversioned {
  static constexpr const char* capsule_name = "dltensor";
  Tensor tensor;
  void* context;
  void (*deleter)(Unversioned*);
};

struct Versioned {
  static constexpr const char* capsule_name = "dltensor_versioned";
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Tensor tensor;
};

}  // namespace sparsa::python::dlpack
