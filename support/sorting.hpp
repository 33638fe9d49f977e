#pragma once

#include <algorithm>
#include <vector>

namespace pa {

/// Leaves each item once, in rising order.
template <class Item>
void sort_unique(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace pa
