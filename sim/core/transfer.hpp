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
      : address_(&access.address),
        block_(block.data()),
        origin_(origin),
        lanes_(access.lanes),
        size_(access.size) {
    if (block.size() < size_ || lanes_ == 0) return;
    const Address first = access.address[std::countr_zero(lanes_)];
    if (lanes_ != all_lanes) {  // Inactive lanes repeat an active one, so that loops need no mask.
      Reg active;
      spread(lanes_, active);
      for_each_lane([&](int lane) {
        const Address own = access.address[lane];
        filled_[lane] = active[lane] != 0 ? own : first;
      });
      address_ = &filled_;
    }
    // Blocks are far smaller than the address space, so the top bit of an offset, or of the room
    // after it, tells of an overflow. The other bits tell whether the lanes differ.
    constexpr Address top = Address{1} << (8 * sizeof(Address) - 1);
    const auto last = static_cast<Address>(block.size() - size_);
    Address summary = 0;
    for (const Address address : *address_) {
      const Address offset = address - origin;
      summary |= ((offset | (last - offset)) & top) | (address ^ first);
    }
    holds_ = (summary & top) == 0;
    uniform_ = summary == 0;
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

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
        std::byte* to = block_ + ((*address_)[lane] - origin_);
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
    // In locals, which the compiler knows that no store changes.
    const auto bytes_at = [block = block_, origin = origin_, &address = *address_](int lane) {
      return block + (address[lane] - origin);
    };
    if (uniform_) {
      std::array<u32, Count> words{};
      std::memcpy(words.data(), bytes_at(0), Size);
      for_each_lane([&](int lane) {
#pragma GCC unroll 4
        for (int i = 0; i < Count; ++i) out[i][lane] = words[i];
      });
    } else if constexpr (Count == 1) {
#pragma GCC unroll 8
      for (int lane = 0; lane < wave_size; ++lane) {
        std::conditional_t<Size == 1, u8, std::conditional_t<Size == 2, u16, u32>> value = 0;
        std::memcpy(&value, bytes_at(lane), Size);
        (*out)[lane] = value;
      }
    } else {
      // One wide move a lane and then a vector transpose beat moving word by word.
      alignas(64) std::array<u32, wave_size * Count> rows;
#pragma GCC unroll 8
      for (int lane = 0; lane < wave_size; ++lane) {
        std::memcpy(&rows[lane * Count], bytes_at(lane), Size);
      }
      for_each_lane([&](int lane) {
#pragma GCC unroll 4
        for (int i = 0; i < Count; ++i) out[i][lane] = rows[lane * Count + i];
      });
    }
  }

  Lanes<Address> filled_;
  const Lanes<Address>* address_;
  std::byte* block_;
  Address origin_;
  LaneMask lanes_;
  u32 size_;
  bool holds_ = false;
  bool uniform_ = false;
};

}  // namespace pa::sim
