#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millwright {

/// The commands that a token permits.
struct TokenScope {
  int level = 2;
  bool is_read_only = false;
};

struct ApiToken {
  std::string secret;
  TokenScope scope;
};

/// Returns the tokens of the variables MILLWRIGHT_API_TOKEN, which is one secret at level 2, and
/// MILLWRIGHT_API_TOKENS, which lists `SCOPE:SECRET` between commas. Either may be empty. Throws a
/// std::runtime_error whose message contains no secret.
std::vector<ApiToken> parse_api_tokens(std::string_view single_token, std::string_view token_list);

}  // namespace millwright
