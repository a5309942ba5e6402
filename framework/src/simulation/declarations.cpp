#include <cmath>

#include <fmt/core.h>

#include "core/json.hpp"
#include "millwright/definitions.hpp"
#include "simulation/sources.hpp"

namespace millwright {

Value make_number_value(double number) {
  if (number == std::trunc(number) && std::abs(number) < 0x1p63) return static_cast<int64_t>(number);
  return Number{fmt::format("{}", number)};
}

Declarations& Declarations::add(Declaration declaration) {
  declarations_.push_back(std::move(declaration));
  return *this;
}

void Declarations::operator()(Sources& sources, Diagnostics& diagnostics) const {
  for (const auto& [kind, name, root] : declarations_) {
    const std::string file = fmt::format("<C++ {} {}>", get_enum_name(kind), name);
    auto document = read_json(file, to_pretty_json(root), diagnostics);
    if (const auto id = Id::parse(name); !id) {
      diagnostics.report_file_error(file, id.error().message());
    } else if (document) {
      sources.add(kind, *id, std::move(*document));
    } else {
      sources.add_unreadable(kind, *id);
    }
  }
}

}  // namespace millwright
