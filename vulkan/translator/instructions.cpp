#include "instructions.hpp"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Intrinsics.h>
#include <spirv/unified1/GLSL.std.450.h>

namespace sparsa::translator {
namespace {

using namespace llvm;
using namespace spv;

template <class Key, class Result>
Result pick(const std::map<Key, Result>& choices, Key key, const Value& culprit) {
  const auto found = choices.find(key);
  if (found == choices.end()) refuse("a shader cannot hold this", culprit);
  return found->second;
}

Space space_of_pointer(const Type* pointer) {
  const unsigned space = pointer->getPointerAddressSpace();
  return space < shared ? device : static_cast<Space>(space);
}

/// What is released is made available, and what is acquired visible, in both kinds of memory.
Id semantics(bool acquires, bool releases) {
  if (!acquires && !releases) return MemorySemanticsMaskNone;
  const Id order = !releases ? MemorySemanticsAcquireMask | MemorySemanticsMakeVisibleMask
                   : !acquires
                       ? MemorySemanticsReleaseMask | MemorySemanticsMakeAvailableMask
                       : MemorySemanticsAcquireReleaseMask | MemorySemanticsMakeVisibleMask |
                             MemorySemanticsMakeAvailableMask;
  return order | MemorySemanticsUniformMemoryMask | MemorySemanticsWorkgroupMemoryMask;
}

Id semantics(AtomicOrdering order) {
  return semantics(isAcquireOrStronger(order), isReleaseOrStronger(order));
}

}  // namespace

Id Instructions::type(Type* given) {
  if (given->isIntegerTy(1)) return out_.boolean();
  if (is_odd(given)) return out_.integer(64);
  if (given->isPointerTy()) return out_.integer(space_of_pointer(given) == device ? 64 : 32);
  const unsigned bits = given->getScalarSizeInBits();
  if (given->isIntegerTy() && isPowerOf2_32(bits) && bits >= 8 && bits <= 64)
    return out_.integer(bits);
  if (given->isFloatTy() || given->isDoubleTy()) return out_.type(OpTypeFloat, {bits});
  if (const auto* vector = dyn_cast<FixedVectorType>(given)) {
    const unsigned count = vector->getNumElements();
    if (count == 1) return type(vector->getElementType());
    if (count <= 4) return out_.type(OpTypeVector, {type(vector->getElementType()), count});
  }
  if (!given->isStructTy()) refuse("a shader cannot hold this type", *PoisonValue::get(given));
  Words members;
  for (Type* member : given->subtypes()) members.push_back(type(member));
  return out_.type(OpTypeStruct, members);
}

Id Instructions::constant(const Constant& given) {
  const Id of_type = type(given.getType());
  if (isa<UndefValue>(given) || given.isNullValue()) return out_.constant(OpConstantNull, of_type);
  if (given.getType()->isIntegerTy(1)) return out_.constant(OpConstantTrue, of_type);
  if (given.getType()->isVectorTy() || given.getType()->isStructTy()) {
    Words parts;
    while (const Constant* part = given.getAggregateElement(parts.size()))
      parts.push_back(constant(*part));
    return out_.constant(OpConstantComposite, of_type, parts);
  }
  const Value* number = &given;
  if (const auto* cast = dyn_cast<ConstantExpr>(&given); cast != nullptr && cast->isCast())
    number = cast->getOperand(0);
  if (!isa<ConstantInt, ConstantFP>(number)) refuse("a shader cannot use this", given);
  const APInt bits = isa<ConstantFP>(number) ? cast<ConstantFP>(number)->getValue().bitcastToAPInt()
                                             : cast<ConstantInt>(number)->getValue();
  Words words{Lo_32(bits.getZExtValue())};
  if (of_type == out_.integer(64) || given.getType()->isDoubleTy())
    words.push_back(Hi_32(bits.getZExtValue()));
  return out_.constant(OpConstant, of_type, words);
}

Id Instructions::variable(DenseMap<const Value*, Id>& kind, const Value* of) {
  Id& id = kind[of];
  if (id == 0) id = out_.variable(StorageClassFunction, type(of->getType()));
  return id;
}

Id Instructions::value(const Value* given) {
  if (const auto* fixed = dyn_cast<Constant>(given)) return constant(*fixed);
  if (!outliving_.contains(given)) return values_.at(given);
  return out_.make(OpLoad, type(given->getType()), {variable(kept_, given)});
}

void Instructions::set_phi(const PHINode& phi, const Value* incoming) {
  if (!isa<UndefValue>(incoming))
    out_.add(Spirv::code, OpStore, {variable(phis_, &phi), value(incoming)});
}

void Instructions::add(const Instruction& instruction) {
  const Id result = translate(instruction);
  values_[&instruction] = result;
  if (outliving_.contains(&instruction))
    out_.add(Spirv::code, OpStore, {variable(kept_, &instruction), result});
}

void Instructions::barrier(Scope scope) {
  out_.add(Spirv::code, OpControlBarrier,
           {out_.number(scope), out_.number(scope), out_.number(semantics(true, true))});
}

void Instructions::fence(Scope scope, AtomicOrdering order) {
  out_.add(Spirv::code, OpMemoryBarrier, {out_.number(scope), out_.number(semantics(order))});
}

Id Instructions::precise(Id result) {
  out_.decorate(result, {DecorationNoContraction});
  return result;
}

Id Instructions::translate(const Instruction& instruction) {
  if (const auto* made = dyn_cast<FenceInst>(&instruction)) {
    fence(ScopeQueueFamily, made->getOrdering());
    return 0;
  }
  if (instruction.isAtomic()) return atomic(instruction);
  if (isa<LoadInst, StoreInst>(instruction)) return access(instruction);
  if (instruction.isBinaryOp()) return binary(instruction);
  if (const auto* made = dyn_cast<CmpInst>(&instruction)) return comparison(*made);
  if (const auto* made = dyn_cast<CastInst>(&instruction)) return conversion(*made);
  if (const auto* made = dyn_cast<CallBase>(&instruction)) return call(*made);

  const auto result = [&](Op op, const Words& operands) {
    return out_.make(op, type(instruction.getType()), operands);
  };
  const auto operand = [&](unsigned i) { return value(instruction.getOperand(i)); };
  const auto place = [&](unsigned i) -> Id {
    const auto* known = dyn_cast<ConstantInt>(instruction.getOperand(i));
    if (known == nullptr) refuse("a shader cannot hold this", instruction);
    return known->getZExtValue();
  };
  switch (instruction.getOpcode()) {
    case Instruction::PHI: return result(OpLoad, {variable(phis_, &instruction)});
    case Instruction::FNeg: return result(OpFNegate, {operand(0)});
    case Instruction::Select: return result(OpSelect, {operand(0), operand(1), operand(2)});
    case Instruction::ExtractElement: return result(OpCompositeExtract, {operand(0), place(1)});
    case Instruction::InsertElement:
      return result(OpCompositeInsert, {operand(1), operand(0), place(2)});
    case Instruction::ExtractValue:
      return result(OpCompositeExtract,
                    Words{operand(0)} + cast<ExtractValueInst>(instruction).getIndices().vec());
    case Instruction::InsertValue:
      return result(OpCompositeInsert, Words{operand(1), operand(0)} +
                                           cast<InsertValueInst>(instruction).getIndices().vec());
    default: refuse("a shader cannot hold this", instruction);
  }
}

Id Instructions::binary(const Instruction& instruction) {
  using I = Instruction;
  static const std::map<unsigned, Op> logical{
      {I::And, OpLogicalAnd}, {I::Or, OpLogicalOr}, {I::Xor, OpLogicalNotEqual}};
  static const std::map<unsigned, Op> arithmetic{{I::Add, OpIAdd},
                                                 {I::Sub, OpISub},
                                                 {I::Mul, OpIMul},
                                                 {I::UDiv, OpUDiv},
                                                 {I::SDiv, OpSDiv},
                                                 {I::URem, OpUMod},
                                                 {I::Shl, OpShiftLeftLogical},
                                                 {I::LShr, OpShiftRightLogical},
                                                 {I::AShr, OpShiftRightArithmetic},
                                                 {I::And, OpBitwiseAnd},
                                                 {I::Or, OpBitwiseOr},
                                                 {I::Xor, OpBitwiseXor},
                                                 {I::FAdd, OpFAdd},
                                                 {I::FSub, OpFSub},
                                                 {I::FMul, OpFMul},
                                                 {I::FDiv, OpFDiv}};
  Type* of_type = instruction.getType();
  const Op op =
      pick(of_type->isIntegerTy(1) ? logical : arithmetic, instruction.getOpcode(), instruction);
  const Id result = out_.make(op, type(of_type),
                              {value(instruction.getOperand(0)), value(instruction.getOperand(1))});
  return of_type->isFPOrFPVectorTy() ? precise(result) : result;
}

Id Instructions::comparison(const CmpInst& instruction) {
  using C = CmpInst;
  static const std::map<C::Predicate, Op> logical{{C::ICMP_EQ, OpLogicalEqual},
                                                  {C::ICMP_NE, OpLogicalNotEqual}};
  static const std::map<C::Predicate, Op> numeric{{C::ICMP_EQ, OpIEqual},
                                                  {C::ICMP_NE, OpINotEqual},
                                                  {C::ICMP_UGT, OpUGreaterThan},
                                                  {C::ICMP_UGE, OpUGreaterThanEqual},
                                                  {C::ICMP_ULT, OpULessThan},
                                                  {C::ICMP_ULE, OpULessThanEqual},
                                                  {C::ICMP_SGT, OpSGreaterThan},
                                                  {C::ICMP_SGE, OpSGreaterThanEqual},
                                                  {C::ICMP_SLT, OpSLessThan},
                                                  {C::ICMP_SLE, OpSLessThanEqual},
                                                  {C::FCMP_OEQ, OpFOrdEqual},
                                                  {C::FCMP_ONE, OpFOrdNotEqual},
                                                  {C::FCMP_OGT, OpFOrdGreaterThan},
                                                  {C::FCMP_OGE, OpFOrdGreaterThanEqual},
                                                  {C::FCMP_OLT, OpFOrdLessThan},
                                                  {C::FCMP_OLE, OpFOrdLessThanEqual},
                                                  {C::FCMP_UEQ, OpFUnordEqual},
                                                  {C::FCMP_UNE, OpFUnordNotEqual},
                                                  {C::FCMP_UGT, OpFUnordGreaterThan},
                                                  {C::FCMP_UGE, OpFUnordGreaterThanEqual},
                                                  {C::FCMP_ULT, OpFUnordLessThan},
                                                  {C::FCMP_ULE, OpFUnordLessThanEqual}};
  const Id truth = out_.boolean();
  const Id a = value(instruction.getOperand(0));
  const Id b = value(instruction.getOperand(1));
  const C::Predicate predicate = instruction.getPredicate();
  if (predicate == C::FCMP_UNO || predicate == C::FCMP_ORD) {
    const Id either = out_.make(OpLogicalOr, truth,
                                {out_.make(OpIsNan, truth, {a}), out_.make(OpIsNan, truth, {b})});
    return predicate == C::FCMP_UNO ? either : out_.make(OpLogicalNot, truth, {either});
  }
  const bool of_truths = instruction.getOperand(0)->getType()->isIntegerTy(1);
  return out_.make(pick(of_truths ? logical : numeric, predicate, instruction), truth, {a, b});
}

Id Instructions::conversion(const CastInst& instruction) {
  using I = Instruction;
  static const std::map<unsigned, Op> conversions{
      {I::Trunc, OpUConvert},     {I::ZExt, OpUConvert},      {I::SExt, OpSConvert},
      {I::PtrToInt, OpUConvert},  {I::IntToPtr, OpUConvert},  {I::FPToUI, OpConvertFToU},
      {I::FPToSI, OpConvertFToS}, {I::UIToFP, OpConvertUToF}, {I::SIToFP, OpConvertSToF},
      {I::FPTrunc, OpFConvert},   {I::FPExt, OpFConvert},     {I::BitCast, OpBitcast}};
  Type* from = instruction.getSrcTy();
  Type* to = instruction.getDestTy();
  const Id given = value(instruction.getOperand(0));
  if (is_odd(to) && !from->isIntegerTy(1)) {
    if (!isa<TruncInst, ZExtInst>(instruction)) refuse("a shader cannot hold this", instruction);
    const Id wide = type(from) == type(to) ? given : out_.make(OpUConvert, type(to), {given});
    return out_.make(OpBitwiseAnd, type(to), {wide, value(Constant::getAllOnesValue(to))});
  }
  if (is_odd(from) && isa<BitCastInst>(instruction))
    refuse("a shader cannot hold this", instruction);
  if (type(from) == type(to)) return given;
  if (from->isIntegerTy(1)) {
    const int one = isa<SExtInst, SIToFPInst>(instruction) ? -1 : 1;
    const Constant* set =
        to->isIntegerTy() ? ConstantInt::getSigned(to, one) : ConstantFP::get(to, one);
    return out_.make(OpSelect, type(to),
                     {given, constant(*set), value(Constant::getNullValue(to))});
  }
  if (to->isIntegerTy(1)) {
    if (!from->isIntegerTy()) refuse("a shader cannot hold this", instruction);
    const Id one = value(ConstantInt::get(from, 1));
    return out_.make(OpIEqual, type(to), {out_.make(OpBitwiseAnd, type(from), {given, one}), one});
  }
  const Id result = out_.make(pick(conversions, unsigned{instruction.getOpcode()}, instruction),
                              type(to), {given});
  // Mesa would otherwise drop a rounding to single precision that is widened again.
  return isa<FPTruncInst, FPExtInst>(instruction) ? precise(result) : result;
}

Id Instructions::call(const CallBase& instruction) {
  const StringRef name = callee_of(instruction);
  if (name.empty()) refuse("a shader cannot call through a pointer", instruction);
  if (!name.starts_with("sparsa_") && !name.starts_with("llvm.")) {
    throw Refusal("a shader cannot call " + demangle(name));
  }
  if (name == "sparsa_sync_block") {
    barrier(ScopeWorkgroup);
    return 0;
  }
  if (name == "sparsa_block") return storage_.input(BuiltInWorkgroupId);
  if (name == "sparsa_subgroup") return storage_.input(BuiltInSubgroupId);
  if (name == "sparsa_lane") return storage_.input(BuiltInSubgroupLocalInvocationId);
  if (name == "sparsa_constant") {
    return storage_.constant(static_cast<shader::Constant>(
        cast<ConstantInt>(instruction.getOperand(0))->getZExtValue()));
  }

  if (instruction.getType()->isVoidTy()) refuse("a shader cannot hold this", instruction);
  const Id result = type(instruction.getType());
  Words operands;
  for (const Value* operand : instruction.args()) operands.push_back(value(operand));
  if (name == "sparsa_device_divide") return precise(out_.make(OpFDiv, result, operands));
  if (name == "sparsa_shuffle" || name.starts_with("sparsa_exchange_")) {
    return out_.make(OpGroupNonUniformShuffleXor, result,
                     Words{out_.number(ScopeSubgroup)} + operands);
  }
  const auto extended = [&](Id which, const Words& of) {
    return out_.make(OpExtInst, result, Words{library_, which} + of);
  };
  namespace I = Intrinsic;
  const I::ID which = instruction.getIntrinsicID();
  if (name == "sparsa_device_fma" || which == I::fmuladd)
    return precise(extended(GLSLstd450Fma, operands));
  if (which == I::ctpop) return out_.make(OpBitCount, result, operands);
  // Both find -1 in 0, for which the count is 32.
  if (which == I::cttz)
    return extended(GLSLstd450UMin, {extended(GLSLstd450FindILsb, {operands[0]}), out_.number(32)});
  if (which == I::ctlz)
    return out_.make(OpISub, result,
                     {out_.number(31), extended(GLSLstd450FindUMsb, {operands[0]})});
  static const std::map<I::ID, GLSLstd450> functions{{I::fabs, GLSLstd450FAbs},
                                                     {I::sqrt, GLSLstd450Sqrt},
                                                     {I::floor, GLSLstd450Floor},
                                                     {I::ceil, GLSLstd450Ceil},
                                                     {I::trunc, GLSLstd450Trunc},
                                                     {I::rint, GLSLstd450RoundEven},
                                                     {I::nearbyint, GLSLstd450RoundEven},
                                                     {I::minnum, GLSLstd450NMin},
                                                     {I::maxnum, GLSLstd450NMax},
                                                     {I::minimumnum, GLSLstd450NMin},
                                                     {I::maximumnum, GLSLstd450NMax},
                                                     {I::smin, GLSLstd450SMin},
                                                     {I::smax, GLSLstd450SMax},
                                                     {I::umin, GLSLstd450UMin},
                                                     {I::umax, GLSLstd450UMax}};
  return extended(pick(functions, which, instruction), operands);
}

Id Instructions::pointer(const Value* address, Type* to) {
  return storage_.pointer(space_of_pointer(address->getType()), value(address), type(to),
                          layout_.getTypeStoreSize(to));
}

Id Instructions::access(const Instruction& instruction) {
  const Value* address = getLoadStorePointerOperand(&instruction);
  Type* moved = getLoadStoreType(&instruction);
  const Space space = space_of_pointer(address->getType());
  // Without this, barriers would not order it with the accesses of other threads.
  Words how{space == device || space == shared ? MemoryAccessNonPrivatePointerMask
                                               : MemoryAccessMaskNone};
  if (space == device) {
    how[0] |= MemoryAccessAlignedMask;
    if (instruction.hasMetadata(LLVMContext::MD_nontemporal)) how[0] |= MemoryAccessNontemporalMask;
    how.push_back(layout_.getTypeStoreSize(moved));
  }
  const Id place = pointer(address, moved);
  if (isa<LoadInst>(instruction)) return out_.make(OpLoad, type(moved), Words{place} + how);
  out_.add(Spirv::code, OpStore, Words{place, value(instruction.getOperand(0))} + how);
  return 0;
}

Id Instructions::atomic(const Instruction& instruction) {
  const auto* store = dyn_cast<StoreInst>(&instruction);
  const Value* address = instruction.getOperand(store != nullptr ? 1 : 0);
  Type* moved = instruction.getAccessType();
  if (!moved->isIntegerTy(32))
    refuse("a shader's atomic operations must be on 32-bit integers", instruction);
  const Scope scope =
      space_of_pointer(address->getType()) == shared ? ScopeWorkgroup : ScopeQueueFamily;
  const Id place = pointer(address, moved);
  const auto head = [&](AtomicOrdering order) {
    return Words{place, out_.number(scope), out_.number(semantics(order))};
  };
  const auto operand = [&](unsigned i) { return value(instruction.getOperand(i)); };
  const Id word = out_.integer();
  if (store != nullptr) {
    out_.add(Spirv::code, OpAtomicStore, head(store->getOrdering()) + Words{operand(0)});
    return 0;
  }
  if (const auto* load = dyn_cast<LoadInst>(&instruction))
    return out_.make(OpAtomicLoad, word, head(load->getOrdering()));
  if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
    const Id expected = operand(1);
    const Id seen = out_.make(
        OpAtomicCompareExchange, word,
        head(swap->getMergedOrdering()) +
            Words{out_.number(semantics(isAcquireOrStronger(swap->getFailureOrdering()), false)),
                  operand(2), expected});
    return out_.make(OpCompositeConstruct, type(swap->getType()),
                     {seen, out_.make(OpIEqual, out_.boolean(), {seen, expected})});
  }
  using A = AtomicRMWInst;
  static const std::map<A::BinOp, Op> updates{{A::Xchg, OpAtomicExchange}, {A::Add, OpAtomicIAdd},
                                              {A::Sub, OpAtomicISub},      {A::And, OpAtomicAnd},
                                              {A::Or, OpAtomicOr},         {A::Xor, OpAtomicXor},
                                              {A::Min, OpAtomicSMin},      {A::Max, OpAtomicSMax},
                                              {A::UMin, OpAtomicUMin},     {A::UMax, OpAtomicUMax}};
  const auto& update = cast<A>(instruction);
  return out_.make(pick(updates, update.getOperation(), instruction), word,
                   head(update.getOrdering()) + Words{operand(1)});
}

}  // namespace sparsa::translator
