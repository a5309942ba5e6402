#pragma once

#include "multiblock/definition.hpp"

namespace millwright {

/// Returns one entry for a list of definitions.
Object summarize_multiblock_definition(const MultiblockDefinition& definition);
/// Returns the settings, the bill of materials, and the first shape as `layers` and `keys`.
Object describe_multiblock_definition(const MultiblockDefinition& definition,
                                      std::shared_ptr<const BlockTypes> block_types);
/// `max` is null if the constraint has no upper bound.
Object describe_count_constraint(const CountConstraint& count);

/// Returns the `layers` of variant `pattern_index` enlarged by `growth`, with a `legend` of its symbols.
/// Precondition: the variant exists, and `growth` is at most the definition's `max_side_length`.
Object describe_multiblock_shape(const MultiblockDefinition& definition, uint32_t pattern_index, int growth);

}  // namespace millwright
