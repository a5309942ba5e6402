#include "multiblock/layers.hpp"

#include <fmt/core.h>

namespace millwright {
namespace {

struct Layer {
  std::vector<Field> rows;
  size_t width = 0;
};

Layer read_layer(const Field& field) {
  Layer layer;
  for (const Field& row : field.read_items()) {
    const auto text = row.read_string();
    if (!text) continue;
    layer.rows.push_back(row);
    layer.width = std::max(layer.width, count_characters(*text));
  }
  for (const Field& row : layer.rows) {
    const size_t width = count_characters(*row.read_string());
    if (width == layer.width) continue;
    row.report_warning(fmt::format(
        "this row has {} symbols but the longest row of its layer has {}; it is padded with spaces", width,
        layer.width));
  }
  return layer;
}

/// A flat list of rows is one layer.
std::vector<Layer> split_layers(const Field& field) {
  const std::vector<Field> items = field.read_items();
  if (!items.empty() && items[0].is<std::string>()) return {read_layer(field)};
  std::vector<Layer> layers;
  layers.reserve(items.size());
  for (const Field& item : items) layers.push_back(read_layer(item));
  return layers;
}

/// Returns the axis of an entry of `repeat`, and the coordinate of its slice in a grid of `size`.
std::optional<std::pair<Coordinate, int>> read_repeated_slice(const Field& item, Pos size) {
  const auto axis_index = item["axis"].read_choice_index(make_names("x", "y", "z"));
  if (item["axis"] && !axis_index) return std::nullopt;
  const Coordinate axis = all_coordinates.at(axis_index.value_or(1));
  if (item["layer"] && (item["index"] || axis != &Pos::y)) {
    item[item["index"] ? "index" : "axis"].report_error(
        "'layer' is an 'index' along y; give either 'layer', or 'axis' and 'index'");
    return std::nullopt;
  }
  const bool has_index = !item["layer"] && (item["index"] || item["axis"]);
  const auto index = item.get_required(has_index ? "index" : "layer").read_integer(0, size.*axis - 1);
  if (!index) return std::nullopt;
  return std::pair(axis, axis == &Pos::y ? size.y - 1 - int(*index) : int(*index));
}

}  // namespace

std::optional<Grid> read_layers(const Field& field, KeyTable& key_table, const KeyTable::Symbols& symbols) {
  const size_t initial_error_count = field.get_error_count();
  const std::vector<Layer> layers = split_layers(field);
  size_t width = 0;
  size_t depth = 0;
  for (const Layer& layer : layers) {
    width = std::max(width, layer.width);
    depth = std::max(depth, layer.rows.size());
  }
  if (std::max({width, depth, layers.size()}) > max_side) {
    field.report_error(fmt::format("the shape is {} by {} by {} blocks; the maximum side length is {}", width,
                                   layers.size(), depth, max_side));
    return std::nullopt;
  }
  if (width == 0) {
    if (field && field.get_error_count() == initial_error_count)
      field.report_expected("a list of layers, each a list of rows of symbols");
    return std::nullopt;
  }

  Grid grid(Pos{int(width), int(layers.size()), int(depth)});
  for (int y = grid.box.max.y; const Layer& layer : layers) {
    Pos start{int(width / 2 - layer.width / 2), y--, int(depth / 2 - layer.rows.size() / 2)};
    for (const Field& row : layer.rows) {
      const std::string_view text = *row.read_string();
      const auto characters = split_characters(text);
      for (size_t x = 0; x < layer.width; ++x) {
        const std::string_view symbol = x < characters.size() ? characters[x] : " ";
        grid[start + Pos{int(x), 0, 0}] =
            symbol == " " ? key_table.get_space_key()
                          : key_table.resolve_symbol(symbol, symbols,
                                                     row.get_location_in_string(symbol.data() - text.data()));
      }
      ++start.z;
    }
  }
  return grid;
}

Repeats read_repeats(const Field& field, Pos size) {
  Repeats repeats;
  for (const Field& item : field.read_items()) {
    if (!item.expect_fields(make_names("layer", "axis", "index", "min", "max"))) continue;
    const auto slice = read_repeated_slice(item, size);
    const auto min = int(item["min"].read_integer(0, max_side).value_or(1));
    const auto max = int(item["max"].read_integer(std::max(min, 1), max_side).value_or(std::max(min, 1)));
    if (!slice) continue;
    const auto [axis, offset] = *slice;
    if (!repeats.slices.empty() && axis != repeats.axis) {
      item.report_error("all entries of 'repeat' must have the same axis");
      continue;
    }
    if (std::ranges::count(repeats.slices, offset, &Repeats::Slice::offset) > 0)
      item[item["layer"] ? "layer" : "index"].report_error(
          fmt::format("this {} is listed twice", item["layer"] ? "layer" : "index"));
    repeats.axis = axis;
    repeats.slices.push_back({offset, min, max});
  }
  if (const int length = repeats.compute_max_size(size).*repeats.axis; length > max_side) {
    const bool is_vertical = repeats.axis == &Pos::y;
    field.report_error(fmt::format("with every repeat at its 'max' the {} is {} {}; the limit is {}",
                                   is_vertical ? "height" : "length", length,
                                   is_vertical ? "layers" : "blocks", max_side));
  }
  return repeats;
}

}  // namespace millwright
