#pragma once

#include <vector>

#include "command/command.hpp"

namespace millwright {

/// Like Call::paginate, in two stages: `copy(item)` runs now, and `describe(copy)` in the result.
template <class Range, class Copier, class Describer>
SnapshotRead snapshot_page(const Call& call, std::string_view name, const Range& range, Copier&& copy,
                           Describer describe) {
  std::vector<std::decay_t<decltype(copy(*std::begin(range)))>> copies;
  call.for_each_in_page(range, [&](const auto& item) { copies.push_back(copy(item)); });
  return [name, total = std::size(range), copies = std::move(copies), describe]() -> Result<Value> {
    return Object().with("total", total).with(name, to_array(copies, describe));
  };
}

/// The `run` of a command whose snapshot costs less than describing it.
template <SnapshotRead (*take_snapshot)(Call&)>
Result<Value> run_snapshot_now(Call& call) {
  return take_snapshot(call)();
}

}  // namespace millwright
