// sparsa_translator strict|lenient LIBCLC.bc STEM
//
// Turns each shader::Entry in STEM.bc, which clang made, into an initialiser of a detail::Shader in
// STEM.inc, and into .spv files in the folder STEM. Where it is lenient, a kernel that no shader
// can hold is left out with a warning, as all are if clang failed.
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/xxhash.h>

#include <filesystem>
#include <fstream>

#include "../shader/interface.hpp"
#include "steps.hpp"

namespace sparsa::translator {
namespace {

using namespace llvm;

void save(const std::filesystem::path& path, StringRef bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << std::string_view(bytes)).flush())
    throw std::runtime_error("cannot write " + path.string());
}

/// A detail::ShaderCode.
std::string packed(const std::vector<std::uint32_t>& words, const std::string& file) {
  const StringRef bytes(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  save(file, bytes);
  SmallVector<std::uint8_t> deflated;
  compression::zlib::compress(arrayRefFromStringRef(bytes), deflated);
  std::string text;
  raw_string_ostream stream(text);
  for (const char byte : deflated) {
    // A question mark could start a trigraph.
    if (byte == '?') stream << '\\';
    stream.write_escaped({&byte, 1});
  }
  return formatv("{{\"{0}\", {1}, {2}}", text, deflated.size(), words.size());
}

std::string translate(const std::string& name, Function& entry, const Constant& shape,
                      const std::string& folder) {
  std::vector<std::uint64_t> numbers;
  while (const Constant* each = shape.getAggregateElement(numbers.size()))
    numbers.push_back(cast<ConstantInt>(each)->getZExtValue());
  const unsigned kernel_bytes = numbers.at(1);

  optimise(entry);
  unsigned shared_bytes = 0;
  std::string code;
  for (Function* variant : {&entry, lockstep_twin(entry)}) {
    if (variant == nullptr) {
      code += ", {}";
      continue;
    }
    const bool lockstep = variant != &entry;
    lower_arithmetic(*variant);
    keep_subnormals(*variant);
    const Memory memory = lower_memory(*variant);
    widen_odd_integers(*variant);
    if (verifyFunction(*variant, &errs())) throw Refusal("the translator has a fault");
    shared_bytes = memory.shared_bytes;
    const std::string file =
        formatv("{0}/{1:x-16}{2}.spv", folder, xxh3_64bits(name), lockstep ? "-lockstep" : "");
    code +=
        ", " + packed(emit(*variant, memory, shader::kernel_offset + kernel_bytes, lockstep), file);
    variant->deleteBody();
  }
  return formatv("{{\"{0}\", {1}ULL, {{{2}}, {3}{4}},\n", name, xxh3_64bits(code),
                 make_range(numbers.begin(), numbers.end()), shared_bytes, code);
}

void give_up(bool lenient, const std::string& reason) {
  if (!lenient) throw std::runtime_error(reason);
  errs() << "sparsa_translator: warning: " << reason << "\n";
}

std::string translate_all(bool lenient, const std::string& libclc, const std::string& stem) {
  LLVMContext context;
  SMDiagnostic problem;
  const std::unique_ptr<Module> module = parseIRFile(stem + ".bc", problem, context);
  if (!module) {
    give_up(lenient, "no kernel will run on Vulkan, since clang did not make " + stem + ".bc");
    return "";
  }
  // The host's layout of data, without its narrow registers.
  module->setTargetTriple(Triple());
  module->setDataLayout("e-i64:64-i128:128-n32:64");
  link_mathematics(*module, libclc);

  std::string output;
  for (GlobalVariable& variable : module->globals()) {
    if (variable.getSection() != "sparsa_shaders") continue;
    const Constant* entry = variable.getInitializer();
    // A type_info is named _ZTI and then as its type.
    const std::string name = entry->getAggregateElement(0U)->getName().drop_front(4).str();
    try {
      output += translate(name, *cast<Function>(entry->getAggregateElement(1)),
                          *entry->getAggregateElement(2), stem);
    } catch (const Refusal& refusal) {
      const std::string type = demangle("_ZTI" + name).substr(sizeof "typeinfo for");
      give_up(lenient, "the kernel " + type + " cannot run on Vulkan: " + refusal.what());
    }
  }
  return output;
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3)
    throw std::runtime_error("usage: sparsa_translator strict|lenient LIBCLC.bc STEM");
  const std::string& stem = arguments[2];
  std::filesystem::create_directories(stem);
  for (const auto& old : std::filesystem::directory_iterator(stem)) {
    if (old.path().extension() == ".spv") std::filesystem::remove(old);
  }
  save(stem + ".inc", translate_all(arguments[0] == "lenient", arguments[1], stem));
}

}  // namespace
}  // namespace sparsa::translator

int main(int count, char** arguments) try {
  sparsa::translator::run({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  llvm::errs() << "sparsa_translator: error: " << error.what() << "\n";
  return 1;
}
