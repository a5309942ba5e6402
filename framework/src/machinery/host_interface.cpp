#include "machinery/host_interface.hpp"

#include <stdexcept>

namespace millwright {

HostInterface::HostInterface(Commands& commands) {
  log = commands.get_simulation().log;
  bind(commands);
}

HostInterface::~HostInterface() {
  get_simulation().log = [](LogLevel, std::string_view) {};
}

void HostInterface::bind(Commands& commands) {
  commands_ = &commands;
  get_simulation().log = [this](LogLevel level, std::string_view line) {
    if (log) log(level, line);
  };
}

void HostInterface::copy_host_commands(Commands& commands) const {
  for (const auto& [name, command] : host_commands_) commands.add(command);
}

Result<> HostInterface::add(Command command) {
  try {
    const Syntax syntax(command.syntax, commands_->get_placeholders());
    if (syntax.name.empty()) throw std::invalid_argument("it does not start with a lower-case name");
    if (!command.run) throw std::invalid_argument("it has no handler");
    commands_->add(command);
    host_commands_.insert_or_assign(syntax.name, std::move(command));
    return {};
  } catch (const std::invalid_argument& error) {
    Failure failure = fail<"invalid_argument.command", "Cannot add the command '{0}': {1}">(
        command.syntax, std::string_view(error.what()));
    get_simulation().log(LogLevel::error, failure.value().message());
    return failure;
  }
}

void HostInterface::remove(std::string_view name) {
  commands_->remove(name);
  host_commands_.erase(std::string(name));
}

}  // namespace millwright
