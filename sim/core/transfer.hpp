// Moves data between registers and bytes, for access.cpp, which has checked the bounds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "sim/core/access.hpp"

namespace pa::sim {

/// One lane's data, in memory order.
struct LaneData {
  std::array<u32, 4> words{};

  static LaneData from(const Reg* regs, int lane, u32 size) {
    LaneData data;
    for (u32 i = 0; i * 4 < size; ++i) data.words[i] = regs[i][lane];
    return data;
  }
  void to(Reg* regs, int lane, u32 size) const {
    for (u32 i = 0; i * 4 < size; ++i) regs[i][lane] = words[i];
  }
  std::byte* bytes() { return reinterpret_cast<std::byte*>(words.data()); }
  u64 value() const { return join_words(words[0], words[1]); }
};

/// The lanes of an access that lies wholly inside one block of bytes.
template <class Address>
class Window {
 public:
  /// `origin` is the address of `block`'s first byte.
  Window(const Access<Address>& access, std::span<std::byte> block, Address origin)
      : block_(block.data()), lanes_(access.lanes), size_(access.size) {
    if (block.size() < size_ || lanes_ == 0) return;
    // Inactive lanes repeat an active one, so that the loops need no mask.
    const Address first = access.address[std::countr_zero(lanes_)] - origin;
    if (lanes_ == all_lanes) {
      for_each_lane([&](int lane) { offset_[lane] = access.address[lane] - origin; });
    } else {
      Reg active;
      spread(lanes_, active);
      for_each_lane([&](int lane) {
        const Address offset = access.address[lane] - origin;
        offset_[lane] = active[lane] != 0 ? offset : first;
      });
    }
    // Blocks are far smaller than the address space, so the top bit tells of either overflow.
    const auto last = static_cast<Address>(block.size() - size_);
    Address outside = 0;
    Address spread_out = 0;
    for (const Address offset : offset_) {
      outside |= offset | (last - offset);
      spread_out |= offset ^ first;
    }
    holds_ = outside >> (8 * sizeof(Address) - 1) == 0;
    uniform_ = spread_out == 0;
  }

  /// Whether every active lane is inside. Nothing else may be called if not.
  bool holds() const { return holds_; }

  void load(Reg* out) const {
    with_size([&]<u32 Size>() {
      constexpr int count = (Size + 3) / 4;
      std::array<Reg, count> loaded;
      gather<Size, count>(lanes_ == all_lanes ? out : loaded.data());
      if (lanes_ == all_lanes) return;
      for (int i = 0; i < count; ++i) copy_lanes(lanes_, loaded[i], out[i]);
    });
  }

  void store(const Reg* data) const {
    with_size([&]<u32 Size>() {
      for_lanes_in(lanes_, [&](int lane) {
        std::byte* to = block_ + offset_[lane];
        for (u32 i = 0; i * 4 < Size; ++i)
          std::memcpy(to + i * 4, &data[i][lane], std::min(Size, 4U));
      });
    });
  }

 private:
  template <class Body>
  void with_size(Body body) const {
    switch (size_) {
      case 1:
        return body.template operator()<1>();
      case 2:
        return body.template operator()<2>();
      case 4:
        return body.template operator()<4>();
      case 8:
        return body.template operator()<8>();
      case 12:
        return body.template operator()<12>();
      default:
        return body.template operator()<16>();
    }
  }

  template <u32 Size, int Count>
  void gather(Reg* out) const {
    const std::byte* block = block_;
    if (uniform_) {
      std::array<u32, Count> words{};
      std::memcpy(words.data(), block + offset_[0], Size);
      for (int i = 0; i < Count; ++i) {
        const u32 word = words[i];
        for_each_lane([&](int lane) { out[i][lane] = word; });
      }
    } else if constexpr (Count == 1) {
#pragma GCC unroll 8
      for (int lane = 0; lane < wave_size; ++lane) {
        std::conditional_t<Size == 1, u8, std::conditional_t<Size == 2, u16, u32>> value = 0;
        std::memcpy(&value, block + offset_[lane], Size);
        (*out)[lane] = value;
      }
    } else {
      // One wide move a lane and then a vector transpose beat moving word by word.
      alignas(64) std::array<u32, wave_size * Count> rows;
#pragma GCC unroll 8
      for (int lane = 0; lane < wave_size; ++lane) {
        std::memcpy(&rows[lane * Count], block + offset_[lane], Size);
      }
      for_each_lane([&](int lane) {
#pragma GCC unroll 4
        for (int i = 0; i < Count; ++i) out[i][lane] = rows[lane * Count + i];
      });
    }
  }

  Lanes<Address> offset_;
  std::byte* block_;
  LaneMask lanes_;
  u32 size_;
  bool holds_ = false;
  bool uniform_ = false;
};

}  // namespace pa::sim
