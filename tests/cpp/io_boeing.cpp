// Rutherford-Boeing and Harwell-Boeing files.
#include "io_support.hpp"

TEST_SUITE_BEGIN("files");

namespace {

/// A 2 x 2 matrix with entries at (1, 1), (2, 1) and (2, 2).
std::string boeing(const std::string& type, const std::string& format, const std::string& values) {
  return "A title, 2 x 2                                                          KEY\n"
         "             3             1             1             1\n" +
         type + "                        2             2             3             0\n" +
         "(3I1)           (2I1)           " + format + "\n134\n12\n2\n" + values;
}

const std::string plain = boeing("rua", "(3E8.1)", " 4.0E+00-2.5E+00 1.0E+00\n");
const Values plain_elements{4, 0, -2.5, 1};

}  // namespace

TEST_CASE("every assembled Rutherford-Boeing type is read") {
  CHECK(elements_of(plain) == plain_elements);
  CHECK(elements_of(replaced(plain, "rua", "RSA")) == Values{4, -2.5, -2.5, 1});
  CHECK(elements_of(replaced(plain, "rua", "rza")) == Values{4, 2.5, -2.5, 1});
  CHECK(elements_of(replaced(plain, "rua                        2", "rra 3")) ==
        Values{4, 0, -2.5, 1, 0, 0});
  CHECK(elements_of(boeing("iua", "(3I2)", " 4-210")) == Values{4, 0, -2, 10});
  CHECK(elements_of(boeing("psa", "", "")) == Values{1, 1, 1, 1});
  CHECK(elements_of(boeing("cha", "(3F4.1)", " 4.0 0.0-2.0\n 3.0 1.0 0.0")) ==
        Values{4, -2. - 3i, -2. + 3i, 1});
}

TEST_CASE("Fortran fields are cut and scaled as their format says") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"(1P,3D8.1)", " 4.0D+00-2.5D+00 1.0D+00"},
      {"(1P3E8.1)", "    40.0   -25.0 1.0E+00"},
      {"(3(1PE8.1))", " 4.0E 00-2.5E 00 1.0E 00"},
      {"(3(1X,ES8.1))", "  4.0E+00 -2.5E+00  1.0E+00"},
      {"( 2G8.1E3 )", " 0.4+001-2.5+000CARD0001\n 1.0+000        CARD0002"},
      {"(3E10.2)", " 4.00E+00-2.50E+00 1.00E+00"},
      {"(3E25.16)", "4 -2.5 1"}};
  for (const auto& [format, values] : cases) {
    const std::string text = boeing("rua", format, values);
    INFO(text);
    CHECK(elements_of(text) == plain_elements);
  }
}

TEST_CASE("a Boeing file reads alike however it was saved") {
  const std::string untitled = plain.substr(plain.find('\n'));
  const std::string with_right_side =
      replaced(replaced(plain, "1\nrua", "1             1\nrua"), "(3E8.1)\n",
               "(3E8.1)             (2E8.1)\nF                          1             0\n") +
      " 7.0E+00 8.0E+00\n";
  for (const std::string& text :
       {untitled, "% 12" + untitled, "\n" + plain, replaced(plain, "\n", "  \r\n\r\n"),
        run_gzip(plain), with_right_side}) {
    INFO(text);
    CHECK(elements_of(text) == plain_elements);
  }
}

TEST_CASE("a broken Boeing file is refused") {
  const auto changed = [](const char* from, const char* to) {
    return read_text(replaced(plain, from, to));
  };
  CHECK_ERROR(ValueError, changed("rua", "RSE"), "case.mtx, line 3", "elemental");
  CHECK_ERROR(ValueError, changed("2             3", "2 1000000000000000"), "line 3", "2^40");
  CHECK_ERROR(ValueError, changed("2             3", "2000000000 3"), "line 6", "cut short");
  CHECK_ERROR(ValueError, changed("(3E8.1)", ""), "line 4", "3 Fortran formats");
  CHECK_ERROR(ValueError, changed("(3E8.1)", "(3A8)"), "line 4", "(3A8)");
  CHECK_ERROR(ValueError, changed("(3I1)", "(0I1)"), "line 4", "(0I1)");
  CHECK_ERROR(ValueError, changed("134", "034"), "line 5", "must be 1");
  CHECK_ERROR(ValueError, changed("134", "154"), "line 5", "falls");
  CHECK_ERROR(ValueError, changed("134", "135"), "line 5", "last column pointer");
  CHECK_ERROR(ValueError, changed("\n12\n", "\n13\n"), "line 6", "row index 3");
  CHECK_ERROR(ValueError, changed("-2.5", "-2,5"), "line 8", "decimal comma");
  CHECK_ERROR(ValueError, changed("1.0E+00\n", "1."), "line 8", "cut short");
  CHECK_ERROR(ValueError, read_text(boeing("rua", "(3E8.1)", "")), "line 7", "truncated");
}
