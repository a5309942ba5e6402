#include "store/pipe_type.hpp"

#include "core/text.hpp"
#include "store/resource_catalog.hpp"

namespace millwright {

std::optional<PipeType> read_pipe_type(const Field& section) {
  if (!section.expect_fields(make_names("kind", "color", "extract"))) return std::nullopt;
  PipeType type{read_kind(section["kind"]), to_lowercase(trim(section["color"].read_string().value_or("")))};
  if (type.kind.empty()) type.kind = item_kind;
  if (const Field extract = section["extract"]; extract.expect_fields(make_names("amount", "ticks"))) {
    type.extract = {extract["amount"].read_integer(1, max_amount).value_or(1),
                    extract["ticks"].read_integer(1, TransferRate::max_ticks).value_or(1)};
  }
  return type;
}

}  // namespace millwright
