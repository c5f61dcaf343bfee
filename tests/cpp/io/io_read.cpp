// Sound Matrix Market files, in every kind and spelling.
#include <numeric>
#include <random>

#include "io_support.hpp"

TEST_SUITE_BEGIN("files");

namespace {

std::string as_utf16(const std::string& ascii, bool big_endian) {
  std::string wide;
  for (const char c : ascii) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

double value_of(const std::string& word) {
  return elements_of(banner("array real general") + "1 1\n" + word).front().real();
}

}  // namespace

TEST_CASE("each sample file reads to its listed shape and sum") {
  const auto folder = data_folder("formats");
  if (!folder) return;
  for (const auto& entry : read_index(*folder)) {
    if (entry.at("shape") == "-") continue;
    INFO(entry.at("file"));
    const Csr a = sparsa::read(*folder / entry.at("file"));
    CHECK(std::to_string(a.rows()) + "x" + std::to_string(a.cols()) == entry.at("shape"));
    double real = 0;
    double imaginary = 0;
    std::istringstream(entry.at("sum")) >> real >> imaginary;
    const Values values = values_of(a.values());
    const Scalar sum = std::accumulate(values.begin(), values.end(), Scalar());
    CHECK(std::abs(sum - Scalar(real, imaginary)) < 1e-10);
    CHECK(is_complex(a.dtype()) == entry.at("sum").ends_with('j'));
  }
  CHECK(values_of(read_dense(*folder / "vector_coordinate.mtx")) == Values{101, 202, 0, 404});
  const Values graph = values_of(read_dense(*folder / "matrix_fp32.mtx"));
  CHECK(graph.at(1) == infinity);
  CHECK(graph.at(21) == -infinity);
}

TEST_CASE("the matrices in data/ are what they say") {
  const std::filesystem::path folder = "data";
  CHECK(same_matrix(sparsa::read(folder / "poisson2d.mtx"), poisson(32).csr()));
  CHECK(sparsa::read(folder / "heat.mtx").rows() == read_dense(folder / "heat_rhs.mtx").rows());
  const Csr magnetic = sparsa::read(folder / "magnetic.mtx");
  CHECK(values_of(magnetic.to_dense()) == values_of(magnetic.adjoint().to_dense()));
  CHECK(values_of(magnetic.to_dense()) != values_of(magnetic.transpose().to_dense()));
}

TEST_CASE("every format, field and symmetry is read") {
  const std::vector<std::tuple<std::string, std::string, Values>> cases = {
      {"coordinate real general", "2 3 2\n2 3 5\n1 2 .5", {0, 0.5, 0, 0, 0, 5}},
      {"coordinate integer symmetric", "2 2 2\n1 1 4\n2 1 -2", {4, -2, -2, 0}},
      {"coordinate real skew-symmetric", "2 2 1\n2 1 3", {0, -3, 3, 0}},
      {"coordinate real hermitian", "2 2 1\n2 1 3", {0, 3, 3, 0}},
      {"coordinate pattern general", "2 2 2\n2 1\n2 2", {0, 0, 1, 1}},
      {"coordinate pattern symmetric", "2 2 2\n2 1\n2 2", {0, 1, 1, 1}},
      {"coordinate complex general", "1 2 1\n1 2 3 4", {0, 3. + 4i}},
      {"coordinate complex symmetric", "2 2 1\n2 1 3 4", {0, 3. + 4i, 3. + 4i, 0}},
      {"coordinate complex skew-symmetric", "2 2 1\n2 1 3 4", {0, -3. - 4i, 3. + 4i, 0}},
      {"coordinate complex hermitian", "2 2 2\n1 1 1 0\n2 1 3 4", {1, 3. - 4i, 3. + 4i, 0}},
      {"coordinate real general", "2 1 0", {0, 0}},
      {"array real general", "2 3\n1\n2\n3\n4\n5\n6", {1, 3, 5, 2, 4, 6}},
      {"array integer symmetric", "2 2\n1\n2\n3", {1, 2, 2, 3}},
      {"array real skew-symmetric", "3 3\n1\n2\n3", {0, -1, -2, 1, 0, -3, 2, 3, 0}},
      {"array real skew-symmetric", "1 1", {0}},
      {"array complex general", "2 1\n1 2\n3 4", {1. + 2i, 3. + 4i}},
      {"array complex hermitian", "2 2\n1 0\n2 3\n4 0", {1, 2. - 3i, 2. + 3i, 4}},
      {"array real general", "3 0", {}}};
  for (const auto& [kind, body, expected] : cases) {
    const std::string text = banner(kind) + body;
    INFO(text);
    CHECK(elements_of(text) == expected);
    CHECK(values_of(read_text(text).to_dense()) == expected);
    const auto stored = read_any(ScratchFolder().write("a.mtx", text));
    CHECK(std::holds_alternative<Dense>(stored) == text.starts_with("%%MatrixMarket matrix array"));
  }
  CHECK(elements_of("%%MatrixMarket vector array real general\n2\n7\n8") == Values{7, 8});
  CHECK(elements_of("%%MatrixMarket vector coordinate real general\n2 1\n2 8") == Values{0, 8});
}

TEST_CASE("explicit zeros are kept and duplicates are summed in the file's order") {
  const Csr a = read_text(real_general + "2 2 5\n2 2 1e17\n1 2 0\n2 2 -1e17\n2 1 3\n2 2 1\n");
  CHECK(to_std_vector<Index>(a.offsets()) == Indices{0, 1, 3});
  CHECK(to_std_vector<Index>(a.columns()) == Indices{1, 0, 1});
  CHECK(values_of(a.values()) == Values{0, 3, 1});
  CHECK(values_of(a.with_values(Reals{4, 5, 6}).to_dense()) == Values{0, 4, 5, 6});
}

TEST_CASE("a file with a symmetry may give either triangle, or both without being doubled") {
  const std::string symmetric = banner("coordinate real symmetric");
  CHECK(elements_of(symmetric + "2 2 1\n1 2 3") == Values{0, 3, 3, 0});
  CHECK(elements_of(symmetric + "2 2 3\n1 2 3\n2 2 1\n2 1 3") == Values{0, 3, 3, 1});
  CHECK(elements_of(symmetric + "2 2 3\n2 1 1\n1 2 3\n2 1 2") == Values{0, 3, 3, 0});
  CHECK(elements_of(symmetric + "3 3 2\n1 2 3\n3 2 4") == Values{0, 3, 0, 3, 0, 4, 0, 4, 0});
  CHECK(elements_of(banner("coordinate pattern symmetric") + "2 2 2\n1 2\n2 1") ==
        Values{0, 1, 1, 0});
  CHECK(elements_of(banner("coordinate real skew-symmetric") + "2 2 2\n1 2 -3\n2 1 3") ==
        Values{0, -3, 3, 0});
  CHECK(elements_of(banner("coordinate complex hermitian") + "2 2 2\n1 2 0 -3\n2 1 0 3") ==
        Values{0, -3i, 3i, 0});
  CHECK_ERROR(ValueError, read_text(symmetric + "2 2 2\n\n1 2 3\n% note\n\n2 1 4"),
              "line 7: entry (2, 1) contradicts entry (1, 2) on line 4");
}

TEST_CASE("a file reads alike however it was saved") {
  const std::string body = "2 2 2\n1 1 4\n2 1 -.25E1\n";
  const std::string head = banner("coordinate real symmetric");
  const std::string clean = head + "% a comment, with a comma\n" + body;
  std::string wide_comments;
  while (wide_comments.size() < 3 << 20) {
    wide_comments += as_utf16("%", false) + replaced(std::string(999, '-'), "-", "\x12\x22") +
                     as_utf16("\n", false);
  }
  const std::vector<std::string> variants = {
      clean,
      "%%matrixMARKET Matrix COORDINATE Real Symmetric\r\n\r\n2 2 2\r\n\r\n1 1 4\r\n2 1 -.25E1",
      replaced(clean, "\n", "\r"), replaced(clean, "\n", "\r\r\n"),
      replaced(clean, "\n", " \t\n\n  "), replaced(clean, " ", "\t"),
      replaced(clean, " ", "\xc2\xa0"), replaced(clean, " ", ","), replaced(clean, " ", ";"),
      head + replaced(body, " ", ", "), replaced(replaced(clean, " ", ","), "\n", ",,\n,,,\n"),
      head + "\"2\",\"2\",\"2\"\n\"1\",\"1\",\"4\"\n2,1,-2.5",
      head + replaced(body, "\n", " % why\n% between\n# and so\n"),
      head + "+2 2.0 2\n+1 01 +4\n2.000000e+00 1 \xe2\x88\x92" + "2.5\n",
      "\n% made by hand\n" + clean + "\x1a", "\xef\xbb\xbf" + clean,
      "\xff\xfe" + as_utf16(replaced(clean, "\n", "\r\n"), false),
      "\xfe\xff" + as_utf16(clean, true), as_utf16(clean, false),
      // An emoji, and half of one.
      as_utf16(head + "%", false) + "\x3d\xd8\x42\xde\x3d\xd8" + as_utf16("\n" + body, false),
      // Minus signs of three bytes in UTF-8, over more than one block of text.
      as_utf16(head, false) + wide_comments + as_utf16("2 2 2\n1 1 4\n2 1 ", false) + "\x12\x22" +
          as_utf16("2.5", false),
      run_gzip(clean), run_gzip("\xff\xfe" + as_utf16(clean, false)),
      run_gzip(clean.substr(0, 30)) + run_gzip("") + run_gzip(clean.substr(30)),
      run_gzip(clean) + std::string(100, '\0')};
  for (const std::string& text : variants) {
    INFO(text);
    CHECK(elements_of(text) == Values{4, -2.5, -2.5, 0});
  }
  CHECK(sparsa::read(ScratchFolder().write("not_really.mtx.gz", clean)).nnz() == 3);
}

TEST_CASE("numbers are read as C and Fortran write them") {
  for (const std::string word : {"150", "+150.", "1.5D+02", "1.5d2", "1.5Q2", "15e1", ".15E+003"}) {
    CAPTURE(word);
    CHECK(value_of(word) == 150);
  }
  CHECK(value_of("-1.5-100") == -1.5e-100);
  CHECK(value_of("4.9406564584124654e-324") == std::numeric_limits<double>::denorm_min());
  CHECK(value_of("1e-999") == 0);
  CHECK(std::signbit(value_of("-1e-999")));
  CHECK(value_of("9007199254740993.00000000000000000000000001") == 9007199254740994.0);
  CHECK(value_of("9007199254740993") == 9007199254740992.0);  // ties go to even
  CHECK(value_of("4503599627370497.5") == 4503599627370498.0);
  CHECK(value_of("0.99999999999999999") == 1);
  CHECK(value_of("+Inf") == infinity);
  CHECK(value_of("-infinity") == -infinity);
  CHECK(std::isnan(value_of("NaN")));
  CHECK(std::isnan(value_of("-nan(ind)")));
}

TEST_CASE("decimals of every length round as the C library rounds them") {
  std::mt19937_64 random(1);
  std::string text = banner("array real general") + "20000 1\n";
  Reals expected;
  while (expected.size() < 20000) {
    std::string word;
    for (auto digits = 1 + random() % 22; digits > 0; --digits) word += "0123456789"[random() % 10];
    if (random() % 4 != 0) word.insert(random() % (word.size() + 1), 1, '.');
    if (random() % 2 == 0) word.insert(0, 1, '-');
    if (random() % 2 == 0) word.append("e").append(std::to_string(int(random() % 80) - 40));
    expected.push_back(std::strtod(word.c_str(), nullptr));
    text += word + "\n";
  }
  CHECK(same_bits(read_dense(ScratchFolder().write("a.mtx", text)), expected));
}

TEST_CASE("a file of many blocks matches Eigen, in any order of entries") {
  // Sums of small whole numbers are exact, so the order of duplicates does not matter here.
  Model model = random_matrix(30000, 30000, 150000, Dtype::float64, 3);
  for (Scalar& value : model.values) value = std::round(1000 * value.real());
  const auto count = std::ssize(model.values);
  Indices order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto check = [&](const std::string& kind, const Model& full, const std::string& line_end) {
    std::string text = banner(kind) + "30000 30000 " + std::to_string(count) + line_end;
    for (const Index k : order) {
      text += std::to_string(model.row_indices[k] + 1) + " " +
              std::to_string(model.col_indices[k] + 1) + " " +
              std::to_string(model.values[k].real()) + line_end;
    }
    const Csr a = read_text(text);
    const Reference expected(full);
    CHECK(to_std_vector<Index>(a.offsets()) == expected.offsets());
    CHECK(to_std_vector<Index>(a.columns()) == expected.columns());
    CHECK(values_of(a.values()) == expected.values());
  };
  check("coordinate real general", model, "\n");
  std::ranges::sort(order, {}, [&](Index k) { return model.row_indices[k]; });
  check("coordinate real general", model, "\r\n");

  Model full{model.rows, model.cols};
  for (Index k = 0; k < count; ++k) {
    Index& row = model.row_indices[k];
    Index& col = model.col_indices[k];
    if (row < col) std::swap(row, col);
    full.add(row, col, model.values[k]);
    if (row != col) full.add(col, row, model.values[k]);
  }
  check("coordinate real symmetric", full, "\r");
}

TEST_CASE("the last column that fits is read") {
  const Csr a = read_text(real_general + "1 2147483647 1\n1 2147483647 5\n");
  CHECK(to_std_vector<Index>(a.columns()) == Indices{2147483646});
}
