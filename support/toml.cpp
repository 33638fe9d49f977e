// The compiled half of toml++, kept in one file because it is slow to compile.
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
