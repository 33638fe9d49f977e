// What a report says, apart from how it looks. Every string is plain text: the printers escape it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace pa::sweep {

struct Heading {
  std::string text;
  int level = 2;
};

struct Paragraph {
  std::string text;
  bool strong = false;
};

struct Bullets {
  std::vector<std::string> items;
};

struct Code {
  std::string text;
  std::string language;
};

struct Table {
  struct Entry {
    std::string text;
    std::optional<size_t> cell;  ///< The cell of the plan that it shows.
    bool strong = false;
  };

  std::vector<std::string> header;
  std::vector<std::vector<Entry>> rows;
};

using Block = std::variant<Heading, Paragraph, Bullets, Code, Table>;
using Document = std::vector<Block>;

void append(Document& document, Document more);

/// With `colour`, verdicts in tables get a terminal's colours.
std::string as_text(const Document& document, bool colour = false);
std::string as_markdown(const Document& document);

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

}  // namespace pa::sweep
