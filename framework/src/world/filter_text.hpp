#pragma once

#include "core/field.hpp"
#include "state/rows.hpp"

// A filter is a resource, a `#tag` or a list of those. Its normalized text has full ids, separated by commas.

namespace millwright {

/// Normalizes a filter as a user types it. It also accepts a JSON list.
Result<std::string> normalize_filter(std::string_view text);
/// Reads a resource, a `#tag` or a list of those. Returns nullopt if `field` is absent or invalid.
std::optional<std::string> read_filter_text(const Field& field);
/// Reads the text of a filter, which may be empty, from the next cell of `row`.
std::string read_saved_filter(RowCursor& row);

}  // namespace millwright
