// The steps from clang's IR to SPIR-V, in their order. Each throws Refusal for code that a shader
// cannot hold.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace sparsa::translator {

struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void refuse(const std::string& reason, const llvm::Value& culprit) {
  std::string text;
  llvm::raw_string_ostream(text) << reason << ": " << culprit;
  throw Refusal(text);
}

/// The name of what an instruction calls; empty if it is no direct call.
inline llvm::StringRef callee_of(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&value);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

/// A copy, so that a step may replace instructions as it goes.
template <class Kind = llvm::Instruction>
std::vector<Kind*> all_of_kind(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      if (auto* wanted = llvm::dyn_cast<Kind>(&instruction)) found.push_back(wanted);
    }
  }
  return found;
}

inline void replace(llvm::Instruction* old, llvm::Value* made) {
  if (made != nullptr) old->replaceAllUsesWith(made);
  old->eraseFromParent();
}

/// Defines the <cmath> functions that Vulkan lacks, from libclc's bitcode in that file.
void link_mathematics(llvm::Module& module, const std::string& libclc);

/// Runs LLVM's passes, named as for `opt`.
void run_passes(llvm::Function& function, llvm::StringRef passes);
/// Inlines all calls, and optimises in ways that keep together the lanes that exchange values.
void optimise(llvm::Function& entry);
/// For calls that a later step has put in.
void inline_calls(llvm::Function& entry);
/// A copy whose exchanges within a warp go through shared memory; null if it makes none.
llvm::Function* lockstep_twin(llvm::Function& entry);

/// Replaces memcpy, memmove and memset by loads and stores.
void expand_copies(llvm::Function& entry);
/// Rewrites the arithmetic that SPIR-V lacks, or that Vulkan defines too loosely.
void lower_arithmetic(llvm::Function& entry);
void keep_subnormals(llvm::Function& entry);

/// LLVM's address spaces, once `lower_memory` has run. A pointer into any but the first is a 32-bit
/// offset in an array.
enum Space : unsigned { device, shared = 100, arguments, stack, table };

struct Memory {
  /// Without the scratch. The first bytes are for `vote`.
  unsigned shared_bytes = 16;
  unsigned stack_bytes = 0;
  /// The size of an element of the stack's array. The arguments and the table are 32-bit words.
  unsigned stack_grain = 8;
  /// The constant data.
  std::vector<std::uint32_t> table;
};

/// Gives each access one space, and a size and alignment which that space allows.
Memory lower_memory(llvm::Function& entry);

/// Small structures and bit fields give integers such as i24. Those are held in 64 bits, with zeros
/// above, and this leaves only their truncation and their extension by zeros.
void widen_odd_integers(llvm::Function& entry);
inline bool is_odd(const llvm::Type* type) {
  const unsigned bits = type->isIntegerTy() ? type->getIntegerBitWidth() : 1;
  return bits > 1 && bits < 64 && bits != 8 && bits != 16 && bits != 32;
}

std::vector<std::uint32_t> emit(llvm::Function& entry, const Memory& memory,
                                unsigned argument_bytes, bool lockstep);

}  // namespace sparsa::translator
