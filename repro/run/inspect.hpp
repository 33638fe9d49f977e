// What a binary says of itself. Nothing here needs a device, and nothing is run.
#pragma once

#include <string>

#include "repro/run/device_choice.hpp"

namespace pa {

/// The case's binaries, cut down to its `--arch` and `--symbol`. Throws as find_offer() does.
Offer offer_to_inspect(const Case& c);

/// Targets, symbols, arguments, resources, and the instructions that sim lacks.
Json inspection(const Offer& offer);
std::string inspection_text(const Json& report);

/// A description for the first kernel, with every argument listed and marked for the user to fill.
std::string draft_description(const Offer& offer);

}  // namespace pa
