// LLVM's arithmetic, in terms of what SPIR-V has and drivers get right.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BypassSlowDivision.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

#include "steps.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;

class Arithmetic {
 public:
  explicit Arithmetic(Instruction& old) : old_(old), b_(&old), type_(old.getType()) {}

  /// Null if the instruction may stay.
  Value* lowered() {
    if (auto* call = dyn_cast<IntrinsicInst>(&old_)) return intrinsic(*call);
    switch (old_.getOpcode()) {
      case Instruction::Freeze: return operand(0);
      case Instruction::SRem:  // Vulkan leaves it undefined for negative numbers.
        return b_.CreateSub(operand(0),
                            b_.CreateMul(b_.CreateSDiv(operand(0), operand(1)), operand(1)));
      case Instruction::Shl:
        return type_->isIntegerTy(64) && operand(1) == number(31) ? shifted_by_31() : nullptr;
      case Instruction::FDiv:
        // In single precision it is rough, and fails for large divisors.
        if (type_->isFloatTy())
          return b_.CreateFPTrunc(b_.CreateFDiv(widened(0), widened(1)), type_);
        return b_.CreateCall(old_.getModule()->getFunction("sparsa_divide"),
                             {operand(0), operand(1)});
      default: return nullptr;
    }
  }

 private:
  Value* operand(unsigned i) const { return old_.getOperand(i); }
  Value* widened(unsigned i) { return b_.CreateFPExt(operand(i), b_.getDoubleTy()); }
  Value* number(std::uint64_t value) const { return ConstantInt::get(type_, value); }
  unsigned bits() const { return operand(0)->getType()->getPrimitiveSizeInBits(); }
  Value* bits_of(unsigned i) { return b_.CreateBitCast(operand(i), b_.getIntNTy(bits())); }

  Value* intrinsic(IntrinsicInst& call) {
    if (auto* extreme = dyn_cast<MinMaxIntrinsic>(&call)) {
      if (bits() == 32) return nullptr;
      return b_.CreateSelect(b_.CreateICmp(extreme->getPredicate(), operand(0), operand(1)),
                             operand(0), operand(1));
    }
    if (auto* order = dyn_cast<CmpIntrinsic>(&call)) {
      const auto holds = [&](auto predicate) {
        return b_.CreateZExt(b_.CreateICmp(predicate, operand(0), operand(1)), type_);
      };
      Value* greater = holds(order->getGTPredicate());
      return b_.CreateSub(greater, holds(order->getLTPredicate()));
    }
    if (auto* limited = dyn_cast<SaturatingInst>(&call)) return saturated(*limited);
    if (auto* checked = dyn_cast<WithOverflowInst>(&call)) return with_overflow(*checked);
    switch (call.getIntrinsicID()) {
      case Intrinsic::lround:
      case Intrinsic::llround:
        return b_.CreateFPToSI(b_.CreateUnaryIntrinsic(Intrinsic::round, operand(0)), type_);
      case Intrinsic::lrint:
      case Intrinsic::llrint:
        return b_.CreateFPToSI(b_.CreateUnaryIntrinsic(Intrinsic::rint, operand(0)), type_);
      case Intrinsic::abs:
        return b_.CreateSelect(b_.CreateIsNeg(operand(0)), b_.CreateNeg(operand(0)), operand(0));
      case Intrinsic::fshl:
      case Intrinsic::fshr: return funnel_shift(call.getIntrinsicID() == Intrinsic::fshl);
      case Intrinsic::ctpop:
      case Intrinsic::ctlz:
      case Intrinsic::cttz: return bits() == 32 ? nullptr : count_bits(call.getIntrinsicID());
      case Intrinsic::bswap: return reversed(8);
      case Intrinsic::bitreverse: return reversed(1);
      case Intrinsic::sqrt:
        if (!type_->isFloatTy()) return nullptr;
        return b_.CreateFPTrunc(b_.CreateUnaryIntrinsic(Intrinsic::sqrt, widened(0)), type_);
      case Intrinsic::copysign: {
        const APInt sign = APInt::getSignMask(bits());
        Value* size = b_.CreateAnd(bits_of(0), ~sign);
        return b_.CreateBitCast(b_.CreateOr(size, b_.CreateAnd(bits_of(1), sign)), type_);
      }
      case Intrinsic::round: {  // Halves go away from 0.
        Value* nearly_half =
            ConstantFP::get(type_, type_->isFloatTy() ? 0.5 - 0x1p-25 : 0.5 - 0x1p-54);
        return b_.CreateUnaryIntrinsic(
            Intrinsic::trunc,
            b_.CreateFAdd(operand(0), b_.CreateCopySign(nearly_half, operand(0))));
      }
      case Intrinsic::is_fpclass: return is_of_class(cast<ConstantInt>(operand(1))->getZExtValue());
      default: return nullptr;
    }
  }

  /// NVIDIA's driver 580 multiplies a widened int by -2^31 instead. So this is done in two words.
  Value* shifted_by_31() {
    Type* word = b_.getInt32Ty();
    Value* words = PoisonValue::get(FixedVectorType::get(word, 2));
    words = b_.CreateInsertElement(words, b_.CreateShl(b_.CreateTrunc(operand(0), word), 31),
                                   b_.getInt32(0));
    words = b_.CreateInsertElement(words, b_.CreateTrunc(b_.CreateLShr(operand(0), 1), word), 1);
    return b_.CreateBitCast(words, type_);
  }

  Value* overflows(Instruction::BinaryOps op, bool is_signed, Value* result) {
    Value* a = operand(0);
    Value* b = operand(1);
    if (op == Instruction::Mul) {
      // Dividing undoes a product that fits. 0 and -1 are no divisors to try.
      Value* one = ConstantInt::get(a->getType(), 1);
      Value* zero = b_.CreateIsNull(a);
      Value* negates = is_signed ? b_.CreateIsNull(b_.CreateAdd(a, one)) : b_.getFalse();
      Value* divisor = b_.CreateSelect(b_.CreateOr(zero, negates), one, a);
      Value* undone = is_signed ? b_.CreateSDiv(result, divisor) : b_.CreateUDiv(result, divisor);
      Value* differs = b_.CreateSelect(zero, b_.getFalse(), b_.CreateICmpNE(undone, b));
      return b_.CreateSelect(negates, b_.CreateICmpEQ(b, b_.getInt(APInt::getSignMask(bits()))),
                             differs);
    }
    // A sum has wrapped if it moved from the first operand against the sign of the second.
    const auto moved = op == Instruction::Add ? CmpInst::ICMP_SLT : CmpInst::ICMP_SGT;
    if (!is_signed) return b_.CreateICmp(ICmpInst::getUnsignedPredicate(moved), result, a);
    Value* against = b_.CreateICmp(moved, result, a);
    return b_.CreateXor(against, b_.CreateIsNeg(b));
  }

  Value* with_overflow(const WithOverflowInst& call) {
    Value* result = b_.CreateBinOp(call.getBinaryOp(), operand(0), operand(1));
    Value* pair = b_.CreateInsertValue(PoisonValue::get(type_), result, 0);
    return b_.CreateInsertValue(pair, overflows(call.getBinaryOp(), call.isSigned(), result), 1);
  }

  Value* saturated(const SaturatingInst& call) {
    Value* result = b_.CreateBinOp(call.getBinaryOp(), operand(0), operand(1));
    Value* wrapped = overflows(call.getBinaryOp(), call.isSigned(), result);
    if (!call.isSigned()) {
      return b_.CreateSelect(
          wrapped,
          call.getBinaryOp() == Instruction::Add ? Constant::getAllOnesValue(type_) : number(0),
          result);
    }
    Value* limit = b_.CreateXor(b_.CreateAShr(result, bits() - 1), APInt::getSignMask(bits()));
    return b_.CreateSelect(wrapped, limit, result);
  }

  Value* funnel_shift(bool left) {
    Value* by = b_.CreateAnd(operand(2), bits() - 1);
    Value* rest = b_.CreateSub(number(bits()), by);
    Value* upper = b_.CreateShl(operand(0), left ? by : rest);
    Value* joined = b_.CreateOr(upper, b_.CreateLShr(operand(1), left ? rest : by));
    return b_.CreateSelect(b_.CreateIsNull(by), operand(left ? 0 : 1), joined);
  }

  /// Vulkan counts only in 32-bit words.
  Value* count_bits(Intrinsic::ID which) {
    Value* whole = b_.CreateZExt(operand(0), b_.getInt64Ty());
    const auto in_word = [&](unsigned shift) -> Value* {
      Value* word = b_.CreateTrunc(b_.CreateLShr(whole, shift), b_.getInt32Ty());
      if (which == Intrinsic::ctpop) return b_.CreateUnaryIntrinsic(which, word);
      return b_.CreateBinaryIntrinsic(which, word, b_.getFalse());
    };
    Value* first = in_word(which == Intrinsic::ctlz ? 32 : 0);
    Value* count = b_.CreateAdd(first, in_word(which == Intrinsic::ctlz ? 0 : 32));
    if (which != Intrinsic::ctpop) {
      count = b_.CreateSelect(b_.CreateICmpULT(first, b_.getInt32(32)), first, count);
    }
    if (which == Intrinsic::ctlz) count = b_.CreateSub(count, b_.getInt32(64 - bits()));
    count = b_.CreateBinaryIntrinsic(Intrinsic::umin, count, b_.getInt32(bits()));
    return b_.CreateZExtOrTrunc(count, type_);
  }

  Value* reversed(unsigned piece) {
    Value* result = number(0);
    for (unsigned at = 0; at < bits(); at += piece) {
      Value* taken = b_.CreateAnd(b_.CreateLShr(operand(0), at), (1U << piece) - 1);
      result = b_.CreateOr(b_.CreateShl(taken, bits() - piece - at), result);
    }
    return result;
  }

  /// Each class is a range of the magnitude's bits, for one sign or for both.
  Value* is_of_class(unsigned classes) {
    const fltSemantics& format = operand(0)->getType()->getFltSemantics();
    const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt();
    const APInt infinity = APFloat::getInf(format).bitcastToAPInt();
    const APInt quiet = APFloat::getQNaN(format).bitcastToAPInt();
    const APInt sign = APInt::getSignMask(bits());
    const std::pair<unsigned, APInt> ends[] = {
        {fcZero, APInt(bits(), 1)}, {fcSubnormal, normal}, {fcNormal, infinity},
        {fcInf, infinity + 1},      {fcSNan, quiet},       {fcQNan, sign}};
    Value* whole = bits_of(0);
    Value* result = b_.getFalse();
    APInt begin(bits(), 0);
    for (const auto& [kind, end] : ends) {
      for (const bool negative : {false, true}) {
        if ((classes & kind & (fcNan | (negative ? fcNegative : fcPositive))) == 0) continue;
        Value* past = b_.CreateSub(whole, b_.getInt(negative ? begin | sign : begin));
        result = b_.CreateOr(b_.CreateICmpULT(past, b_.getInt(end - begin)), result);
      }
      begin = end;
    }
    return result;
  }

  Instruction& old_;
  IRBuilder<> b_;
  Type* type_;
};

/// NVIDIA's driver 580 can mix up the results of two 64-bit divisions. LLVM's own is a long loop,
/// but most numbers fit in 32 bits and skip it.
void expand_long_divisions(Function& entry) {
  const auto blocks = to_vector(make_pointer_range(entry));
  for (BasicBlock* block : blocks) bypassSlowDivision(block, {{64, 32}});
  for (BinaryOperator* old : all_of_kind<BinaryOperator>(entry)) {
    if (!old->isIntDivRem() || !old->getType()->isIntegerTy(64) ||
        isa<Constant>(old->getOperand(1)))
      continue;
    const bool divides =
        old->getOpcode() == Instruction::SDiv || old->getOpcode() == Instruction::UDiv;
    divides ? expandDivision(old) : expandRemainder(old);
  }
}

void rewrite_instructions(Function& entry) {
  for (bool changed = true; changed;) {
    changed = false;
    for (Instruction* old : all_of_kind(entry)) {
      const auto* call = dyn_cast<IntrinsicInst>(old);
      if (call != nullptr && old->use_empty() &&
          (call->isAssumeLikeIntrinsic() || call->getIntrinsicID() == Intrinsic::prefetch)) {
        old->eraseFromParent();
      } else if (Value* made = Arithmetic(*old).lowered()) {
        replace(old, made);
        changed = true;
      }
    }
  }
}

}  // namespace

void lower_arithmetic(Function& entry) {
  // Each leaves instructions that need rewriting in turn.
  rewrite_instructions(entry);
  inline_calls(entry);
  expand_long_divisions(entry);
  rewrite_instructions(entry);
}

}  // namespace sparsa::translator
