#include <iostream>

#include "support/harness.hpp"

int main(int argc, char** argv) {
  try {
    bench::Context context({argv + 1, argv + argc});
    bench::run(context);
    for (const std::string& name : context.disagreements()) {
      std::cerr << name << ": the result differs from the baseline's, so its times are void\n";
    }
    return context.disagreements().empty() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 2;
  }
}
