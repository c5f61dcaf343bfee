// A shader's surroundings: its memory, its built-in inputs and its specialisation constants.
#pragma once

#include "../shader/interface.hpp"
#include "spirv.hpp"
#include "steps.hpp"

namespace sparsa::translator {

class Storage {
 public:
  Storage(Spirv& out, const Memory& memory, unsigned argument_bytes)
      : out_(out), memory_(memory), argument_bytes_(argument_bytes) {}

  Id constant(shader::Constant which) {
    Id& id = constants_[which];
    if (id != 0) return id;
    id = out_.make(spv::OpSpecConstant, out_.integer(), {256}, Spirv::declarations);
    out_.decorate(id, {spv::DecorationSpecId, static_cast<Id>(which)});
    return id;
  }

  /// lavapipe makes a load from an address that all lanes share even in a branch that none takes,
  /// where it may be null. So addresses get a zero that looks different in each lane. For other
  /// drivers a constant removes it.
  void start() {
    const Id word = out_.integer();
    Id zero = out_.make(
        spv::OpIMul, word,
        {input(spv::BuiltInWorkgroupId, 1), input(spv::BuiltInSubgroupLocalInvocationId)});
    zero = out_.make(spv::OpIMul, word, {zero, constant(shader::Constant::software)});
    zero_ = out_.make(spv::OpUConvert, out_.integer(64), {zero});
  }

  Id input(spv::BuiltIn which, Id component = 0) {
    const bool three = which == spv::BuiltInWorkgroupId;
    const Id type = three ? out_.type(spv::OpTypeVector, {out_.integer(), 3}) : out_.integer();
    Id& variable = inputs_[which];
    if (variable == 0) {
      variable = out_.variable(spv::StorageClassInput, type);
      out_.decorate(variable, {spv::DecorationBuiltIn, which});
    }
    const Id value = out_.make(spv::OpLoad, type, {variable});
    return three ? out_.make(spv::OpCompositeExtract, out_.integer(), {value, component}) : value;
  }

  /// A pointer to a value of that type and size, at an address or an offset in a space.
  Id pointer(Space space, Id address, Id type, unsigned bytes) {
    if (space == device) {
      address = out_.make(spv::OpIAdd, out_.integer(64), {address, zero_});
      return out_.make(spv::OpConvertUToPtr,
                       out_.pointer(spv::StorageClassPhysicalStorageBuffer, type), {address});
    }
    Id& array = arrays_[{space, type}];
    if (array == 0) array = declare(space, type, bytes);
    const Id index = out_.make(spv::OpShiftRightLogical, out_.integer(),
                               {address, out_.number(llvm::Log2_32(bytes))});
    const bool in_block = space == shared || space == arguments;
    return out_.make(spv::OpAccessChain, out_.pointer(class_of(space), type),
                     in_block ? Words{array, out_.number(0), index} : Words{array, index});
  }

 private:
  static spv::StorageClass class_of(Space space) {
    if (space == shared) return spv::StorageClassWorkgroup;
    if (space == arguments) return spv::StorageClassUniform;
    return space == stack ? spv::StorageClassFunction : spv::StorageClassPrivate;
  }

  /// Shared memory has an array for each type, and they all lie over one another.
  Id declare(Space space, Id type, unsigned bytes) {
    const auto array_of = [&](unsigned count) {
      return out_.type(spv::OpTypeArray, {type, out_.number(count)});
    };
    if (space == stack)
      return out_.variable(class_of(space), array_of(memory_.stack_bytes / bytes));
    if (space == table) {
      Words values;
      for (const std::uint32_t value : memory_.table) values.push_back(out_.number(value));
      const Id whole = array_of(values.size());
      return out_.variable(class_of(space), whole,
                           {out_.constant(spv::OpConstantComposite, whole, values)});
    }
    const Id length = space == arguments
                          ? out_.number((argument_bytes_ + 3) / 4)
                          : out_.constant(spv::OpSpecConstantOp, out_.integer(),
                                          {spv::OpUDiv, constant(shader::Constant::shared_bytes),
                                           out_.number(bytes)});
    const Id array = out_.new_type(spv::OpTypeArray, {type, length});
    const Id block = out_.new_type(spv::OpTypeStruct, {array});
    out_.decorate(array, {spv::DecorationArrayStride, bytes});
    out_.decorate(block, {spv::DecorationBlock});
    out_.add(Spirv::decorations, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
    const Id variable = out_.variable(class_of(space), block);
    if (space == shared) {
      out_.decorate(variable, {spv::DecorationAliased});
    } else {
      out_.decorate(variable, {spv::DecorationDescriptorSet, 0});
      out_.decorate(variable, {spv::DecorationBinding, 0});
    }
    return variable;
  }

  Spirv& out_;
  const Memory& memory_;
  unsigned argument_bytes_;
  Id zero_ = 0;
  std::map<shader::Constant, Id> constants_;
  std::map<spv::BuiltIn, Id> inputs_;
  std::map<std::pair<Space, Id>, Id> arrays_;
};

}  // namespace sparsa::translator
