// The parameters of methods and preconditioners, and the options that are like them.
#pragma once

#include <cmath>
#include <initializer_list>
#include <map>
#include <memory>
#include <sparsa/dense.hpp>
#include <sparsa/sparse.hpp>
#include <string_view>

namespace sparsa::detail {

/// It is known by its address, so only the reading of options looks at its name.
struct Parameter {
  enum class Kind { word, integer, real, array, method, node, nodes, matrix };

  std::string_view name;
  Kind kind;
  /// For a word: the choices, in the order of their enumerators. If empty, any word is accepted.
  std::initializer_list<const char*> words = {};
  double standard = 0;
  double least = 0;
  double most = HUGE_VAL;
  /// The error text between the key and an out-of-range number. By default it names the range.
  std::string_view complaint = {};

  /// These throw ValueError, naming `key`, for a value that it cannot have.
  double read(std::string_view key, std::string_view text) const;
  void check(std::string_view key, double value) const;
};

using Parameters = std::initializer_list<const Parameter*>;

/// Values for some parameters. The others have their defaults.
class Settings {
 public:
  void set(const Parameter& parameter, double value) { numbers_[&parameter] = value; }
  void set(const Parameter& parameter, std::shared_ptr<const Dense> array) {
    arrays_[&parameter] = std::move(array);
  }
  void set(const Parameter& parameter, const Csr& matrix) {
    matrices_.insert_or_assign(&parameter, matrix);
  }

  bool has(const Parameter& parameter) const {
    return numbers_.contains(&parameter) || arrays_.contains(&parameter) ||
           matrices_.contains(&parameter);
  }
  double real(const Parameter& parameter) const {
    return numbers_.contains(&parameter) ? numbers_.at(&parameter) : parameter.standard;
  }
  /// An integer, or a word's enumerator.
  template <class Value = Index>
  Value get(const Parameter& parameter) const {
    return static_cast<Value>(static_cast<Index>(real(parameter)));
  }
  /// Null if it has none.
  const Dense* array(const Parameter& parameter) const {
    return arrays_.contains(&parameter) ? arrays_.at(&parameter).get() : nullptr;
  }
  const Csr* matrix(const Parameter& parameter) const {
    return matrices_.contains(&parameter) ? &matrices_.at(&parameter) : nullptr;
  }

  /// Arrays and matrices are compared only by their count.
  bool alike(const Settings& other) const {
    return numbers_ == other.numbers_ && arrays_.size() == other.arrays_.size() &&
           matrices_.size() == other.matrices_.size();
  }

 private:
  std::map<const Parameter*, double> numbers_;
  std::map<const Parameter*, std::shared_ptr<const Dense>> arrays_;
  std::map<const Parameter*, Csr> matrices_;
};

}  // namespace sparsa::detail
