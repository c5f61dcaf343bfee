// Writes a shader: its statements, and what it asks of a device.
#include "instructions.hpp"
#include "structure.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;
using namespace spv;

class Writer {
 public:
  Writer(Function& entry, const Memory& memory, unsigned argument_bytes, bool lockstep)
      : structure_(find_structure(entry, lockstep)),
        storage_(out_, memory, argument_bytes),
        instructions_(out_, storage_, entry.getDataLayout(), structure_.outliving),
        lockstep_(lockstep) {}

  Words run() {
    const Id nothing = out_.type(OpTypeVoid);
    const Id function = out_.make(OpFunction, nothing,
                                  {FunctionControlMaskNone, out_.type(OpTypeFunction, {nothing})},
                                  Spirv::variables);
    out_.add(Spirv::variables, OpLabel, {out_.fresh()});
    next_ = out_.variable(StorageClassFunction, out_.integer());
    storage_.start();
    if (lockstep_) start_votes();
    if (write(structure_.statements)) put(OpReturn);
    put(OpFunctionEnd);
    write_head(function);
    return out_.finished();
  }

 private:
  struct Labels {
    Id again;
    Id end;
  };

  void put(Op op, const Words& operands = {}) { out_.add(Spirv::code, op, operands); }
  Id load(Id variable) { return out_.make(OpLoad, out_.integer(), {variable}); }
  Id equal(Id a, Id b) { return out_.make(OpIEqual, out_.boolean(), {a, b}); }
  Id number_of(const BasicBlock* block) {
    return out_.number(block != nullptr ? block->getNumber() + 1 : 0);
  }
  Id is_next(const BasicBlock* block) { return equal(load(next_), number_of(block)); }

  /// These return whether control reaches their end.
  bool write(const std::vector<Statement>& statements) {
    return all_of(statements, [&](const Statement& statement) { return write(statement); });
  }

  bool write(const Statement& statement) {
    const BasicBlock* block = statement.block;
    switch (statement.kind) {
      case Statement::code:
        for (const Instruction& instruction : *block) {
          if (callee_of(instruction) == "sparsa_sync_warp") {
            sync_subgroup();
          } else if (!instruction.isTerminator() && !(lockstep_ && is_barrier(instruction))) {
            instructions_.add(instruction);
          }
        }
        return true;
      case Statement::choice:
      case Statement::guard:
        return write_choice(
            statement.kind == Statement::guard
                ? is_next(block)
                : instructions_.value(cast<BranchInst>(block->getTerminator())->getCondition()),
            [&] { return write(statement.body); }, [&] { return write(statement.otherwise); });
      case Statement::loop:
      case Statement::vote_loop: write_loop(statement); return true;
      case Statement::edge:
        for (const PHINode& phi : statement.target->phis())
          instructions_.set_phi(phi, phi.getIncomingValueForBlock(block));
        return true;
      case Statement::go:
        if (structure_.routed.contains(statement.target))
          put(OpStore, {next_, number_of(statement.target)});
        return true;
      case Statement::barrier: instructions_.barrier(ScopeWorkgroup); return true;
      case Statement::repeat:
      case Statement::leave:
        put(OpBranch, {statement.kind == Statement::repeat ? loop_.again : loop_.end});
        return false;
      case Statement::finish: put(OpReturn); return false;
    }
    return false;
  }

  bool write_choice(Id condition, function_ref<bool()> body, function_ref<bool()> otherwise) {
    const Id labels[] = {out_.fresh(), out_.fresh()};
    const Id end = out_.fresh();
    put(OpSelectionMerge, {end, SelectionControlMaskNone});
    put(OpBranchConditional, {condition, labels[0], labels[1]});
    bool reached = false;
    for (const int arm : {0, 1}) {
      put(OpLabel, {labels[arm]});
      if (!(arm == 0 ? body() : otherwise())) continue;
      put(OpBranch, {end});
      reached = true;
    }
    put(OpLabel, {end});
    if (!reached) put(OpUnreachable);
    return reached;
  }

  /// lavapipe takes any barrier for one of the whole block, which it ends with its first subgroup.
  /// Its lanes are those of one vector, so they need not wait.
  void sync_subgroup() {
    write_choice(
        equal(storage_.constant(shader::Constant::software), out_.number(0)),
        [&] { return instructions_.barrier(ScopeSubgroup), true; },
        [&] { return instructions_.fence(ScopeSubgroup, AtomicOrdering::AcquireRelease), true; });
  }

  void write_loop(const Statement& statement) {
    const Labels outer = std::exchange(loop_, {out_.fresh(), out_.fresh()});
    const Id header = out_.fresh();
    const Id body = out_.fresh();
    put(OpBranch, {header});
    put(OpLabel, {header});
    // The source's hints are not passed on: with DontUnroll, NVIDIA's products take a fifth longer.
    put(OpLoopMerge, {loop_.end, loop_.again, LoopControlMaskNone});
    put(OpBranch, {body});
    put(OpLabel, {body});
    const bool reached = write(statement.body);
    if (statement.kind == Statement::vote_loop) {
      put(OpBranchConditional, {vote(is_next(statement.block)), loop_.again, loop_.end});
    } else if (reached) {
      put(OpBranch, {loop_.end});
    }
    put(OpLabel, {loop_.again});
    put(OpBranch, {header});
    put(OpLabel, {loop_.end});
    loop_ = outer;
  }

  /// Votes take turns in two words, so that a thread that is ahead does not spoil the last result.
  Id ballot_box(Id turn) {
    const Id offset = out_.make(OpBitwiseAnd, out_.integer(), {turn, out_.number(4)});
    return storage_.pointer(shared, offset, out_.integer(), 4);
  }

  void mark(Id box, Id turn) {
    put(OpAtomicStore, {box, out_.number(ScopeWorkgroup), out_.number(0), turn});
  }

  void start_votes() {
    turn_ = out_.variable(StorageClassFunction, out_.integer(), {out_.number(0)});
    for (const Id turn : {0, 4}) mark(ballot_box(out_.number(turn)), out_.number(0));
    instructions_.barrier(ScopeWorkgroup);
  }

  /// Whether the condition holds in any thread of the block.
  Id vote(Id condition) {
    const Id turn = out_.make(OpIAdd, out_.integer(), {load(turn_), out_.number(4)});
    put(OpStore, {turn_, turn});
    write_choice(
        condition, [&] { return mark(ballot_box(turn), turn), true; }, [] { return true; });
    instructions_.barrier(ScopeWorkgroup);
    return equal(out_.make(OpAtomicLoad, out_.integer(),
                           {ballot_box(turn), out_.number(ScopeWorkgroup), out_.number(0)}),
                 turn);
  }

  void write_head(Id function) {
    const Id one = out_.number(1);
    const Id threads =
        out_.constant(OpSpecConstantComposite, out_.type(OpTypeVector, {out_.integer(), 3}),
                      {storage_.constant(shader::Constant::threads), one, one});
    out_.decorate(threads, {DecorationBuiltIn, BuiltInWorkgroupSize});

    const auto head = [&](Op op, const Words& operands) { out_.add(Spirv::head, op, operands); };
    for (const Capability capability :
         {CapabilityShader, CapabilityFloat64, CapabilityInt8, CapabilityInt16, CapabilityInt64,
          CapabilityStorageBuffer8BitAccess, CapabilityStorageBuffer16BitAccess,
          CapabilityPhysicalStorageBufferAddresses, CapabilityVulkanMemoryModel,
          CapabilityGroupNonUniform, CapabilityGroupNonUniformShuffle,
          CapabilitySignedZeroInfNanPreserve, CapabilityWorkgroupMemoryExplicitLayoutKHR,
          CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR,
          CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR}) {
      head(OpCapability, {capability});
    }
    head(OpExtension, literal("SPV_KHR_workgroup_memory_explicit_layout"));
    head(OpExtension, literal("SPV_KHR_maximal_reconvergence"));
    head(OpExtInstImport, Words{instructions_.library()} + literal("GLSL.std.450"));
    head(OpMemoryModel, {AddressingModelPhysicalStorageBuffer64, MemoryModelVulkan});
    head(OpEntryPoint,
         Words{ExecutionModelGLCompute, function} + literal("main") + out_.interface());
    // MaximallyReconvergesKHR, which older headers do not name.
    constexpr Id maximal_reconvergence = 6023;
    head(OpExecutionMode, {function, maximal_reconvergence});
    for (const Id bits : {32, 64})
      head(OpExecutionMode, {function, ExecutionModeSignedZeroInfNanPreserve, bits});
  }

  Structure structure_;
  Spirv out_;
  Storage storage_;
  Instructions instructions_;
  bool lockstep_;
  Id next_ = 0;
  Id turn_ = 0;
  Labels loop_{};
};

}  // namespace

std::vector<std::uint32_t> emit(Function& entry, const Memory& memory, unsigned argument_bytes,
                                bool lockstep) {
  return Writer(entry, memory, argument_bytes, lockstep).run();
}

}  // namespace sparsa::translator
