// How each type of member is read from text and printed: the building blocks of the field table.
#pragma once

#include "repro/case/fields.hpp"
#include "repro/case/spelling.hpp"

namespace pa::access {

Field::Access integer(int64_t Case::* member, int64_t least, int64_t most);
Field::Access real(double Case::* member, const char* value_name = "X");
Field::Access real(std::optional<double> Case::* member, const char* value_name);
Field::Access yes_no(bool Case::* member);
Field::Access text(std::string Case::* member, const char* value_name, Field::Kind kind);
Field::Access mla();
Field::Access query_type();
Field::Access seq_lens();
Field::Access non_causal_seqs();
Field::Access page_ids();
Field::Access replay();
Field::Access arch();
Field::Access device();
Field::Access guard();
Field::Access int64();
Field::Access constants();
Field::Access poison();
Field::Access sim_checks();

template <class Enum, class Owner>
Field::Access choice(Enum Owner::* member) {
  return {Field::Kind::word, "NAME",
          [=](Case& c, std::string_view text) { c.*member = parse_enum<Enum>(text); },
          [=](const Case& c) { return name_of(c.*member); }, names_of(spellings<Enum>())};
}

template <class Enum>
Field::Access choice_or_auto(std::optional<Enum> Case::* member) {
  return {Field::Kind::word, "NAME",
          [=](Case& c, std::string_view text) { c.*member = parse_enum_or_auto<Enum>(text); },
          [=](const Case& c) { return name_or(c.*member, "auto"); },
          names_of(with_auto(spellings<Enum>()))};
}

}  // namespace pa::access
