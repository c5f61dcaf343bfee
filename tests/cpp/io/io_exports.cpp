// Other programs' files, as C and C++ read them. The Python tests have their many variants.
#include "io_support.hpp"

TEST_SUITE_BEGIN("files");

TEST_CASE("PETSc, hypre, AMGX, Abaqus and triplets give the same matrix") {
  const Csr expected = read_text(real_general + "2 2 4\n1 1 4\n1 2 -2\n2 1 -2\n2 2 2\n");
  std::string petsc;
  // The header, the rows' lengths and columns, and then each value in two halves.
  for (const std::uint32_t word : {1211216U, 2U, 2U, 4U, 2U, 2U, 0U, 1U, 0U, 1U, 0x40100000U, 0U,
                                   0xc0000000U, 0U, 0xc0000000U, 0U, 0x40000000U, 0U}) {
    for (const int shift : {24, 16, 8, 0}) petsc += static_cast<char>(word >> shift);
  }
  const std::string from_zero = "0 0 4\n0 1 -2\n1 0 -2\n1 1 2\n";
  for (const std::string& content :
       {petsc, run_gzip(petsc), from_zero, "0 1 0 1\n" + from_zero,
        real_general + "%%AMGX base0 rhs\n2 2 4\n" + from_zero + "2\n0.5\n1.5\n",
        std::string("7,1, 7,1, 4\n7,3, 7,1, -2\n7,3, 7,3, 2\n")}) {
    INFO(content);
    CHECK(same_matrix(read_text(content), expected));
  }
  const ScratchFolder folder;
  folder.write("A.00000", "0 0 0 0\n0 0 4\n0 1 -2\n");
  folder.write("A.00001", "1 1 1 1\n1 1 2\n1 0 -2\n");
  CHECK(same_matrix(sparsa::read(folder / "A"), expected));
}

TEST_CASE("an ambiguous or foreign file is refused with its cause") {
  CHECK_ERROR(ValueError, read_text("1 1 4\n2 1 1\n2 2 4\n3 3 4\n"), "case.mtx: ", "one triangle");
  CHECK_ERROR(ValueError, read_text(std::string("\x93NUMPY\x01\0", 8)), "case.mtx: ", ".npy");
}
