// LLVM's types, constants and instructions as SPIR-V's.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <set>

#include "storage.hpp"

namespace sparsa::translator {

class Instructions {
 public:
  Instructions(Spirv& out, Storage& storage, const llvm::DataLayout& layout,
               const std::set<const llvm::Value*>& outliving)
      : out_(out), storage_(storage), layout_(layout), outliving_(outliving) {}

  /// The imported GLSL.std.450.
  Id library() const { return library_; }
  Id value(const llvm::Value* given);
  void add(const llvm::Instruction& instruction);
  /// A phi is a variable, which each edge sets.
  void set_phi(const llvm::PHINode& phi, const llvm::Value* incoming);
  /// Waits for the threads of a scope, and orders their accesses to memory.
  void barrier(spv::Scope scope);
  void fence(spv::Scope scope, llvm::AtomicOrdering order);

 private:
  Id type(llvm::Type* given);
  Id constant(const llvm::Constant& given);
  Id variable(llvm::DenseMap<const llvm::Value*, Id>& kind, const llvm::Value* of);
  Id translate(const llvm::Instruction& instruction);
  Id binary(const llvm::Instruction& instruction);
  Id comparison(const llvm::CmpInst& instruction);
  Id conversion(const llvm::CastInst& instruction);
  Id call(const llvm::CallBase& instruction);
  Id access(const llvm::Instruction& instruction);
  Id atomic(const llvm::Instruction& instruction);
  Id pointer(const llvm::Value* address, llvm::Type* to);
  /// Forbids the driver to fuse or reorder the arithmetic.
  Id precise(Id result);

  Spirv& out_;
  Storage& storage_;
  const llvm::DataLayout& layout_;
  const std::set<const llvm::Value*>& outliving_;
  Id library_ = out_.fresh();
  llvm::DenseMap<const llvm::Value*, Id> values_;
  llvm::DenseMap<const llvm::Value*, Id> phis_;
  llvm::DenseMap<const llvm::Value*, Id> kept_;
};

}  // namespace sparsa::translator
