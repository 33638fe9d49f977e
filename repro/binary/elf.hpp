// A reader for little-endian ELF64 files that trusts nothing in them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <elf.h>

#include "support/bytes.hpp"

namespace pa {

/// Views into `file`, which must outlive this. Damage throws ToolError.
class Elf {
 public:
  struct Section {
    std::string_view name;
    Elf64_Shdr header;
    ByteView bytes;
  };
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };

  static bool has_magic(ByteView file);
  explicit Elf(ByteView file);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Section& section(uint64_t index) const;

  /// The entries of one symbol table.
  std::vector<Symbol> symbols(const Section& table) const;
  /// The entries of all symbol tables. A name can occur in each.
  std::vector<Symbol> symbols() const;
  std::vector<ByteView> notes(std::string_view owner, uint32_t type) const;

 private:
  Elf64_Ehdr header_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Section> sections_;
};

}  // namespace pa
