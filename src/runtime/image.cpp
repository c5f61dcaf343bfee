#include "runtime/image.hpp"

#include <elf.h>

#include <cstdint>
#include <cstring>

#include "core/message.hpp"

namespace sparsa::detail {
namespace {

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t content_bytes;
};

struct Binary {
  std::string_view bytes;
  const char* kind;

  void require(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset) {
      fail("the ", kind, " is truncated: it has ", bytes.size(), " bytes, but a part of ", size,
           " bytes starts at byte ", offset);
    }
  }

  template <class T>
  T read(std::uint64_t offset) const {
    require(offset, sizeof(T));
    T value{};
    std::memcpy(&value, bytes.data() + offset, sizeof(T));
    return value;
  }
};

void check_cubin(const Binary& cubin) {
  const auto header = cubin.read<Elf64_Ehdr>(0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_CUDA) {
    fail("the module is an ELF file, but not a cubin: compile it with nvcc -cubin or -ptx");
  }
  cubin.require(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize);
  cubin.require(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
  for (std::uint64_t i = 0; i < header.e_shnum; ++i) {
    const auto section = cubin.read<Elf64_Shdr>(header.e_shoff + i * header.e_shentsize);
    // Some of NVIDIA's own kinds of section have a size but no bytes in the file.
    if (section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC) {
      cubin.require(section.sh_offset, section.sh_size);
    }
  }
}

}  // namespace

void check_image(std::string_view image) {
  if (image.starts_with(ELFMAG)) return check_cubin({image, "cubin"});
  if (image.starts_with(fatbin_magic)) {
    const Binary fatbin{image, "fatbin"};
    const auto header = fatbin.read<FatbinHeader>(0);
    return fatbin.require(header.header_bytes, header.content_bytes);
  }
  const std::string_view text = image.substr(0, image.find_last_not_of('\0') + 1);
  if (text.empty()) fail("the module is empty");
  const auto first = static_cast<unsigned char>(text.front());
  // The driver takes some other first bytes for the marks of binary formats.
  const bool opens_as_text = first < 0x7f && (first >= ' ' || (first >= '\t' && first <= '\r'));
  if (!opens_as_text || text.find('\0') != std::string_view::npos) {
    fail("the module is neither PTX, a cubin nor a fatbin");
  }
}

}  // namespace sparsa::detail
