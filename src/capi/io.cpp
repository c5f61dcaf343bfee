// sparsa.h: files.
#include <sparsa/io.hpp>

#include "capi/arguments.hpp"
#include "core/message.hpp"

using namespace sparsa::capi;

sparsa_status sparsa_read(const char* path, sparsa_csr** sparse, sparsa_dense** dense) {
  return guarded(__func__, [&] {
    check_pointer(path, "path");
    if (sparse == nullptr && dense == nullptr) {
      sparsa::detail::fail("sparse and dense are both NULL");
    } else if (dense == nullptr) {
      *sparse = new sparsa_csr{sparsa::read(path)};
    } else if (sparse == nullptr) {
      *dense = new sparsa_dense{sparsa::read_dense(path)};
    } else if (auto stored = sparsa::read_any(path); std::holds_alternative<sparsa::Csr>(stored)) {
      *sparse = new sparsa_csr{std::get<sparsa::Csr>(stored)};
      *dense = nullptr;
    } else {
      *dense = new sparsa_dense{std::get<sparsa::Dense>(std::move(stored))};
      *sparse = nullptr;
    }
  });
}

sparsa_status sparsa_write_csr(const char* path, const sparsa_csr* a) {
  return guarded(__func__, [&] { sparsa::write(to_text(path, "path"), object(a, "a")); });
}

sparsa_status sparsa_write_coo(const char* path, const sparsa_coo* a) {
  return guarded(__func__, [&] { sparsa::write(to_text(path, "path"), object(a, "a")); });
}

sparsa_status sparsa_write_dense(const char* path, const sparsa_view* dense) {
  return guarded(__func__, [&] { sparsa::write(to_text(path, "path"), to_view(dense, "dense")); });
}
