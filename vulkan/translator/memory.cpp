// Every pointer is a 64-bit number. One into the device's memory is its address. Any other has its
// space in the top byte, where no address has such a value, and an offset below.
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/TargetFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "spaces.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;

constexpr unsigned tag_shift = 56;

/// Which operand is the address, for an instruction that reaches memory; otherwise -1.
int address_operand(const Instruction& instruction) {
  if (isa<StoreInst>(instruction)) return 1;
  return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) ? 0 : -1;
}

class Lowering {
 public:
  explicit Lowering(Function& entry)
      : entry_(entry),
        layout_(entry.getDataLayout()),
        b_(entry.getContext(), TargetFolder(layout_)) {}

  Memory run() {
    expose_variables();
    const Origins origins(entry_);
    // All are looked up first, since separating one changes the operands of others.
    std::vector<std::pair<Instruction*, std::vector<Space>>> found;
    for (Instruction* instruction : all_of_kind(entry_)) {
      const int address = address_operand(*instruction);
      if (address >= 0)
        found.emplace_back(instruction, origins.of(instruction->getOperand(address)));
    }
    for (const auto& [access, spaces] : found) separate(access, spaces);
    place_objects();
    for (const auto& [access, space] : accesses_) {
      if (space == stack && isa<StoreInst>(access)) {
        memory_.stack_grain = std::min({memory_.stack_grain, aligned_bytes(*access),
                                        bytes_of(getLoadStoreType(access)->getScalarType())});
      }
    }
    for (const auto& [access, space] : accesses_) rewrite(*access, space);
    for (auto* step : all_of_kind<GetElementPtrInst>(entry_)) {
      b_.SetInsertPoint(step);
      Value* base = b_.CreatePtrToInt(step->getPointerOperand(), b_.getInt64Ty());
      replace(step, b_.CreateIntToPtr(advanced(base, *step), step->getType()));
    }
    for (auto* cast : all_of_kind<AddrSpaceCastInst>(entry_)) {
      b_.SetInsertPoint(cast);
      replace(cast, b_.CreateIntToPtr(b_.CreatePtrToInt(cast->getOperand(0), b_.getInt64Ty()),
                                      cast->getType()));
    }
    run_passes(entry_, "instsimplify,early-cse,adce");
    return memory_;
  }

 private:
  /// So that variables appear only as the operands of instructions.
  void expose_variables() {
    std::vector<Constant*> variables;
    for (GlobalVariable& variable : entry_.getParent()->globals()) variables.push_back(&variable);
    convertUsersOfConstantsToInstructions(variables, &entry_, false);
  }

  /// An access that may reach several spaces becomes one for each, chosen by the pointer's tag.
  void separate(Instruction* access, const std::vector<Space>& spaces) {
    for (const Space space : ArrayRef(spaces).drop_back()) {
      if (!isa<LoadInst>(access) && (space == arguments || space == table)) continue;
      b_.SetInsertPoint(access);
      Value* address =
          b_.CreatePtrToInt(access->getOperand(address_operand(*access)), b_.getInt64Ty());
      Instruction* then = nullptr;
      Instruction* otherwise = nullptr;
      SplitBlockAndInsertIfThenElse(
          b_.CreateICmpEQ(b_.CreateLShr(address, tag_shift), b_.getInt64(space)), access, &then,
          &otherwise);
      Instruction* copy = access->clone();
      copy->insertBefore(then->getIterator());
      if (!access->use_empty()) {
        b_.SetInsertPoint(access);
        PHINode* either = b_.CreatePHI(access->getType(), 2);
        access->replaceAllUsesWith(either);
        either->addIncoming(copy, then->getParent());
        either->addIncoming(access, otherwise->getParent());
      }
      access->moveBefore(otherwise->getIterator());
      accesses_.emplace_back(copy, space);
    }
    accesses_.emplace_back(access, spaces.back());
  }

  Constant* pointer_to(Space space, unsigned offset, Type* type) {
    return ConstantExpr::getIntToPtr(b_.getInt64(std::uint64_t{space} << tag_shift | offset), type);
  }

  static unsigned take(unsigned& used, std::uint64_t bytes) {
    return std::exchange(used, used + alignTo(bytes, 16));
  }

  unsigned add_to_table(GlobalVariable& variable) {
    const unsigned offset = 4 * memory_.table.size();
    const std::uint64_t bytes = layout_.getTypeAllocSize(variable.getValueType());
    for (std::uint64_t at = 0; at < alignTo(bytes, 16); ++at) {
      if (at % 4 == 0) memory_.table.push_back(0);
      if (at >= bytes) continue;
      const Constant* byte = ConstantFoldLoadFromConst(variable.getInitializer(), b_.getInt8Ty(),
                                                       APInt(64, at), layout_);
      if (byte == nullptr || !isa<ConstantInt, UndefValue>(byte))
        refuse("a shader's constants cannot hold addresses", variable);
      if (const auto* known = dyn_cast<ConstantInt>(byte))
        memory_.table.back() |= known->getZExtValue() << at % 4 * 8;
    }
    return offset;
  }

  void place_objects() {
    entry_.getArg(0)->replaceAllUsesWith(pointer_to(arguments, 0, b_.getPtrTy()));
    for (auto* object : all_of_kind<AllocaInst>(entry_)) {
      const auto bytes = object->getAllocationSize(layout_);
      if (!bytes) refuse("a shader's arrays must have a fixed size", *object);
      replace(object, pointer_to(stack, take(memory_.stack_bytes, *bytes), object->getType()));
    }
    std::map<const GlobalVariable*, unsigned> offsets;
    std::vector<Use*> uses;
    for (Instruction* instruction : all_of_kind(entry_)) {
      for (Use& use : instruction->operands()) {
        auto* variable = dyn_cast<GlobalVariable>(use);
        if (variable == nullptr) continue;
        uses.push_back(&use);
        if (variable->isDeclaration() || offsets.contains(variable)) continue;
        offsets[variable] =
            space_of(*variable) == table
                ? add_to_table(*variable)
                : take(memory_.shared_bytes, layout_.getTypeAllocSize(variable->getValueType()));
      }
    }
    for (Use* use : uses) {
      const auto* variable = cast<GlobalVariable>(*use);
      // The one that is only declared is the scratch, which comes last.
      const unsigned offset = variable->isDeclaration() ? memory_.shared_bytes : offsets[variable];
      use->set(pointer_to(space_of(*variable), offset, variable->getType()));
    }
  }

  /// `base` plus the step's distance, in the width of `base`.
  Value* advanced(Value* base, GetElementPtrInst& step) {
    SmallMapVector<Value*, APInt, 4> terms;
    APInt fixed(64, 0);
    step.collectOffset(layout_, 64, terms, fixed);
    const unsigned bits = base->getType()->getIntegerBitWidth();
    for (const auto& [index, scale] : terms) {
      base = b_.CreateAdd(base, b_.CreateMul(b_.CreateSExtOrTrunc(index, base->getType()),
                                             b_.getInt(scale.trunc(bits))));
    }
    return b_.CreateAdd(base, b_.getInt(fixed.trunc(bits)));
  }

  /// A pointer's low 32 bits, found without 64-bit arithmetic where that can be done.
  Value* offset_of(Value* pointer) {
    if (auto* step = dyn_cast<GetElementPtrInst>(pointer)) {
      return advanced(offset_of(step->getPointerOperand()), *step);
    }
    return b_.CreateTrunc(b_.CreatePtrToInt(pointer, b_.getInt64Ty()), b_.getInt32Ty());
  }

  unsigned bytes_of(Type* type) const { return layout_.getTypeStoreSize(type); }

  /// The largest pieces that tile a load or a store, each at a multiple of its size.
  unsigned aligned_bytes(Instruction& access) const {
    return MinAlign(bytes_of(getLoadStoreType(&access)), getLoadStoreAlignment(&access).value());
  }

  Value* address_at(Value* pointer, Space space, unsigned at) {
    if (space == device) return b_.CreatePtrAdd(pointer, b_.getInt64(at));
    return b_.CreateIntToPtr(b_.CreateAdd(offset_of(pointer), b_.getInt32(at)), b_.getPtrTy(space));
  }

  unsigned grain_of(Space space) const { return space == stack ? memory_.stack_grain : 4; }

  void rewrite(Instruction& access, Space space) {
    b_.SetInsertPoint(&access);
    const int which = address_operand(access);
    Value* pointer = access.getOperand(which);
    const bool any_size = space == device || space == shared;
    if (access.isAtomic()) {
      if (!any_size) refuse("an atomic operation must be on the device's memory", access);
      return access.setOperand(which, address_at(pointer, space, 0));
    }
    Type* type = getLoadStoreType(&access);
    if (type->isAggregateType()) refuse("cannot move a whole structure", access);
    const unsigned bytes = aligned_bytes(access);
    if (any_size && bytes == bytes_of(type) && !type->isIntOrIntVectorTy(1)) {
      return access.setOperand(which, address_at(pointer, space, 0));
    }
    const unsigned piece = std::min(bytes, any_size ? 8 : grain_of(space));
    const auto* vector = dyn_cast<FixedVectorType>(type);
    const unsigned each = bytes_of(type->getScalarType());
    Value* loaded = PoisonValue::get(type);
    for (unsigned i = 0; i < (vector != nullptr ? vector->getNumElements() : 1); ++i) {
      if (auto* store = dyn_cast<StoreInst>(&access)) {
        Value* value = store->getValueOperand();
        store_number(vector != nullptr ? b_.CreateExtractElement(value, i) : value, pointer, space,
                     i * each, std::min(piece, each));
      } else {
        Value* value =
            load_number(type->getScalarType(), pointer, space, i * each, std::min(piece, each));
        loaded = vector != nullptr ? b_.CreateInsertElement(loaded, value, i) : value;
      }
    }
    replace(&access, isa<LoadInst>(access) ? loaded : nullptr);
  }

  /// Less than an element of an array is cut from the element.
  Value* load_piece(Value* pointer, Space space, unsigned at, unsigned bytes) {
    const unsigned whole = space == device || space == shared ? bytes : grain_of(space);
    Value* address = address_at(pointer, space, at);
    Value* element = b_.CreateAlignedLoad(b_.getIntNTy(8 * whole), address, Align(whole));
    if (whole == bytes) return element;
    Value* within = b_.CreateAnd(b_.CreateAdd(offset_of(pointer), b_.getInt32(at)), whole - 1);
    Value* shift = b_.CreateZExtOrTrunc(b_.CreateShl(within, 3), element->getType());
    return b_.CreateTrunc(b_.CreateLShr(element, shift), b_.getIntNTy(8 * bytes));
  }

  Value* load_number(Type* type, Value* pointer, Space space, unsigned at, unsigned piece) {
    const unsigned count = bytes_of(type) / piece;
    Type* whole = b_.getIntNTy(8 * bytes_of(type));
    Value* bits = nullptr;
    if (count == 2 || count == 4) {
      bits = PoisonValue::get(FixedVectorType::get(b_.getIntNTy(8 * piece), count));
      for (unsigned i = 0; i < count; ++i) {
        bits = b_.CreateInsertElement(bits, load_piece(pointer, space, at + i * piece, piece), i);
      }
      bits = b_.CreateBitCast(bits, whole);
    } else {
      bits = Constant::getNullValue(whole);
      for (unsigned i = 0; i < count; ++i) {
        Value* part = b_.CreateZExt(load_piece(pointer, space, at + i * piece, piece), whole);
        bits = b_.CreateOr(b_.CreateShl(part, 8 * i * piece), bits);
      }
    }
    return type->isIntegerTy() ? b_.CreateTrunc(bits, type) : b_.CreateBitOrPointerCast(bits, type);
  }

  void store_number(Value* value, Value* pointer, Space space, unsigned at, unsigned piece) {
    const unsigned bytes = bytes_of(value->getType());
    Type* whole = b_.getIntNTy(8 * bytes);
    Value* bits = value->getType()->isIntegerTy() ? b_.CreateZExt(value, whole)
                                                  : b_.CreateBitOrPointerCast(value, whole);
    for (unsigned done = 0; done < bytes; done += piece) {
      Value* part = b_.CreateTrunc(b_.CreateLShr(bits, 8 * done), b_.getIntNTy(8 * piece));
      b_.CreateAlignedStore(part, address_at(pointer, space, at + done), Align(piece));
    }
  }

  Function& entry_;
  const DataLayout& layout_;
  IRBuilder<TargetFolder> b_;
  Memory memory_;
  std::vector<std::pair<Instruction*, Space>> accesses_;
};

}  // namespace

Memory lower_memory(Function& entry) { return Lowering(entry).run(); }

}  // namespace sparsa::translator
