// Broken files: each error names the file, the line and the cause.
#include <cerrno>
#include <random>

#include "io_support.hpp"

TEST_SUITE_BEGIN("files");

namespace {

struct Broken {
  std::string text;
  int line;
  std::string cause;
};

void check_refused(const std::vector<Broken>& cases) {
  for (const Broken& broken : cases) {
    INFO(broken.text.substr(0, 200));
    CHECK_ERROR(ValueError, read_text(broken.text),
                "case.mtx, line " + std::to_string(broken.line) + ": ", broken.cause);
  }
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace

TEST_CASE("a bad header is refused") {
  check_refused({{"", 1, "empty"},
                 {"\n2 2 1\n1 1 1\n", 2, "Matrix Market banner"},
                 {"%%MatixMarket matrix coordinate real general\n1 1 1\n", 1, "misspelt"},
                 {"\nsome words\n", 2, "expected a banner"},
                 {"PK\x03\x04", 1, "zip archive"},
                 {"BZh91AY&SY", 1, "bzip2"},
                 {run_gzip(std::string(257, 'a') + "ustar"), 1, "tar archive"},
                 {"%%MatrixMarket tensor array real general\n", 1, "\"tensor\""},
                 {banner("sparse real general"), 1, "coordinate, array"},
                 {banner("coordinate text general"), 1, "field is \"text\""},
                 {banner("coordinate real"), 1, "lacks its symmetry"},
                 {banner("coordinate real general lower"), 1, "\"lower\""},
                 {banner("array pattern general"), 1, "pattern"},
                 {real_general + "% no more\n", 2, "before its size line"},
                 {real_general + "2 2\n", 2, "rows columns entries"},
                 {real_general + "2 -2 1\n", 2, "negative"},
                 {real_general + "2 2 1.5\n", 2, "not a whole number"},
                 {banner("array real symmetric") + "2 3\n", 2, "square"}});
}

TEST_CASE("a bad entry is refused") {
  const std::string head = real_general + "2 2 2\n1 1 1\n";
  const std::string complex_head = banner("coordinate complex general") + "2 2 1\n";
  check_refused({{head, 3, "ends after 1 of the 2 entries that line 2 states"},
                 {head + "2 2", 4, "truncated"},
                 {head + "2 2 1\n\n% c\n2 1 1\n", 7, "more entries than the 2"},
                 {head + "2 2 1\n2 1 1\nnonsense\n", 5, "more entries than the 2"},
                 {head + "0 1 1\n", 4, "row index 0 is out of range: indices count from 1"},
                 {head + "1 3 1\n", 4, "column index 3 is out of range"},
                 {head + "-1 1 1\n", 4, "row index -1"},
                 {head + "18446744073709551617 1 1\n", 4, "out of range"},
                 {head + "1.5 1 1\n", 4, "not a whole number"},
                 {head + "1.000 1 1\n", 4, "thousands"},
                 {head + "1 2.5\n", 4, "too few"},
                 {head + "1 2 3 4\n", 4, "too many"},
                 {head + "1 2 2,5\n", 4, "decimal comma"},
                 {head + "1;2;2,5\n", 4, "decimal comma"},
                 {head + "1,2,2,5\n", 4, "decimal comma"},
                 {complex_head + "1 2 2,5\n", 3, "decimal comma"},
                 {banner("array real general") + "1 1\n2,5\n", 3, "decimal comma"},
                 {banner("coordinate pattern general") + "2 2 1\n1 1 5\n", 3, "too many"},
                 {head + "1 2 1e999\n", 4, "too large"}});
  for (const std::string word : {"1x", "1e", "--1", "+-1", "1-2", "0x10", "5%", "1.#INF", "."}) {
    check_refused({{head + "1 2 " + word + "\n", 4, "\"" + word + "\" is not a number"}});
  }
}

TEST_CASE("the first fault of a long file is the one reported, with any line end") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string lines = repeated("1 1 1" + end, 400000);
    const std::string head = real_general + "1 1 800000\n" + lines;
    check_refused({{head + "1 1 x\n" + lines + "1 1 y\n", 400003, "\"x\""},
                   {head + "\n\n" + lines + lines, end == "\r" ? 800004 : 800005, "more entries"},
                   {head, 400002, "after 400000 of the 800000"}});
  }
}

TEST_CASE("a file past a limit is refused before memory is spent on it") {
  const std::string long_comment = std::string(1 << 20, '%');
  check_refused(
      {{real_general + "1 2147483657 1\n1 2147483657 1\n", 2, "limit of 2^31 - 1"},
       {real_general + "1 9 1\n1 2147483657 1\n", 3, "2^31 - 1"},
       {real_general + "9 9 1000000000000000\n1 1 1\n", 2, "limit of 2^40"},
       {real_general + "9 9 1e30\n1 1 1\n", 2, "limit of 2^40"},
       {real_general + "2000000000 2000000000 1000000000000\n1 1 1\n", 3, "ends after 1 of"},
       {real_general + "2000000000 2000000000 1\n1 1 1\n", 2, "an entry for every 1024"},
       {banner("array real general") + "2000000000 2000000000\n1\n", 2, "limit of 2^40"},
       {banner("array real symmetric") + "1000000 1000000\n1\n", 3, "ends after 1 of"},
       {real_general + long_comment + "%%\n1 1 0\n", 2, "longer than the limit"},
       {real_general + "1 1 1\n\n" + std::string(3 << 20, '1'), 4, "longer than the limit"}});
  CHECK(read_text(real_general + long_comment + "\r\n1 1 0\n").rows() == 1);

  const std::string member = run_gzip(repeated(long_comment + "\n", 4));
  CHECK(read_text(run_gzip(real_general + "1 1 0\n") + member).rows() == 1);
  CHECK_ERROR(ValueError, read_text(run_gzip(real_general) + repeated(member, 1000)),
              "expands more than 500 times");
}

TEST_CASE("damaged gzip data is refused") {
  const std::string packed = run_gzip(real_general + "1 1 1\n1 1 1\n");
  for (std::size_t size = 2; size < packed.size(); ++size) {
    CHECK_ERROR(ValueError, read_text(packed.substr(0, size)), "case.mtx, line ", "truncated");
  }
  std::string bad_checksum = packed;
  bad_checksum[packed.size() - 6] ^= 1;
  CHECK_ERROR(ValueError, read_text(bad_checksum), "gzip data is damaged");
  CHECK_ERROR(ValueError, read_text(packed + "more"), "gzip data is damaged");
}

TEST_CASE("a file with random damage is read as a valid matrix or refused by line") {
  const std::vector<std::string> sound = {
      banner("coordinate complex hermitian") + "3 3 3\n1 1 1 0\n3 1 2.5e1 -1\n1 2 .5 1\n",
      banner("array real skew-symmetric") + "3 3\n1\n2\n3\n",
      "title\n 3 1 1 1\nRSA 2 2 2 0\n(3I2) (2I2) (1P,2E8.1)\n 1 3 3\n 1 2\n 4.0E+00-2.5E+00\n"};
  const std::string bytes("0123456789 \n\r\t,;.-+eD%\"()\0\xff", 27);
  const ScratchFolder folder;
  std::mt19937 random(5);
  for (int trial = 0; trial < 1500; ++trial) {
    std::string text = sound[trial % sound.size()];
    for (int edit = 0; edit < 2; ++edit) {
      text.replace(random() % text.size(), random() % 2, random() % 2, bytes[random() % 27]);
    }
    INFO(text);
    std::optional<Csr> a;
    try {
      a = sparsa::read(folder.write(std::to_string(trial), text));
    } catch (const ValueError& error) {
      const std::string message = error.what();
      CHECK((message.find(", line ") != std::string::npos || text.find('\0') != std::string::npos));
    }
    if (a)
      CHECK(same_matrix(*a, Csr(a->rows(), a->cols(), a->values(), a->columns(), a->offsets())));
  }
}

TEST_CASE("what the system refuses is a FileError with its number") {
  const ScratchFolder folder;
  CHECK_ERROR(FileError, sparsa::read(folder / "absent.mtx"), "absent.mtx", "No such file");
  CHECK_ERROR(FileError, sparsa::read(folder.path()), "directory");
  CHECK_ERROR(FileError, sparsa::write(folder / "no/a.mtx", Csr()), "no/a.mtx", "No such file");
  CHECK_ERROR(FileError, sparsa::write(folder.path(), Csr()), "directory");
  CHECK_ERROR(FileError, sparsa::write("", Csr()), "empty");
  CHECK_ERROR(ValueError, sparsa::write(folder / std::string("a\0b", 3), Csr()), "null character");
  int number = 0;
  try {
    sparsa::read(folder / "absent.mtx");
  } catch (const FileError& error) {
    number = error.error_number();
  }
  CHECK(number == ENOENT);
}

TEST_CASE("a CRLF that is split between blocks is one line end") {
  const std::string lines = repeated("1\r\n", 400000);
  for (const std::string shift : {"", " ", "  "}) {
    check_refused(
        {{banner("array real general") + shift + "400001 1\n" + lines + "x", 400003, "\"x\""}});
  }
}
