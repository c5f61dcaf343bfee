// LLVM's own passes. Those that copy paths, such as jump threading, are left out: lanes that took
// different copies would no longer meet.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <set>

#include "steps.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;

struct Target : TargetTransformInfoImplCRTPBase<Target> {
  explicit Target(const DataLayout& layout) : TargetTransformInfoImplCRTPBase(layout) {}
  bool hasBranchDivergence(const Function* /*function*/) const override { return true; }
  unsigned getLoadVectorFactor(unsigned count, unsigned, unsigned, VectorType*) const override {
    return std::min(count, 4U);
  }
  unsigned getStoreVectorFactor(unsigned count, unsigned, unsigned, VectorType*) const override {
    return std::min(count, 4U);
  }
};

bool is_within_warp(StringRef name) {
  return name == "sparsa_sync_warp" || name == "sparsa_exchange_32" || name == "sparsa_exchange_64";
}

bool is_collective(StringRef name) {
  return is_within_warp(name) || name == "sparsa_sync_block" || name == "sparsa_shuffle";
}

/// Inlines from the leaves up, and tidies each function once, without touching its branches.
class Inliner {
 public:
  void flatten(Function& function) {
    if (function.hasFnAttribute("flattened")) return;
    if (!open_.insert(&function).second) {
      throw Refusal("a shader cannot recurse, but " + function.getName().str() + " does");
    }
    function.setAttributes({});
    for (CallBase* call : all_of_kind<CallBase>(function)) {
      Function* callee = call->getCalledFunction();
      if (is_collective(callee_of(*call))) callee->setConvergent();
      if (callee == nullptr || callee->isDeclaration()) continue;
      flatten(*callee);
      InlineFunctionInfo unused;
      if (!InlineFunction(*call, unused).isSuccess()) refuse("cannot inline", *call);
    }
    run_passes(function, "lower-expect,sroa<preserve-cfg>,early-cse");
    function.addFnAttr("flattened");
    open_.erase(&function);
  }

 private:
  std::set<const Function*> open_;
};

/// Lanes meet at an exchange only if they are in the same turn of each loop round it. A convergent
/// call at the top of those loops keeps LLVM from merging or splitting them.
FunctionCallee pin_loops(Function& entry) {
  IRBuilder<> builder(entry.getContext());
  FunctionCallee pin = entry.getParent()->getOrInsertFunction("sparsa_pin", builder.getVoidTy());
  auto* declared = cast<Function>(pin.getCallee());
  declared->setConvergent();
  declared->setOnlyAccessesInaccessibleMemory();
  declared->setWillReturn();
  declared->setDoesNotThrow();

  const DominatorTree dominators(entry);
  const LoopInfo loops(dominators);
  std::set<const Loop*> pinned;
  for (const CallBase* call : all_of_kind<CallBase>(entry)) {
    if (!is_collective(callee_of(*call))) continue;
    for (const Loop* loop = loops.getLoopFor(call->getParent());
         loop != nullptr && pinned.insert(loop).second; loop = loop->getParentLoop()) {
      builder.SetInsertPoint(loop->getHeader()->getFirstInsertionPt());
      builder.CreateCall(pin);
    }
  }
  return pin;
}

}  // namespace

void run_passes(Function& function, StringRef passes) {
  struct Analyses {
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager calls;
    ModuleAnalysisManager modules;
    PassBuilder builder;

    Analyses() {
      functions.registerPass([] {
        return TargetIRAnalysis([](const Function& of) {
          return TargetTransformInfo(std::make_unique<Target>(of.getDataLayout()));
        });
      });
      // A shader has no C library for LLVM to call.
      functions.registerPass([] {
        TargetLibraryInfoImpl none{Triple()};
        none.disableAllFunctions();
        return TargetLibraryAnalysis(none);
      });
      builder.registerModuleAnalyses(modules);
      builder.registerFunctionAnalyses(functions);
      builder.registerLoopAnalyses(loops);
      builder.crossRegisterProxies(loops, functions, calls, modules);
    }
  };
  static Analyses analyses;
  FunctionPassManager manager;
  cantFail(analyses.builder.parsePassPipeline(manager, passes));
  manager.run(function, analyses.functions);
  analyses.functions.clear();
}

void optimise(Function& entry) {
  Inliner().flatten(entry);
  for (const auto kind : {Attribute::NoAlias, Attribute::ReadOnly}) entry.addParamAttr(0, kind);
  FunctionCallee pin = pin_loops(entry);

  const std::string tidy = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";
  const std::string hoist = "loop-mssa(loop-rotate,licm)";
  run_passes(entry, tidy + "," + hoist + "," + tidy + ",loop(loop-deletion,loop-unroll-full)," +
                        tidy + ",loop-unroll<O3;no-partial;no-peeling;no-runtime>," + tidy);
  expand_copies(entry);
  run_passes(entry, tidy + ",gvn<no-pre;no-load-pre>,sccp,dse,adce," + hoist + ",infer-alignment," +
                        tidy + ",scalarizer<load-store>,load-store-vectorizer,dce");
  for (CallBase* call : all_of_kind<CallBase>(entry)) {
    if (call->getCalledOperand() == pin.getCallee()) call->eraseFromParent();
  }
}

void inline_calls(Function& entry) {
  entry.removeFnAttr("flattened");
  Inliner().flatten(entry);
}

Function* lockstep_twin(Function& entry) {
  const auto within_warp = [](const CallBase* call) { return is_within_warp(callee_of(*call)); };
  if (none_of(all_of_kind<CallBase>(entry), within_warp)) return nullptr;
  ValueToValueMapTy unused;
  Function* twin = CloneFunction(&entry, unused);
  for (CallBase* call : all_of_kind<CallBase>(*twin)) {
    if (!within_warp(call)) continue;
    call->setCalledFunction(
        entry.getParent()->getFunction(callee_of(*call).str() + "_in_lockstep"));
    call->setAttributes({});
  }
  inline_calls(*twin);
  return twin;
}

}  // namespace sparsa::translator
