// The compiled half of toml++, kept in one file because it is slow to compile.
//
// Version 3.3 asserts some things that a typing mistake makes false, and then goes on to report the
// mistake. With NDEBUG it would assume them instead, which is undefined behaviour.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
