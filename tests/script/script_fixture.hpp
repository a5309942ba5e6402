#pragma once

#include <gmock/gmock.h>

#include "script/scripts.hpp"

#include "support/simulation_fixture.hpp"

namespace millwright {

/// A test fixture that runs scripts.
class ScriptFixture : public SimulationFixture {
public:
  ScriptFixture() : SimulationFixture({attach_scripts, load_scripts}) {}
  /// Loads one script, `a:main`.
  explicit ScriptFixture(const std::string& text) : ScriptFixture() { define_script(text).reload(); }

  SimulationFixture& define_script(const std::string& text) {
    return define(SourceKind::script, "a:main", text);
  }
  std::string get_log_text() const { return join(log, "\n"); }
  std::string get_digest() { return query_field("digest", "digest"); }
};

/// Runs the function body `body` from a command, and returns its result or the command's error message.
inline std::string evaluate_lua(const std::string& body) {
  ScriptFixture scene("millwright.command('go', function() " + body + " end)");
  const auto result = scene.try_run("go");
  return result ? get_field(*result, "result") : result.error().message();
}

}  // namespace millwright
