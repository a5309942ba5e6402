#include "command/render.hpp"

#include "command/localizer.hpp"
#include "command/text_layout.hpp"
#include "core/json.hpp"
#include "core/json_writer.hpp"

namespace millwright {
namespace {

const std::vector<Member>& get_members_or_empty(const Value* value) {
  static const Object empty_object;
  const Object* object = value != nullptr ? value->get<Object>() : nullptr;
  return (object != nullptr ? *object : empty_object).members;
}

void render_text_error(const Error& error, const Localizer& localizer, TextLayout& layout) {
  layout.write_line("Error: " + localizer.format_error(error), TextLayout::Style::error);
  for (const Member& member : get_members_or_empty(error.details.get())) {
    if (member.key == "diagnostics") layout.write_field(member.key, member.value);
  }
}

/// Appends a notice if `data` is a truncated page. A page has `total` as its first member and its items as
/// the second.
void render_truncation_notice(const Value& data, const Localizer& localizer, TextLayout& layout) {
  const std::vector<Member>& members = get_members_or_empty(&data);
  if (members.size() < 2 || members[0].key != "total") return;
  const auto* total = members[0].value.get<int64_t>();
  const auto* items = members[1].value.get<Array>();
  if (total == nullptr || items == nullptr || std::ssize(*items) >= *total) return;
  layout.write_line(localizer.format_error(
      fail<"page", "Showing {0} of {1}; see more with limit= and offset=">(items->size(), *total).value()));
}

void render_text_result(const Value& data, const RegisteredCommand& command, const Localizer& localizer,
                        TextLayout& layout) {
  std::vector<std::string_view> referenced_keys;
  const std::string_view feedback = localizer.get_feedback_template(command);
  if (!feedback.empty()) {
    layout.write_line(expand_template(feedback, [&](std::string_view path) -> std::optional<std::string> {
      const auto keys = split(path, '.');
      referenced_keys.push_back(keys[0]);
      const Value* value = &data;
      for (const std::string_view key : keys) value = value != nullptr ? value->find(key) : nullptr;
      return value != nullptr ? std::optional(layout.format_inline(keys.back(), *value)) : std::nullopt;
    }));
  }
  if (command.render_lines) {
    for (const std::string& line : command.render_lines(data)) layout.write_line(line);
    return;
  }
  Object remaining_fields;
  for (const Member& member : get_members_or_empty(&data)) {
    const bool in_feedback = contains(referenced_keys, member.key) || !TextLayout::is_compound(member.value);
    if (feedback.empty() || !in_feedback) remaining_fields.add(member.key, member.value);
  }
  layout.write_fields(remaining_fields);
  render_truncation_notice(data, localizer, layout);
}

}  // namespace

Object describe_error(const Error& error, const Localizer& localizer) {
  Object body = Object().with("code", error.code()).with("message", localizer.format_error(error));
  if (!error.suggestion.empty()) body.add("suggestion", error.suggestion);
  for (const Member& member : get_members_or_empty(error.details.get())) body.add(member.key, member.value);
  return body;
}

void render_reply(const Reply& reply, const Caller& caller, const Definitions& definitions,
                  std::string& out) {
  if (!reply.request_json.empty()) {
    out += reply.request_json;
    out += '\n';
    return;
  }
  if (caller.format == Format::json && reply.result) {
    JsonWriter writer(out);
    writer.write_raw(R"({"ok":true,"data":)");
    writer.write_value(*reply.result);
    writer.write_raw("}\n");
    return writer.flush();
  }
  const Localizer localizer(definitions, caller.locale);
  if (caller.format == Format::json) {
    write_json(Object().with("ok", false).with("error", describe_error(reply.result.error(), localizer)),
               out);
  } else {
    const size_t start = out.size();
    TextLayout layout(out, reply.command != nullptr ? reply.command->units : std::string_view(),
                      caller.format == Format::color);
    if (reply.result) {
      render_text_result(*reply.result, *reply.command, localizer, layout);
    } else {
      render_text_error(reply.result.error(), localizer, layout);
    }
    if (out.size() == start) layout.write_line("Done");
  }
  out += '\n';
}

}  // namespace millwright
