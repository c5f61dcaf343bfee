// A function's branches as the nested ifs and loops that SPIR-V requires.
//
// Each block appears once, nested in the block that dominates it. A jump that nesting cannot
// express sets the variable `next` and falls out, and its target stands later under a guard on
// `next`. So lanes that reach one block in one turn of the loops round it run it together, as
// exchanges need.
//
// In lockstep, no barrier and no loop round one stands under any condition. All threads of a block
// pass each barrier together, and those that are elsewhere in the program only skip the rest. That
// lets a warp be wider than the device's subgroups.
#pragma once

#include <set>

#include "steps.hpp"

namespace sparsa::translator {

struct Statement {
  enum Kind {
    code,       // of `block`, without its last instruction
    choice,     // `body` if the condition of `block` holds, else `otherwise`
    guard,      // `body` if `next` is `block`
    loop,       // `body`, which ends the loop unless it repeats
    vote_loop,  // `body`, again and again while `next` is `block` in any thread
    edge,       // gives the phis of `target` their values from `block`
    go,         // sets `next` to `target`, which is null for the end
    repeat,
    leave,
    finish,
    barrier,
  };
  Kind kind;
  const llvm::BasicBlock* block = nullptr;
  const llvm::BasicBlock* target = nullptr;
  std::vector<Statement> body = {};
  std::vector<Statement> otherwise = {};
};

struct Structure {
  std::vector<Statement> statements;
  /// The targets that `next` must tell apart.
  std::set<const llvm::BasicBlock*> routed;
  /// The values that are used outside the statements that follow them, and so need variables.
  std::set<const llvm::Value*> outliving;
};

inline bool is_barrier(const llvm::Value& value) { return callee_of(value) == "sparsa_sync_block"; }

Structure find_structure(llvm::Function& entry, bool lockstep);

}  // namespace sparsa::translator
