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
      {"(3E25.16)", "4 -2.5 1"},
      {"(1X,3F4.1)", "  4.0-2.5 1.0"},
      {"(3(1X,F3.1))", " 4.0-2.5 1.0"},
      {"(3(1P,E8.1))", " 4.0E+00-2.5E+00    10.0"},
      {"(3(F4.1,1X))", " 4.0#-2.5# 1.0#"},
      {"(1(2(2X,F4.1),F3.1))", "## 4.0##-2.51.0"},
      {"(F3.1,2P,F6.1,-1P,F3.1)", "4.0-250.00.1"},
      {"(2X,2(F4.1))", "##4.00-2.5\n1.00"},
      {"(F4.1,1P,F5.1)", " 4.0-25.0\n10.0"},
      {"(F3.1/T3,F4.1,TR1,F3.1)", "4.0\n##-2.5#1.0"},
      {"(SP,BN,'x=',2HY=,3F4.1:)", "x=Y=+4.0-2.5+1.0"},
      {"(2F4.1/)", " 4.0-2.5\n\n 1.0\n\n"},
      {"(3E9.1)", "  .4E+  1 - .25e 1  1.0d+ 0"},
      {"(3G9.2)", "  4.0    -0.25E+01  1.0\n"}};
  for (const auto& [format, values] : cases) {
    const std::string text = boeing("rua", format, values);
    INFO(text);
    CHECK(elements_of(text) == plain_elements);
  }
}

TEST_CASE("a blank value is zero") {
  const auto read_as = [](const char* format, const std::string& values) {
    return elements_of(boeing("rua", format, values));
  };
  CHECK(read_as("(3F4.1)", "    -2.5 1.0\n") == Values{0, 0, -2.5, 1});
  CHECK(read_as("(3F4.1)", " 4.0     1.0\n") == Values{4, 0, 0, 1});
  CHECK(read_as("(3F4.1)", " 4.0-2.5    ") == Values{4, 0, -2.5, 0});
  CHECK(read_as("(2F4.1)", " 4.0\n 1.0\n") == Values{4, 0, 0, 1});
  CHECK(read_as("(2F4.1)", "\n 1.0\n") == Values{0, 0, 0, 1});
  CHECK(read_as("(2F4.1)", " 4.0-2.5\n    \n") == Values{4, 0, -2.5, 0});
  CHECK(read_as("(3F4.1)", " 4.0     1.0" + std::string(60, ' ') + "00000017\n") ==
        Values{4, 0, 0, 1});
  CHECK(read_text(boeing("rua", "(3F4.1)", " 4.0     1.0\n")).nnz() == 3);

  // What only looks like one.
  CHECK(read_as("(2F4.1)", "\n 4.0-2.5\n\n 1.0\n") == plain_elements);
  CHECK_ERROR(ValueError, read_as("(3F4.1)", " 4.0-2.5"), "line 8", "cut short");
  CHECK_ERROR(ValueError, read_as("(2F4.1)", " 4.0-2.5\n\n"), "truncated");
  CHECK_ERROR(ValueError, read_as("(3F4.1)", " 4.0-2.5\n 1.0\n"), "line 8", "fewer values");
}

TEST_CASE("pointers and indices follow their formats too") {
  const std::string grouped =
      replaced(replaced(plain, "(3I1)           (2I1)", "(1X,2I1) (I1,1(1X,I1))"), "134\n12\n2\n",
               " 13\n 4\n1 2\n 2\n");
  CHECK(elements_of(grouped) == plain_elements);
  CHECK_ERROR(ValueError, read_text(replaced(grouped, "\n 2\n", "\n 3\n")), "line 8",
              "row index 3");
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
  for (const char* format : {"(3X)", "(F4.1,2(1X))", "(3E)", "(9999(9999(9999())))", "(3E8.1,')",
                             "(3E8.1,99H)", "(99999E8.1)", "(-3E8.1)"}) {
    CHECK_ERROR(ValueError, changed("(3E8.1)", format), "line 4", format);
  }
  CHECK_ERROR(ValueError, changed("134", "034"), "line 5", "must be 1");
  CHECK_ERROR(ValueError, changed("134", "154"), "line 5", "falls");
  CHECK_ERROR(ValueError, changed("134", "135"), "line 5", "last column pointer");
  CHECK_ERROR(ValueError, changed("\n12\n", "\n13\n"), "line 6", "row index 3");
  CHECK_ERROR(ValueError, changed("-2.5", "-2,5"), "line 8", "decimal comma");
  CHECK_ERROR(ValueError, changed("1.0E+00\n", "1."), "line 8", "cut short");
  CHECK_ERROR(ValueError, read_text(boeing("rua", "(3E8.1)", "")), "line 7", "truncated");
}
