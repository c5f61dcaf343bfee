#include <llvm/IR/IRBuilder.h>

#include "steps.hpp"

namespace sparsa::translator {

using namespace llvm;

void widen_odd_integers(Function& entry) {
  for (Instruction* old : all_of_kind(entry)) {
    const bool extends_to_odd = isa<SExtInst>(old) && is_odd(old->getType());
    if (!extends_to_odd && (old->getNumOperands() == 0 || !is_odd(old->getOperand(0)->getType())))
      continue;
    const auto* comparison = dyn_cast<ICmpInst>(old);
    const unsigned opcode = old->getOpcode();
    const bool is_signed = comparison != nullptr
                               ? comparison->isSigned()
                               : opcode == Instruction::AShr || opcode == Instruction::SDiv ||
                                     isa<SExtInst, SIToFPInst>(old);
    IRBuilder<> b(old);
    const auto wide = [&](unsigned i) {
      const unsigned unused = 64 - old->getOperand(i)->getType()->getIntegerBitWidth();
      Value* value = b.CreateZExt(old->getOperand(i), b.getInt64Ty());
      return is_signed ? b.CreateAShr(b.CreateShl(value, unused), unused) : value;
    };
    if (comparison != nullptr) {
      replace(old, b.CreateICmp(comparison->getPredicate(), wide(0), wide(1)));
    } else if (const auto* binary = dyn_cast<BinaryOperator>(old)) {
      replace(old,
              b.CreateTrunc(b.CreateBinOp(binary->getOpcode(), wide(0), wide(1)), old->getType()));
    } else if (isa<SExtInst>(old)) {
      replace(old, b.CreateTrunc(wide(0), old->getType()));
    } else if (isa<SIToFPInst>(old)) {
      replace(old, b.CreateSIToFP(wide(0), old->getType()));
    }
  }
}

}  // namespace sparsa::translator
