// Vulkan has no logarithm, sine or power in double precision, and only rough ones in single.
#include <llvm/IR/IntrinsicInst.h>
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
  if (function.isIntrinsic() && without_a_library.contains(name)) return "";
  if (name == "scalbn") name = "ldexp";
  return "_Z" + std::to_string(name.size()) + name.str() + types;
}

void redirect(Module& module, StringRef from, StringRef to) {
  Function* old = module.getFunction(from);
  if (old == nullptr) return;
  old->replaceAllUsesWith(module.getOrInsertFunction(to, old->getFunctionType()).getCallee());
}

/// clang makes an instruction of fmod.
void call_fmod(Function& function) {
  for (BinaryOperator* old : all_of_kind<BinaryOperator>(function)) {
    if (old->getOpcode() != Instruction::FRem) continue;
    Type* type = old->getType();
    const FunctionCallee fmod = function.getParent()->getOrInsertFunction(
        type->isFloatTy() ? "fmodf" : "fmod", type, type, type);
    replace(old, CallInst::Create(fmod, {old->getOperand(0), old->getOperand(1)}, "",
                                  old->getIterator()));
  }
}

}  // namespace

void link_mathematics(Module& module, const std::string& libclc) {
  SMDiagnostic problem;
  std::unique_ptr<Module> library = getLazyIRFileModule(libclc, problem, module.getContext());
  if (!library) throw Refusal("cannot read " + libclc + ": " + problem.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());

  for (Function& function : module) call_fmod(function);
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
