// NVIDIA's driver takes subnormal floats for 0. sparsa judges answers in double precision, so it
// matters most that conversions and comparisons are exact. Sums and products may still flush.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include <bit>

#include "../shader/interface.hpp"
#include "steps.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;

class Subnormals {
 public:
  explicit Subnormals(Instruction& old) : old_(old), b_(&old) {}

  /// Null if the instruction may stay.
  Value* exact() {
    if (old_.getNumOperands() == 0) return nullptr;
    Value* first = old_.getOperand(0);
    if (isa<FPTruncInst>(old_) && old_.getType()->isFloatTy()) return narrowed(first);
    if (!first->getType()->isFloatTy()) return nullptr;
    if (isa<FPExtInst>(old_)) return widened(first);
    if (old_.getOpcode() == Instruction::FNeg) return as_float(b_.CreateXor(bits_of(first), sign));
    if (callee_of(old_) == "llvm.fabs.f32") return as_float(b_.CreateAnd(bits_of(first), ~sign));
    if (auto* comparison = dyn_cast<FCmpInst>(&old_)) return compared(*comparison);
    return nullptr;
  }

 private:
  static constexpr std::uint32_t sign = 0x80000000;
  /// The double whose last place is the least subnormal float, 2^-149. So its low word counts
  /// those.
  static constexpr double counter = 0x1p-97;

  Value* bits_of(Value* single) { return b_.CreateBitCast(single, b_.getInt32Ty()); }
  Value* as_float(Value* bits) { return b_.CreateBitCast(bits, b_.getFloatTy()); }
  Value* wide(double number) { return ConstantFP::get(b_.getDoubleTy(), number); }
  Value* is_tiny(Value* single) {
    return b_.CreateIsNull(b_.CreateAnd(bits_of(single), 0x7f800000));
  }

  Value* if_flushed(Value* condition, Value* mended, Value* plain) {
    const FunctionCallee constant =
        old_.getModule()->getOrInsertFunction("sparsa_constant", b_.getInt32Ty(), b_.getInt32Ty());
    Value* flushes =
        b_.CreateCall(constant, b_.getInt32(static_cast<int>(shader::Constant::flushes)));
    return b_.CreateSelect(b_.CreateAnd(condition, b_.CreateIsNotNull(flushes)), mended, plain);
  }

  Value* widened(Value* single) {
    Value* bits = b_.CreateZExt(bits_of(single), b_.getInt64Ty());
    Value* shifted = b_.CreateOr(b_.CreateAnd(bits, ~sign), std::bit_cast<std::uint64_t>(counter));
    Value* size = b_.CreateFSub(b_.CreateBitCast(shifted, b_.getDoubleTy()), wide(counter));
    Value* whole = b_.CreateOr(b_.CreateBitCast(size, b_.getInt64Ty()),
                               b_.CreateShl(b_.CreateAnd(bits, sign), 32));
    return if_flushed(is_tiny(single), b_.CreateBitCast(whole, b_.getDoubleTy()),
                      b_.CreateFPExt(single, b_.getDoubleTy()));
  }

  Value* narrowed(Value* number) {
    Value* plain = b_.CreateFPTrunc(number, b_.getFloatTy());
    Value* shifted = b_.CreateFAdd(b_.CreateUnaryIntrinsic(Intrinsic::fabs, number), wide(counter));
    Value* count = b_.CreateTrunc(b_.CreateBitCast(shifted, b_.getInt64Ty()), b_.getInt32Ty());
    Value* upper = b_.CreateTrunc(b_.CreateLShr(b_.CreateBitCast(number, b_.getInt64Ty()), 32),
                                  b_.getInt32Ty());
    return if_flushed(is_tiny(plain), as_float(b_.CreateOr(count, b_.CreateAnd(upper, sign))),
                      plain);
  }

  /// Only two tiny numbers can compare wrongly. They keep their order as whole numbers of 2^-149.
  Value* compared(FCmpInst& old) {
    Value* a = old.getOperand(0);
    Value* b = old.getOperand(1);
    const auto count = [&](Value* single) {
      Value* size = b_.CreateUIToFP(b_.CreateAnd(bits_of(single), ~sign), b_.getFloatTy());
      return as_float(b_.CreateOr(bits_of(size), b_.CreateAnd(bits_of(single), sign)));
    };
    Value* first = count(a);
    Value* mended = b_.CreateFCmp(old.getPredicate(), first, count(b));
    Value* tiny = is_tiny(a);
    tiny = b_.CreateAnd(tiny, is_tiny(b));
    return if_flushed(tiny, mended, b_.CreateFCmp(old.getPredicate(), a, b));
  }

  Instruction& old_;
  IRBuilder<> b_;
};

}  // namespace

void keep_subnormals(Function& entry) {
  for (Instruction* old : all_of_kind(entry)) {
    if (Value* made = Subnormals(*old).exact()) replace(old, made);
  }
}

}  // namespace sparsa::translator
