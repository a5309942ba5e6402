#include "core/json.hpp"

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "core/byte_group.hpp"
#include "core/containers.hpp"
#include "core/json_writer.hpp"

namespace millwright {
namespace {

/// A RapidJSON output stream.
struct StringOutputStream {
  using Ch = char;
  void Put(char c) { text.push_back(c); }
  std::string& text;
};

std::string_view get_parse_error_message(rapidjson::ParseErrorCode code) {
  switch (code) {
    case rapidjson::kParseErrorDocumentEmpty:
      return "there is nothing here; write {} for an empty definition";
    case rapidjson::kParseErrorDocumentRootNotSingular: return "text follows the end of the JSON value";
    case rapidjson::kParseErrorObjectMissName: return "expected a field name in straight double quotes";
    case rapidjson::kParseErrorObjectMissColon: return "expected ':' after the field name";
    case rapidjson::kParseErrorObjectMissCommaOrCurlyBracket: return "expected ',' or '}'";
    case rapidjson::kParseErrorArrayMissCommaOrSquareBracket: return "expected ',' or ']'";
    case rapidjson::kParseErrorStringMissQuotationMark: return "this string has no closing quote";
    case rapidjson::kParseErrorStringEscapeInvalid:
    case rapidjson::kParseErrorStringInvalidEncoding:
      return "a string cannot hold a line break, a tab or a lone backslash; is its closing quote missing?";
    case rapidjson::kParseErrorStringUnicodeEscapeInvalidHex:
    case rapidjson::kParseErrorStringUnicodeSurrogateInvalid: return "this \\u escape is not a character";
    case rapidjson::kParseErrorNumberTooBig: return "this number is too large";
    case rapidjson::kParseErrorNumberMissFraction:
    case rapidjson::kParseErrorNumberMissExponent: return "expected a digit";
    default:
      return "expected a value: a string in straight double quotes, a number, true, false, [...] or {...}";
  }
}

/// Builds a Value from SAX events and records the offset of each token. RapidJSON provides only the stream
/// position, which for a MemoryStream in iterative mode is after a scalar but before a bracket.
class JsonTreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonTreeBuilder> {
public:
  JsonTreeBuilder(std::string_view text, const rapidjson::MemoryStream& stream, ParsedJson& result)
      : text_(text), stream_(stream), result_(result) {}

  bool Null() { return add_value(Value(), consume_scalar()); }
  bool Bool(bool flag) { return add_value(flag, consume_scalar()); }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return add_value(std::string(text, size), consume_scalar());
  }
  bool RawNumber(const char* /*text*/, unsigned /*size*/, bool /*copy*/) {
    const uint32_t start = consume_scalar();
    const std::string_view digits = text_.substr(start, consumed_bytes_ - start);
    if (const auto integer = parse_integer(digits)) return add_value(*integer, start);
    const auto number = Decimal::parse(digits);
    return add_value(number ? Value(*number) : Value(Number{std::string(digits)}), start);
  }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    open_containers_.back().get<Object>()->members.push_back(
        {std::string(text, size), Value(), consume_scalar()});
    return true;
  }
  bool StartObject() { return open_container(Object()); }
  bool StartArray() { return open_container(Array()); }
  bool EndArray(unsigned /*size*/) { return close_container(); }
  bool EndObject(unsigned /*size*/) {
    report_duplicate_keys(*open_containers_.back().get<Object>());
    return close_container();
  }

private:
  uint32_t find_next_token() const {
    size_t index = text_.find_first_not_of(" \t\r\n,:", consumed_bytes_);
    while (text_[index] == '/') {
      index = text_[index + 1] == '/' ? text_.find('\n', index) : text_.find("*/", index + 2) + 2;
      index = text_.find_first_not_of(" \t\r\n,:", index);
    }
    return static_cast<uint32_t>(index);
  }

  uint32_t consume_scalar() {
    const uint32_t start = find_next_token();
    consumed_bytes_ = stream_.Tell();
    return start;
  }

  bool open_container(Value container) {
    container.offset = find_next_token();
    consumed_bytes_ = container.offset + 1;
    if (open_containers_.size() == max_json_depth) {
      result_.errors.push_back(
          {container.offset, fmt::format("JSON may be nested at most {} levels deep", max_json_depth)});
      return false;
    }
    open_containers_.push_back(std::move(container));
    return true;
  }

  bool close_container() {
    consumed_bytes_ = find_next_token() + 1;
    const uint32_t start = open_containers_.back().offset;
    Value container = std::move(open_containers_.back());
    open_containers_.pop_back();
    return add_value(std::move(container), start);
  }

  bool add_value(Value value, uint32_t start) {
    value.offset = start;
    if (open_containers_.empty()) {
      result_.value = std::move(value);
    } else if (auto* items = open_containers_.back().get<Array>()) {
      items->push_back(std::move(value));
    } else {
      open_containers_.back().get<Object>()->members.back().value = std::move(value);
    }
    return true;
  }

  void report_duplicate_keys(const Object& object) {
    seen_keys_.clear();
    for (const Member& member : object.members) {
      if (is_comment_key(member.key) || seen_keys_.insert(member.key).second) continue;
      result_.errors.push_back(
          {member.key_offset, fmt::format("duplicate key '{}'; remove one", member.key)});
    }
    if (seen_keys_.size() > 64) seen_keys_ = {};
  }

  std::string_view text_;
  const rapidjson::MemoryStream& stream_;
  ParsedJson& result_;
  size_t consumed_bytes_ = 0;
  std::vector<Value> open_containers_;
  HashSet<std::string_view> seen_keys_;
};

void start_indented_line(size_t indent, std::string& out) {
  out += '\n';
  out.append(indent, ' ');
}

/// `is_inline` is true inside an array or object that is written on one line.
void write_pretty(const Value& value, size_t indent, bool is_inline, std::string& out) {
  const auto* items = value.get<Array>();
  const auto* object = value.get<Object>();
  if (items == nullptr && object == nullptr) return write_json(value, out);

  const bool one_line = is_inline || (indent > 0 && indent + to_json(value).size() <= 72);
  const size_t count = items != nullptr ? items->size() : object->members.size();
  out += items != nullptr ? '[' : '{';
  for (size_t index = 0; index < count; ++index) {
    if (index > 0) out += one_line ? ", " : ",";
    if (!one_line) start_indented_line(indent + 2, out);
    if (object != nullptr) {
      write_json(object->members[index].key, out);
      out += ": ";
    }
    write_pretty(items != nullptr ? (*items)[index] : object->members[index].value, indent + 2, one_line,
                 out);
  }
  if (!one_line && count > 0) start_indented_line(indent, out);
  out += items != nullptr ? ']' : '}';
}

}  // namespace

DecodedText decode_text(std::string_view bytes) {
  // The decoder needs four bytes to see a byte-order mark.
  if (bytes == "\xef\xbb\xbf" || bytes == "\xff\xfe" || bytes == "\xfe\xff") return {"", true};
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> in(memory);
  DecodedText decoded{"", true};
  decoded.text.reserve(bytes.size());
  StringOutputStream out{decoded.text};
  while (decoded.valid && in.Peek() != 0) {
    decoded.valid =
        rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(in, out);
  }
  decoded.valid = decoded.valid && memory.Tell() == bytes.size();
  return decoded;
}

bool is_utf8(std::string_view bytes) {
  // The last group overlaps the one before it.
  while (bytes.size() >= ByteGroup::size && ByteGroup(bytes.data()).flag_non_ascii() == 0) {
    if (bytes.size() == ByteGroup::size) return true;
    bytes.remove_prefix(std::min(ByteGroup::size, bytes.size() - ByteGroup::size));
  }
  while (!bytes.empty()) {
    const size_t length = static_cast<unsigned char>(bytes[0]) < 0x80 ? 1 : decode_character(bytes).length;
    if (length == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

ParsedJson parse_json(std::string_view text) {
  constexpr unsigned flags = rapidjson::kParseIterativeFlag | rapidjson::kParseCommentsFlag |
                             rapidjson::kParseTrailingCommasFlag | rapidjson::kParseNumbersAsStringsFlag |
                             rapidjson::kParseValidateEncodingFlag;
  ParsedJson result;
  rapidjson::MemoryStream stream(text.data(), text.size());
  JsonTreeBuilder builder(text, stream, result);
  const rapidjson::ParseResult parse_result = rapidjson::Reader().Parse<flags>(stream, builder);
  if (!parse_result.IsError()) return result;

  result.value.reset();
  if (parse_result.Code() != rapidjson::kParseErrorTermination) {
    result.errors.push_back(
        {parse_result.Offset(), std::string(get_parse_error_message(parse_result.Code()))});
  }
  return result;
}

void write_json(const Value& value, std::string& out) {
  JsonWriter writer(out);
  writer.write_value(value);
  writer.flush();
}

std::string to_json(const Value& value) {
  std::string text;
  write_json(value, text);
  return text;
}

std::string to_unquoted_text(const Value& value) {
  const auto* text = value.get<std::string>();
  return text != nullptr ? *text : to_json(value);
}

std::string to_pretty_json(const Value& value) {
  std::string text;
  write_pretty(value, 0, false, text);
  return text + '\n';
}

}  // namespace millwright
