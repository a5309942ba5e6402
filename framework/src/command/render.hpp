#pragma once

#include <string>

#include "command/command.hpp"

namespace millwright {

class Localizer;

/// Returns the `error` member of a JSON reply.
Object describe_error(const Error& error, const Localizer& localizer);

struct Definitions;

/// Appends a finished `reply` to `out` in the caller's format: one line of JSON, or lines of text followed by
/// an empty line. Control characters in user input are escaped.
void render_reply(const Reply& reply, const Caller& caller, const Definitions& definitions, std::string& out);

}  // namespace millwright
