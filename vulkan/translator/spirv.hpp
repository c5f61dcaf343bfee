// Collects the words of a SPIR-V module that has one function.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <spirv/unified1/spirv.hpp>
#include <string_view>
#include <vector>

namespace sparsa::translator {

using Id = std::uint32_t;
using Words = std::vector<std::uint32_t>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  std::memcpy(words.data(), text.data(), text.size());
  return words;
}

class Spirv {
 public:
  enum Section { head, decorations, declarations, variables, code, sections };

  Id fresh() { return next_++; }

  void add(Section section, spv::Op op, const Words& operands) {
    Words& words = words_[section];
    words.push_back((operands.size() + 1) << spv::WordCountShift | op);
    words.insert(words.end(), operands.begin(), operands.end());
  }

  /// An instruction with a result.
  Id make(spv::Op op, Id type, const Words& operands, Section section = code) {
    const Id id = fresh();
    add(section, op, Words{type, id} + operands);
    return id;
  }

  /// A type of its own, which may be decorated.
  Id new_type(spv::Op op, const Words& operands) {
    const Id id = fresh();
    add(declarations, op, Words{id} + operands);
    return id;
  }

  Id type(spv::Op op, const Words& operands = {}) {
    Id& id = known_[Words{op} + operands];
    return id != 0 ? id : id = new_type(op, operands);
  }

  Id constant(spv::Op op, Id of_type, const Words& operands = {}) {
    Id& id = known_[Words{op, of_type} + operands];
    return id != 0 ? id : id = make(op, of_type, operands, declarations);
  }

  Id boolean() { return type(spv::OpTypeBool); }
  Id integer(unsigned bits = 32) { return type(spv::OpTypeInt, {bits, 0}); }
  Id pointer(spv::StorageClass storage, Id to) { return type(spv::OpTypePointer, {storage, to}); }
  Id number(std::uint32_t value) { return constant(spv::OpConstant, integer(), {value}); }

  void decorate(Id id, const Words& decoration) {
    add(decorations, spv::OpDecorate, Words{id} + decoration);
  }

  /// All but a function's own are part of its interface.
  Id variable(spv::StorageClass storage, Id of_type, const Words& initial = {}) {
    const bool own = storage == spv::StorageClassFunction;
    const Id id = make(spv::OpVariable, pointer(storage, of_type), Words{storage} + initial,
                       own ? variables : declarations);
    if (!own) interface_.push_back(id);
    return id;
  }

  const Words& interface() const { return interface_; }

  Words finished() const {
    constexpr std::uint32_t version = 0x10500;
    Words all{spv::MagicNumber, version, 0, next_, 0};
    for (const Words& section : words_) all.insert(all.end(), section.begin(), section.end());
    return all;
  }

 private:
  Id next_ = 1;
  Words words_[sections];
  Words interface_;
  std::map<Words, Id> known_;
};

}  // namespace sparsa::translator
