#pragma once

#include <mutex>

#include "script/program.hpp"

namespace millwright::script {

/// The result of load_scripts, attached to the sources.
class LoadedScripts : public Sources::Attachment {
public:
  LoadedScripts(Sources& sources, Diagnostics& diagnostics)
      : original_sources_(sources),
        program_(std::make_unique<Program>(sources, diagnostics)),
        used_storage_(program_->has_used_storage()) {}

  /// Returns null if there are no scripts.
  static std::shared_ptr<LoadedScripts> from_sources(const Sources& sources) {
    return std::dynamic_pointer_cast<LoadedScripts>(sources.attachment);
  }

  bool has_used_storage() const { return used_storage_; }
  /// Valid until take_program is called.
  const std::vector<Handler>& get_handlers() const { return program_->get_handlers(); }

  /// Returns a program for one simulation to own, which was loaded with an empty storage. The first caller
  /// receives the program that produced the definitions, and so avoids running the scripts again.
  std::unique_ptr<Program> take_program();
  /// Runs the scripts again, only to register their handlers. The definitions that they declare are
  /// discarded.
  std::unique_ptr<Program> rerun_scripts(Diagnostics& diagnostics, StoredTables* storage,
                                         ScriptPhase phase) const;

private:
  /// The sources before any script ran.
  const Sources original_sources_;
  std::mutex mutex_;
  std::unique_ptr<Program> program_;
  const bool used_storage_;
};

}  // namespace millwright::script
