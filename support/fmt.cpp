// The compiled half of {fmt}. Debian ships it only as a shared library, and the programs must need
// only glibc. Compiling it once lets every other file include the light <fmt/core.h>.
#include <fmt/format-inl.h>

template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl(locale_ref) -> char;
template auto fmt::detail::locale_ref::get<std::locale>() const -> std::locale;
template fmt::detail::locale_ref::locale_ref(const std::locale&);
