#include "repro/binary/elf.hpp"

namespace pa {
namespace {

template <class Entry>
std::vector<Entry> read_table(ByteView file, uint64_t offset, uint64_t count) {
  const ByteView table = slice(file, offset, count * sizeof(Entry));
  std::vector<Entry> entries;
  entries.reserve(count);
  for (uint64_t i = 0; i < count; ++i) entries.push_back(read_at<Entry>(table, i * sizeof(Entry)));
  return entries;
}

std::string_view string_at(ByteView table, uint64_t offset) {
  if (offset > table.size()) throw ToolError("damaged: a name lies outside its string table");
  const std::string_view rest = text_of(table).substr(offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

bool Elf::has_magic(ByteView file) { return text_of(file).starts_with(ELFMAG); }

Elf::Elf(ByteView file) : header_(read_at<Elf64_Ehdr>(file, 0)) {
  if (!has_magic(file) || header_.e_ident[EI_CLASS] != ELFCLASS64 ||
      header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw ToolError("not a little-endian 64-bit ELF file");
  }
  segments_ = read_table<Elf64_Phdr>(file, header_.e_phoff, header_.e_phnum);
  for (const Elf64_Phdr& segment : segments_) slice(file, segment.p_offset, segment.p_filesz);
  for (const auto& entry : read_table<Elf64_Shdr>(file, header_.e_shoff, header_.e_shnum)) {
    // Processor-specific sections, such as a cubin's shared memory, may have a size and no bytes.
    const bool stored =
        entry.sh_type != SHT_NOBITS && (entry.sh_type < SHT_LOPROC || entry.sh_size <= file.size());
    sections_.push_back(
        {{}, entry, stored ? slice(file, entry.sh_offset, entry.sh_size) : ByteView{}});
  }
  for (Section& each : sections_) {
    each.name = string_at(section(header_.e_shstrndx).bytes, each.header.sh_name);
  }
}

const Elf::Section& Elf::section(uint64_t index) const {
  if (index >= sections_.size()) throw ToolError("damaged: there is no section {}", index);
  return sections_[index];
}

std::vector<Elf::Symbol> Elf::symbols(const Section& table) const {
  const ByteView names = section(table.header.sh_link).bytes;
  std::vector<Symbol> result;
  for (const auto& entry :
       read_table<Elf64_Sym>(table.bytes, 0, table.bytes.size() / sizeof(Elf64_Sym))) {
    result.push_back({string_at(names, entry.st_name), entry});
  }
  return result;
}

std::vector<Elf::Symbol> Elf::symbols() const {
  std::vector<Symbol> result;
  for (const Section& table : sections_) {
    if (table.header.sh_type != SHT_SYMTAB && table.header.sh_type != SHT_DYNSYM) continue;
    const auto more = symbols(table);
    result.insert(result.end(), more.begin(), more.end());
  }
  return result;
}

std::vector<ByteView> Elf::notes(std::string_view owner, uint32_t type) const {
  std::vector<ByteView> result;
  for (const Section& each : sections_) {
    if (each.header.sh_type != SHT_NOTE) continue;
    for (uint64_t at = 0; at < each.bytes.size();) {
      const auto entry = read_at<Elf64_Nhdr>(each.bytes, at);
      const uint64_t name_at = at + sizeof entry;
      const uint64_t body_at = name_at + round_up<uint64_t>(entry.n_namesz, 4);
      const ByteView name = slice(each.bytes, name_at, entry.n_namesz);
      const ByteView body = slice(each.bytes, body_at, entry.n_descsz);
      if (entry.n_type == type && string_at(name, 0) == owner) result.push_back(body);
      at = body_at + round_up<uint64_t>(entry.n_descsz, 4);
    }
  }
  return result;
}

}  // namespace pa
