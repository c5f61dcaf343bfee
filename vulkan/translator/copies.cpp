#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "steps.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;

/// All loads come first, so this serves memmove too.
void expand_in_line(MemIntrinsic& copy, std::uint64_t bytes) {
  IRBuilder<> b(&copy);
  auto* transfer = dyn_cast<MemTransferInst>(&copy);
  const Align to = copy.getDestAlign().valueOrOne();
  const Align from = transfer != nullptr ? transfer->getSourceAlign().valueOrOne() : to;
  std::vector<std::pair<std::uint64_t, Value*>> pieces;
  for (std::uint64_t at = 0, size = 0; at < bytes; at += size) {
    size = std::min({to.value(), from.value(), bit_floor(bytes - at), std::uint64_t{8}});
    Type* type = b.getIntNTy(8 * size);
    pieces.emplace_back(
        at,
        transfer != nullptr
            ? b.CreateAlignedLoad(type, b.CreatePtrAdd(transfer->getRawSource(), b.getInt64(at)),
                                  commonAlignment(from, at))
            : b.CreateMul(b.CreateZExt(cast<MemSetInst>(copy).getValue(), type),
                          b.getInt(APInt::getSplat(8 * size, APInt(8, 1)))));
  }
  for (const auto& [at, value] : pieces) {
    b.CreateAlignedStore(value, b.CreatePtrAdd(copy.getRawDest(), b.getInt64(at)),
                         commonAlignment(to, at));
  }
}

}  // namespace

void expand_copies(Function& entry) {
  constexpr std::uint64_t most_in_line = 4096;
  const TargetTransformInfo target(entry.getDataLayout());
  for (MemIntrinsic* copy : all_of_kind<MemIntrinsic>(entry)) {
    const auto* length = dyn_cast<ConstantInt>(copy->getLength());
    if (length != nullptr && length->getZExtValue() <= most_in_line) {
      expand_in_line(*copy, length->getZExtValue());
    } else if (auto* fill = dyn_cast<MemSetInst>(copy)) {
      expandMemSetAsLoop(fill);
    } else if (auto* move = dyn_cast<MemMoveInst>(copy)) {
      expandMemMoveAsLoop(move, target);
    } else {
      expandMemCpyAsLoop(cast<MemCpyInst>(copy), target);
    }
    copy->eraseFromParent();
  }
}

}  // namespace sparsa::translator
