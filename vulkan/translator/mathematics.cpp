// Vulkan has no logarithm, sine or power in double precision, and only rough ones in single.
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include <set>

#include "steps.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;

/// OpenCL's name for a function of <cmath> or an intrinsic; empty if it takes other types.
std::string opencl_name(const Function& function) {
  StringRef name = function.getName();
  std::string types;
  for (const Type* type : function.getFunctionType()->params()) {
    types += type->isDoubleTy() ? 'd' : type->isFloatTy() ? 'f' : type->isIntegerTy(32) ? 'i' : '?';
  }
  if (types.empty() || types[0] == 'i' || types.find('?') != std::string::npos) return "";
  if (name.consume_front("llvm.")) {
    name = name.split('.').first;
  } else if (types[0] == 'f') {
    name.consume_back("f");
  }
  static const std::set<StringRef> without_a_library{"fabs", "sqrt",  "floor",    "ceil", "trunc",
                                                     "rint", "round", "copysign", "fma",  "is"};
  // `restate` has replaced their calls.
  if (name == "frexp" || name == "modf") return "";
  if (function.isIntrinsic() && without_a_library.contains(name)) return "";
  if (name == "scalbn") name = "ldexp";
  return "_Z" + std::to_string(name.size()) + name.str() + types;
}

void redirect(Module& module, StringRef from, StringRef to) {
  Function* old = module.getFunction(from);
  if (old == nullptr) return;
  old->replaceAllUsesWith(module.getOrInsertFunction(to, old->getFunctionType()).getCallee());
}

/// clang makes an instruction of fmod, and frexp and modf have two results.
void restate(Instruction& old) {
  const bool stores = callee_of(old) == "frexp" || callee_of(old) == "frexpf";
  const bool splits = stores || callee_of(old).starts_with("llvm.frexp");
  if (old.getOpcode() != Instruction::FRem && !splits && !callee_of(old).starts_with("llvm.modf"))
    return;
  IRBuilder<> b(&old);
  Value* x = old.getOperand(0);
  Type* type = x->getType();
  const auto call = [&](std::string name, Type* result, ArrayRef<Value*> operands) {
    if (type->isFloatTy()) name += 'f';
    const auto types = map_to_vector(operands, [](const Value* each) { return each->getType(); });
    return b.CreateCall(
        old.getModule()->getOrInsertFunction(name, FunctionType::get(result, types, false)),
        operands);
  };
  if (old.getOpcode() == Instruction::FRem)
    return replace(&old, call("fmod", type, {x, old.getOperand(1)}));
  Value* first = nullptr;
  Value* second = nullptr;
  if (splits) {
    Value* exponent = b.CreateAdd(call("ilogb", b.getInt32Ty(), x), b.getInt32(1));
    second = b.CreateSelect(b.createIsFPClass(x, fcNormal | fcSubnormal), exponent, b.getInt32(0));
    first = call("ldexp", type, {x, b.CreateNeg(second)});
    if (stores) {
      b.CreateStore(second, old.getOperand(1));
      return replace(&old, first);
    }
  } else {
    second = b.CreateUnaryIntrinsic(Intrinsic::trunc, x);
    Value* rest = b.CreateFSub(x, second);
    first = b.CreateCopySign(
        b.CreateSelect(b.createIsFPClass(x, fcInf), ConstantFP::get(type, 0), rest), x);
  }
  replace(&old, b.CreateInsertValue(b.CreateInsertValue(PoisonValue::get(old.getType()), first, 0),
                                    second, 1));
}

}  // namespace

void link_mathematics(Module& module, const std::string& libclc) {
  SMDiagnostic problem;
  std::unique_ptr<Module> library = getLazyIRFileModule(libclc, problem, module.getContext());
  if (!library) throw Refusal("cannot read " + libclc + ": " + problem.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());

  for (Function& function : module) {
    for (Instruction* old : all_of_kind(function)) restate(*old);
  }
  std::vector<std::pair<std::string, std::string>> wanted;
  for (const Function& function : module) {
    const std::string name = function.isDeclaration() ? opencl_name(function) : "";
    if (library->getFunction(name) != nullptr) wanted.emplace_back(function.getName(), name);
  }
  for (const auto& [from, to] : wanted) redirect(module, from, to);
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded)) {
    throw Refusal("cannot link " + libclc);
  }
  redirect(module, "llvm.fma.f64", "sparsa_fma");
  redirect(module, "llvm.fma.f32", "sparsa_fmaf");
}

}  // namespace sparsa::translator
