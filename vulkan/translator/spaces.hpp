// Which kinds of memory a pointer may point into. C++ does not say, and SPIR-V must.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <map>

#include "steps.hpp"

namespace sparsa::translator {

inline constexpr Space all_spaces[] = {shared, arguments, stack, table, device};

/// Follows each address from where it is made, through arithmetic and through memory.
class Origins {
 public:
  explicit Origins(llvm::Function& entry);
  /// In the order of `all_spaces`, and never empty.
  std::vector<Space> of(const llvm::Value* pointer) const;

 private:
  using Set = unsigned;
  Set known(const llvm::Value* value) const;
  Set follow(const llvm::Instruction& instruction);

  llvm::DenseMap<const llvm::Value*, Set> values_;
  /// For each space, where the addresses that are stored in it may point.
  std::map<Space, Set> stored_;
  bool grew_ = false;
};

/// Refuses a variable that a shader cannot have.
Space space_of(const llvm::GlobalVariable& variable);

}  // namespace sparsa::translator
