// What the suites about files share.
#pragma once

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "cpp/common.hpp"

inline std::string banner(const std::string& kind) {
  return "%%MatrixMarket matrix " + kind + "\n";
}

inline const std::string real_general = banner("coordinate real general");

inline std::string content_of(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

inline Csr read_text(const std::string& text) {
  return sparsa::read(ScratchFolder().write("case.mtx", text));
}

/// The matrix in a file with this text, row by row.
inline Values elements_of(const std::string& text) {
  return values_of(read_dense(ScratchFolder().write("case.mtx", text)));
}

/// What the system's gzip makes of these bytes.
inline std::string run_gzip(const std::string& bytes, const std::string& flags = "-9") {
  const ScratchFolder folder;
  const std::string command = "gzip " + flags + " < '" + folder.write("in", bytes).string() +
                              "' > '" + (folder / "out").string() + "'";
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  return content_of(folder / "out");
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline bool same_matrix(const Csr& a, const Csr& b) {
  return a.rows() == b.rows() && a.cols() == b.cols() && same_bits(a.offsets(), b.offsets()) &&
         same_bits(a.columns(), b.columns()) && same_bits(a.values(), b.values());
}
