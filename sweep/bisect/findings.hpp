// What a bisection found, in words and as JSON.
#pragma once

#include "sweep/bisect/bisection.hpp"
#include "sweep/report/document.hpp"

namespace pa::sweep {

Document document_of(const Bisection& found);
Json json_of(const Bisection& found);

}  // namespace pa::sweep
