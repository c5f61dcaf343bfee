#include "io/foreign.hpp"

#include <algorithm>
#include <array>

#include "io/malformed.hpp"
#include "io/numbers.hpp"

namespace sparsa::detail::io {
namespace {

using namespace std::string_view_literals;

struct Foreign {
  std::string_view mark;
  std::string_view kind;
  std::string_view advice = "save the matrix as Matrix Market";
};

constexpr auto for_python = "only Python and the command line read it, and only uncompressed"sv;
constexpr auto petsc_advice = "write it with a binary viewer, as -ksp_view_mat binary does"sv;
constexpr auto hypre_advice = "write it with HYPRE_IJMatrixPrint or HYPRE_IJVectorPrint"sv;
constexpr auto abaqus_advice = "write the assembled matrix with *MATRIX OUTPUT"sv;

constexpr auto opening_marks = std::to_array<Foreign>(
    {{"\x93NUMPY", "NumPy's .npy", for_python},
     {"MATLAB 5.0", "MATLAB's .mat", for_python},
     {"MATLAB 7.", "MATLAB's .mat of version 7.3, which is HDF5", "save it with -v7"},
     {"Octave-1-", "Octave's own binary format", "save it with -v7"},
     {"# Created by Octave", "Octave's own text format", "save it with -v7"},
     {"\x89HDF", "HDF5"},
     {"CDF\x01", "NetCDF"},
     {"CDF\x02", "NetCDF"},
     {"PAR1", "Parquet"},
     {"ARROW1", "Arrow"},
     {"SQLite format", "an SQLite database"},
     {"\x80\x02", "a Python pickle"},
     {"\x80\x03", "a Python pickle"},
     {"\x80\x04", "a Python pickle"},
     {"\x80\x05", "a Python pickle"},
     {"RDX", "R's saved data"},
     {"X\n\0\0"sv, "R's saved data"},
     {"\xd0\xcf\x11\xe0", "an Office document", "save it as CSV"},
     {"7z\xbc\xaf", "a 7-Zip archive", "unpack it first"},
     {"Rar!", "a RAR archive", "unpack it first"},
     {"BZh", "compressed with bzip2", "unpack it first"},
     {"\x04\x22\x4d\x18", "compressed with LZ4", "unpack it first"},
     {"%PDF", "a PDF document"},
     {"\x89PNG", "a PNG image"},
     {"\xff\xd8\xff", "a JPEG image"},
     {"\177ELF", "a program"},
     {"\xff\xfe\0\0"sv, "text in UTF-32", "save it as UTF-8"},
     {"version https://git-lfs", "a pointer of Git LFS", "fetch its content with git lfs pull"},
     {"$MeshFormat", "a mesh of Gmsh"},
     {"# vtk DataFile", "a mesh of VTK"},
     {"%%NVAMGBinary", "AMGX's binary format", "write it with matrix_writer=matrixmarket"},
     {"\1\0\0\0\0\0\0\0\4\0\0\0\0\0\0\0"sv, "hypre's binary format", hypre_advice},
     {"\1\0\0\0\0\0\0\0\10\0\0\0\0\0\0\0"sv, "hypre's binary format", hypre_advice},
     {"Mat Object:", "PETSc's text view of a matrix", petsc_advice},
     {"%Mat Object:", "PETSc's script for MATLAB", petsc_advice},
     {"%Vec Object:", "PETSc's script for MATLAB", petsc_advice}});

/// In lower case, anywhere near the start.
constexpr auto inner_marks =
    std::to_array<Foreign>({{"<html", "a web page", "download the matrix itself"},
                            {"<!doctype html", "a web page", "download the matrix itself"},
                            {"<?xml", "XML"},
                            {"*user element", "Abaqus's element matrices", abaqus_advice},
                            {"*heading", "an input deck of Abaqus", abaqus_advice},
                            {"*cload", "Abaqus's loads by node", "give one value for each row"}});

bool is_binary(std::string_view head) {
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) return false;
  const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < '\x1a'); };
  const auto zeros = std::ranges::count(head, '\0');
  // UTF-16 without a mark has a zero in nearly every character, and no other control bytes.
  const bool wide = 5 * zeros >= 2 * std::ssize(head) && 2 * zeros <= std::ssize(head);
  return std::ranges::count_if(head, is_control) > (wide ? zeros : 0);
}

}  // namespace

void refuse_foreign(std::string_view head) {
  for (const auto& [mark, kind, advice] : opening_marks) {
    if (head.starts_with(mark)) reject_file("the file is ", kind, "; ", advice);
  }
  const std::string text = lower_case(head);
  for (const auto& [mark, kind, advice] : inner_marks) {
    if (text.find(mark) != std::string::npos) reject_file("the file is ", kind, "; ", advice);
  }
  if (is_binary(head)) reject_file("the file is binary, in no format that sparsa reads");
}

}  // namespace sparsa::detail::io
