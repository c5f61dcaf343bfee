// Matrix files. Reading gives float64 or complex128 on the host.
#pragma once

#include <filesystem>
#include <sparsa/sparse.hpp>
#include <variant>

namespace sparsa {

/// Reads a file, plain or gzipped, as it is stored: sparse, or dense and row-major. It is Matrix
/// Market, Rutherford-Boeing or Harwell-Boeing; what PETSc, hypre, AMGX or Abaqus saved; triplets;
/// or columns of text. The content decides, not the name, and a pipe will do.
/// A symmetry is expanded and duplicates are summed.
/// Throws FileError if the system refuses, and ValueError, with the line, for bad content.
SPARSA_API std::variant<Csr, Dense> read_any(const std::filesystem::path& path);

/// Reads any such file as a sparse matrix.
SPARSA_API Csr read(const std::filesystem::path& path);

/// Reads any such file as a dense matrix.
SPARSA_API Dense read_dense(const std::filesystem::path& path);

/// Writes Matrix Market from any device, gzipped if the name ends in ".gz". Values read back to
/// the same bits. An existing file is replaced only once the new one is whole.
SPARSA_API void write(const std::filesystem::path& path, const Csr& matrix);
SPARSA_API void write(const std::filesystem::path& path, const Coo& matrix);
SPARSA_API void write(const std::filesystem::path& path, ConstView dense);

}  // namespace sparsa
