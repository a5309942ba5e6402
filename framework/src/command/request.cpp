#include "command/request.hpp"

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "simulation/editor.hpp"

namespace millwright {
namespace {

constexpr auto request_keys = make_names("id", "commands", "by", "dry_run", "client", "sequence", "memo");

Failure make_field_type_failure(std::string_view key, std::string_view expected_type) {
  return fail<"invalid_request.type", "The field '{0}' of a request must be {1}">(key, expected_type);
}

Result<> read_name_field(std::string_view key, const Value& value, std::string& name) {
  const auto* text = value.get<std::string>();
  if (text == nullptr) return make_field_type_failure(key, "a string");
  name = *text;
  return check_name_length(key, name);
}

Result<Words> read_request_command(const Value& item) {
  if (const auto* words = item.get<Array>()) return Words::from_array(*words);
  const auto* line = item.get<std::string>();
  if (line != nullptr && line->find('\n') == std::string::npos) return Words::parse(*line);
  return fail<"invalid_request.command", "A command must be one line of text or an array of arguments">();
}

}  // namespace

Result<> CommandRequest::parse(std::string_view line) {
  const auto text = validate_line(line);
  if (!text) return fail(text);
  ParsedJson parsed = parse_json(*text);
  if (parsed.value) document_ = std::move(*parsed.value);
  if (const Value* value = document_.find("id")) id = *value;
  if (!parsed.errors.empty()) {
    return fail<"invalid_json.request", "The request is not valid JSON at byte {0}: {1}">(
        parsed.errors[0].offset, parsed.errors[0].message);
  }
  const Value* command_list = document_.find("commands");
  if (const Object* fields = document_.get<Object>()) {
    for (const Member& field : fields->members) {
      if (auto status = read_field(field.key, field.value); !status) return status;
    }
  }
  if (command_list == nullptr || command_list->get<Array>() == nullptr)
    return make_field_type_failure("commands", "an array");
  if (client.empty() != (sequence == 0))
    return fail<"invalid_request.pair", "A request needs both client and sequence, or neither">();
  return read_commands(*command_list->get<Array>());
}

Result<> CommandRequest::read_field(std::string_view key, const Value& value) {
  if (!contains(request_keys, key)) {
    return add_suggestion(check_spelling(key, request_keys).get_suggestion(),
                          fail<"invalid_request.field", "A request has no field '{0}'; there are {1}">(
                              key, join(request_keys)));
  }
  if (value.is_null()) return {};
  if (key == "by") return read_name_field(key, value, actor);
  if (key == "client") {
    const Result<> status = read_name_field(key, value, client);
    return status && client.empty() ? make_field_type_failure(key, "a string that is not empty") : status;
  }
  if (key == "dry_run") {
    if (value.get<bool>() == nullptr) return make_field_type_failure(key, "true or false");
    is_dry_run = *value.get<bool>();
  } else if (key == "sequence") {
    sequence = value.get<int64_t>() != nullptr ? *value.get<int64_t>() : 0;
    if (sequence < 1) return make_field_type_failure(key, "a whole number, 1 or more");
  } else if (key == "memo") {
    memo = value;
  }
  return {};
}

Result<> CommandRequest::read_commands(const Array& items) {
  commands.reserve(items.size());
  for (const Value& item : items) {
    auto words = read_request_command(item);
    if (!words) return attach_command_index(words.error(), commands.size());
    commands.push_back(std::move(*words));
  }
  return {};
}

Hash CommandRequest::hash_commands() const {
  Hash hash;
  for (const Words& words : commands) {
    Hash command_hash;
    for (const std::string_view word : words.get_all()) command_hash = command_hash.combine(word);
    hash = hash.combine(command_hash);
  }
  return hash;
}

Failure attach_command_index(Error error, size_t index) {
  const Object* previous = error.details != nullptr ? error.details->get<Object>() : nullptr;
  Object details = previous != nullptr ? *previous : Object();
  // The rollback has put back what a failed function dropped.
  std::erase_if(details.members, [](const Member& member) { return member.key == "dropped"; });
  details["index"] = index;
  error.details = std::make_shared<const Value>(std::move(details));
  return Failure(std::move(error));
}

}  // namespace millwright
