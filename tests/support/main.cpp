#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "support/support.hpp"

int main(int argc, char** argv) {
  const int status = doctest::Context(argc, argv).run();
  support::print_skips();
  return status;
}
