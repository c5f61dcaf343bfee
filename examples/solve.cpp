// Solves A x = A 1 for a Matrix Market file, on a GPU if there is one and A is large enough.
//     c++ -std=c++20 solve.cpp $(pkg-config --cflags --libs sparsa) && ./a.out data/poisson2d.mtx
#include <iostream>
#include <sparsa/sparsa.hpp>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " MATRIX.mtx\n";
    return 2;
  }
  try {
    const sparsa::Csr a = sparsa::read(argv[1]);
    const sparsa::Vector ones = sparsa::Vector::ones(a.cols(), a.dtype());
    const sparsa::Vector b = a * ones;

    sparsa::Solver solver(a, {.rtol = 1e-10});
    sparsa::Vector x = solver.solve(b);

    sparsa::axpy(-1, ones, x);
    std::cout << solver.report().message << "\n|x - 1| = " << sparsa::nrm2(x) << '\n';
  } catch (const sparsa::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
