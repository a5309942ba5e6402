#include "server/http/api_tokens.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include <fmt/core.h>

#include "core/text.hpp"

namespace millwright {
namespace {

std::optional<TokenScope> parse_token_scope(std::string_view text) {
  if (text == "read-only") return TokenScope{.is_read_only = true};
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '4') return TokenScope{.level = text[0] - '0'};
  return std::nullopt;
}

}  // namespace

std::vector<ApiToken> parse_api_tokens(std::string_view single_token, std::string_view token_list) {
  std::vector<ApiToken> tokens;
  if (!single_token.empty()) tokens.push_back({std::string(single_token), {}});
  if (trim(token_list).empty()) return tokens;
  for (size_t entry_number = 0; const std::string_view entry : split(token_list, ',')) {
    ++entry_number;
    const size_t colon = entry.find(':');
    const auto scope = parse_token_scope(trim(entry.substr(0, colon)));
    const std::string_view secret = colon == std::string_view::npos ? "" : trim(entry.substr(colon + 1));
    if (!scope || secret.empty() || secret.find_first_of(" \t\r\n") != std::string_view::npos) {
      throw std::runtime_error(
          fmt::format("entry {} of MILLWRIGHT_API_TOKENS is not SCOPE:SECRET, where SCOPE is read-only or a "
                      "level from 0 to 4, "
                      "and SECRET has no spaces",
                      entry_number));
    }
    if (std::ranges::count(tokens, secret, &ApiToken::secret) > 0)
      throw std::runtime_error(
          fmt::format("entry {} of MILLWRIGHT_API_TOKENS repeats a secret", entry_number));
    tokens.push_back({std::string(secret), *scope});
  }
  return tokens;
}

}  // namespace millwright
