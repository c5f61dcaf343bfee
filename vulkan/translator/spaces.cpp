#include "spaces.hpp"

#include <llvm/Demangle/Demangle.h>

namespace sparsa::translator {
namespace {

using namespace llvm;

unsigned only(Space space) { return space == device ? 1 : 2U << (space - shared); }

}  // namespace

Space space_of(const GlobalVariable& variable) {
  if (variable.getSection() == "sparsa_shared" || variable.getName() == "sparsa_scratch") {
    return shared;
  }
  if (variable.isConstant() && variable.hasInitializer()) return table;
  throw Refusal("a shader cannot reach the host's variable " + demangle(variable.getName()));
}

Origins::Origins(Function& entry) {
  const std::vector<Instruction*> instructions = all_of_kind(entry);
  do {
    grew_ = false;
    for (const Instruction* instruction : instructions) {
      const Set found = follow(*instruction);
      grew_ |= std::exchange(values_[instruction], found) != found;
    }
  } while (grew_);
}

std::vector<Space> Origins::of(const Value* pointer) const {
  std::vector<Space> spaces;
  for (const Space space : all_spaces) {
    if ((known(pointer) & only(space)) != 0) spaces.push_back(space);
  }
  return spaces.empty() ? std::vector{device} : spaces;
}

Origins::Set Origins::known(const Value* value) const {
  if (isa<Argument>(value)) return only(arguments);
  if (const auto* variable = dyn_cast<GlobalVariable>(value)) return only(space_of(*variable));
  return values_.lookup(value);
}

Origins::Set Origins::follow(const Instruction& instruction) {
  if (isa<AllocaInst>(instruction)) return only(stack);
  if (isa<GetElementPtrInst>(instruction)) return known(instruction.getOperand(0));
  if (isa<CmpInst>(instruction)) return 0;
  Set found = 0;
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    for (const Space space : of(store->getPointerOperand())) {
      const Set more = stored_[space] | known(store->getValueOperand());
      grew_ |= std::exchange(stored_[space], more) != more;
    }
  } else if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
    // An address may travel as a number, or in pieces.
    found = only(device);
    for (const Space space : of(load->getPointerOperand())) found |= stored_[space];
  } else {
    for (const Value* operand : instruction.operands()) found |= known(operand);
  }
  return found;
}

}  // namespace sparsa::translator
