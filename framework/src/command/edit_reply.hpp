#pragma once

#include "simulation/editor.hpp"
#include "store/contents.hpp"

namespace millwright {

/// Returns the reply to a command that changes blocks.
inline Object describe_edit(const EditResult& result) {
  Object data;
  data.add("changed", result.changed_count);
  if (!result.dropped.empty()) data.add("dropped", to_object(result.dropped));
  return data;
}

}  // namespace millwright
