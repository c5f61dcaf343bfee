#include "structure.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <map>

namespace sparsa::translator {
namespace {

using namespace llvm;
using Block = const BasicBlock*;
using Statements = std::vector<Statement>;
/// Where the lanes that fall out of some statements may be going.
using Targets = std::set<Block>;

class Nester {
 public:
  Nester(Function& entry, bool lockstep)
      : dominators_(entry), loops_(dominators_), lockstep_(lockstep) {
    ReversePostOrderTraversal<const Function*> order(&entry);
    if (containsIrreducibleCFG<Block>(order, loops_))
      throw Refusal("a shader cannot jump into a loop");
    for (const Block block : order) adopt(block);
    if (lockstep) find_spine(&entry.getEntryBlock());
  }

  Structure run(Block first) {
    if (spine_.contains(first)) {
      result_.statements.push_back({Statement::go, nullptr, first});
      add_in_lockstep(result_.statements, first);
    } else {
      add_tree(result_.statements, first, nullptr);
    }
    return std::move(result_);
  }

 private:
  struct Children {
    /// In the same loop, in an order in which all edges lead forward.
    std::vector<Block> inside;
    /// For a loop's header: those that follow the loop.
    std::vector<Block> after;
  };

  void adopt(Block block) {
    const DomTreeNode* above = dominators_.getNode(block)->getIDom();
    if (above == nullptr) return;
    const Loop* level = loops_.getLoopFor(block);
    if (loops_.isLoopHeader(block)) level = level->getParentLoop();
    const Loop* left = loops_.getLoopFor(above->getBlock());
    if (left == level) return children_[above->getBlock()].inside.push_back(block);
    while (left->getParentLoop() != level) left = left->getParentLoop();
    children_[left->getHeader()].after.push_back(block);
  }

  /// The spine is the blocks that start with a barrier, and all above them.
  bool find_spine(Block block) {
    bool found = is_barrier(block->front());
    for (const Block child : children_[block].inside) found |= find_spine(child);
    if (found) holds_barrier_.insert(block);
    for (const Block child : children_[block].after) found |= find_spine(child);
    if (found) spine_.insert(block);
    return found;
  }

  static bool only_ends(Block block) { return isa<ReturnInst, UnreachableInst>(block->front()); }

  /// Whether it stands at the one edge that leads to it.
  bool is_nested(Block parent, Block child) {
    const Loop* loop = loops_.isLoopHeader(child) ? loops_.getLoopFor(child) : nullptr;
    const Block from = loop != nullptr ? loop->getLoopPredecessor() : child->getSinglePredecessor();
    return from == parent && is_contained(children_[parent].inside, child) &&
           !spine_.contains(child);
  }

  /// `loop` is the innermost that `repeat` and `leave` would act on, if any.
  Targets add_edge(Statements& to, Block from, Block target, const Loop* loop) {
    if (target == nullptr || only_ends(target)) {
      if (!lockstep_) {
        to.push_back({Statement::finish});
        return {};
      }
      target = nullptr;
    } else {
      to.push_back({Statement::edge, from, target});
      if (is_nested(from, target)) return add_tree(to, target, loop);
    }
    if (loop != nullptr && target == loop->getHeader()) {
      to.push_back({Statement::repeat});
      return {};
    }
    to.push_back({Statement::go, from, target});
    if (lockstep_) result_.routed.insert(target);
    if (loop == nullptr || (target != nullptr && loop->contains(target))) return {target};
    to.push_back({Statement::leave});
    exits_[loop].insert(target);
    return {};
  }

  Targets add_block(Statements& to, Block block, const Loop* loop) {
    to.push_back({Statement::code, block});
    const Instruction* last = block->getTerminator();
    if (isa<ReturnInst, UnreachableInst>(last)) return add_edge(to, block, nullptr, loop);
    const auto* branch = dyn_cast<BranchInst>(last);
    if (branch == nullptr) refuse("a shader cannot branch like this", *last);
    if (branch->isUnconditional()) return add_edge(to, block, branch->getSuccessor(0), loop);
    Statement choice{Statement::choice, block};
    Targets open = add_edge(choice.body, block, branch->getSuccessor(0), loop);
    open.merge(add_edge(choice.otherwise, block, branch->getSuccessor(1), loop));
    to.push_back(std::move(choice));
    return open;
  }

  void add_later(Statements& to, Block block, const Loop* loop, Targets& open) {
    if (!open.contains(block)) return;
    if (open.size() == 1) {
      open = add_tree(to, block, loop);
      return;
    }
    result_.routed.insert(open.begin(), open.end());
    open.erase(block);
    Statement guard{Statement::guard, block};
    open.merge(add_tree(guard.body, block, loop));
    to.push_back(std::move(guard));
  }

  Targets add_inside(Statements& to, Block block, const Loop* loop) {
    Targets open = add_block(to, block, loop);
    for (const Block child : children_[block].inside) add_later(to, child, loop, open);
    return open;
  }

  /// With its loop, if it heads one.
  Targets add_whole(Statements& to, Block block, const Loop* loop) {
    if (!loops_.isLoopHeader(block)) return add_inside(to, block, loop);
    const Loop* own = loops_.getLoopFor(block);
    Statement made{Statement::loop, block};
    Targets open = add_inside(made.body, block, own);
    to.push_back(std::move(made));
    open.merge(exits_[own]);
    return open;
  }

  Targets add_tree(Statements& to, Block block, const Loop* loop) {
    Targets open = add_whole(to, block, loop);
    for (const Block child : children_[block].after) add_later(to, child, loop, open);
    return open;
  }

  void add_in_lockstep(Statements& to, Block block) {
    if (only_ends(block)) return;
    result_.routed.insert(block);
    Statement guard{Statement::guard, block};
    if (!holds_barrier_.contains(block)) {
      add_whole(guard.body, block, nullptr);
      to.push_back(std::move(guard));
    } else {
      Statement loop{Statement::vote_loop, block};
      Statements& inside = loops_.isLoopHeader(block) ? loop.body : to;
      if (is_barrier(block->front())) inside.push_back({Statement::barrier});
      add_block(guard.body, block, nullptr);
      inside.push_back(std::move(guard));
      for (const Block child : children_[block].inside) {
        if (!is_nested(block, child)) add_in_lockstep(inside, child);
      }
      if (!loop.body.empty()) to.push_back(std::move(loop));
    }
    for (const Block child : children_[block].after) add_in_lockstep(to, child);
  }

  DominatorTree dominators_;
  LoopInfo loops_;
  bool lockstep_;
  std::map<Block, Children> children_;
  std::set<Block> spine_;
  /// The part of the spine with a barrier in the block itself or `inside` it.
  std::set<Block> holds_barrier_;
  std::map<const Loop*, Targets> exits_;
  Structure result_;
};

/// `visible` has the blocks whose code stands before these statements and encloses them.
void find_outliving(const Statements& statements, std::set<Block>& visible, Structure& structure) {
  const auto use = [&](const Value* value) {
    const auto* made = dyn_cast<Instruction>(value);
    if (made != nullptr && !visible.contains(made->getParent())) structure.outliving.insert(made);
  };
  for (const Statement& statement : statements) {
    if (statement.kind == Statement::code) {
      visible.insert(statement.block);
      for (const Instruction& instruction : *statement.block) {
        if (!isa<PHINode>(instruction)) for_each(instruction.operand_values(), use);
      }
    } else if (statement.kind == Statement::edge) {
      for (const PHINode& phi : statement.target->phis())
        use(phi.getIncomingValueForBlock(statement.block));
    }
    find_outliving(statement.body, visible, structure);
    find_outliving(statement.otherwise, visible, structure);
  }
  for (const Statement& statement : statements) {
    if (statement.kind == Statement::code) visible.erase(statement.block);
  }
}

}  // namespace

Structure find_structure(Function& entry, bool lockstep) {
  run_passes(entry, "lower-switch,unreachableblockelim,loop-simplify");
  for (CallBase* call : all_of_kind<CallBase>(entry)) {
    if (lockstep && is_barrier(*call)) call->getParent()->splitBasicBlock(call);
  }
  Structure structure = Nester(entry, lockstep).run(&entry.getEntryBlock());
  std::set<Block> visible;
  find_outliving(structure.statements, visible, structure);
  return structure;
}

}  // namespace sparsa::translator
