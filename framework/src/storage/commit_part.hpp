#pragma once

#include <memory>
#include <optional>
#include <string>

#include "state/row_batch.hpp"

namespace millwright {

/// The operations of a RowBatch on TableUpdate::at_checkpoint tables, as the redo log stores them.
struct EncodedOperations {
  std::string bytes;
  SmallVector<const Table*, 8> tables;
};

/// Consecutive rows of a commit. The writer thread can prepare one part while a tick produces the next.
struct CommitPart {
  RowBatch rows;
  /// Set once it is prepared.
  std::optional<EncodedOperations> operations;
};

using CommitParts = SmallVector<std::shared_ptr<CommitPart>, 8>;

}  // namespace millwright
