#include "multiblock/imported_shape.hpp"
#include "multiblock/structure_file.hpp"

namespace millwright {

std::optional<ImportedShape> read_structure(const Field& field, IngredientReader& ingredients,
                                            const StructureResolver& find_structure) {
  const auto id = field.read_id();
  const Document* document = id ? field.unwrap_or_report(find_structure(*id)).value_or(nullptr) : nullptr;
  if (document == nullptr) return std::nullopt;
  const auto report_error = [&](const Error& cause) {
    field.report_error("cannot use " + document->file + ". " + cause.message(), cause.suggestion);
  };
  auto file = StructureFile::check_extension(document->file).and_then([&] {
    return StructureFile::read(document->text);
  });
  if (!file) {
    report_error(file.error());
    return std::nullopt;
  }
  ImportedShape imported_shape{std::move(file->grid)};
  for (const Block& block : file->blocks) {
    auto ingredient = ingredients.import_block(block);
    if (ingredient) {
      imported_shape.ingredients.push_back(std::move(*ingredient));
    } else {
      report_error(ingredient.error());
    }
  }
  return imported_shape.ingredients.size() == file->blocks.size() ? std::optional(std::move(imported_shape))
                                                                  : std::nullopt;
}

}  // namespace millwright
