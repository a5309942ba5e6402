#pragma once

// Ids, exact decimals, JSON values and hashes.

#include <atomic>
#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include "millwright/geometry.hpp"
#include "millwright/result.hpp"

namespace millwright {

/// A namespaced name such as `demo:casing`. Ids compare by their text, and copies share one string.
class Id {
public:
  static constexpr size_t max_length = 255;

  Id() = default;
  /// Precondition: `text` is a valid id with a namespace. Use parse for user input.
  explicit Id(std::string text);
  /// The namespace defaults to `minecraft`.
  static Result<Id> parse(std::string_view text);

  const std::string& get_text() const { return name_ ? name_->text : empty_text; }
  std::string_view get_namespace() const {
    return std::string_view(get_text()).substr(0, get_text().find(':'));
  }
  std::string_view get_path() const { return std::string_view(get_text()).substr(get_text().find(':') + 1); }

  friend bool operator==(const Id& a, const Id& b) { return a.name_ == b.name_; }
  friend auto operator<=>(const Id& a, const Id& b) {
    return a.name_ == b.name_ ? std::strong_ordering::equal : a.get_text() <=> b.get_text();
  }
  friend size_t hash_value(const Id& id) { return id.name_ ? id.name_->hash : 0; }
  friend std::string to_text(const Id& id) { return id.get_text(); }

private:
  /// All ids with the same text share one, so that equality is a comparison of addresses.
  struct SharedName {
    std::string text;
    size_t hash = 0;
    mutable std::atomic<size_t> reference_count = 1;

    /// Returns the name for `text`, with one reference for the caller.
    static const SharedName* intern(std::string text);
    void destroy() const noexcept;

    friend void intrusive_ptr_add_ref(const SharedName* name) {
      name->reference_count.fetch_add(1, std::memory_order_relaxed);
    }
    friend void intrusive_ptr_release(const SharedName* name) {
      if (name->reference_count.fetch_sub(1, std::memory_order_acq_rel) == 1) name->destroy();
    }
  };
  static inline const std::string empty_text;

  /// Null for the empty id.
  boost::intrusive_ptr<const SharedName> name_;
};

using Int128 = __int128_t;

/// An exact fixed-point number with up to 18 decimal places, so that 0.1 + 0.2 == 0.3.
class Decimal {
public:
  static constexpr int max_fraction_digits = 18;
  static constexpr Int128 scale_factor = 1'000'000'000'000'000'000;

  constexpr Decimal() = default;
  constexpr explicit Decimal(int64_t integer) : scaled_value_(integer * scale_factor) {}
  /// Parses text such as `-1.5` or `2e3`. Fails for more than 18 digits on either side of the decimal point.
  static Result<Decimal> parse(std::string_view text);
  /// Returns `count` / `denominator`. Precondition: `denominator` divides 10^18.
  static constexpr Decimal from_units(Int128 count, int64_t denominator) {
    return from_scaled_value(count * (scale_factor / denominator));
  }

  /// Returns the value in units of 1/`denominator`, rounded toward zero.
  constexpr Int128 to_units(int64_t denominator) const {
    return scaled_value_ / (scale_factor / denominator);
  }
  /// Returns whether to_units(denominator) is exact.
  constexpr bool is_multiple_of_unit(int64_t denominator) const {
    return scaled_value_ % (scale_factor / denominator) == 0;
  }

  friend constexpr auto operator<=>(Decimal, Decimal) = default;
  friend constexpr Decimal operator+(Decimal a, Decimal b) {
    return from_scaled_value(a.scaled_value_ + b.scaled_value_);
  }
  friend constexpr Decimal operator/(Decimal a, int64_t divisor) {
    return from_scaled_value(a.scaled_value_ / divisor);
  }
  /// Returns the shortest exact representation, without an exponent.
  friend std::string to_text(Decimal number);

private:
  static constexpr Decimal from_scaled_value(Int128 scaled_value) {
    Decimal number;
    number.scaled_value_ = scaled_value;
    return number;
  }

  Int128 scaled_value_ = 0;
};

class Value;
struct Member;
using Array = std::vector<Value>;

/// Key-value pairs in insertion order: `Object().with("changed", 1).with("block", text)`.
class Object {
public:
  Object() noexcept;
  Object(const Object&);
  Object(Object&&) noexcept;
  Object& operator=(const Object&);
  Object& operator=(Object&&) noexcept;
  ~Object();

  /// Appends a member. Precondition: `key` is absent.
  Object& add(std::string_view key, Value value);
  Object&& with(std::string_view key, Value value) &&;
  /// Appends the members of `other`. Precondition: their keys are absent.
  void append(Object other);
  /// Returns the value for `key`, inserting null if it is absent.
  Value& operator[](std::string_view key);
  const Value* find(std::string_view key) const;

  std::vector<Member> members;
};

/// A number that is not a 64-bit integer, stored as its exact text.
struct Number {
  std::string text;
};

/// A JSON value. Used for definitions, replies and events.
class Value {
public:
  Value() noexcept;
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  Value(std::same_as<bool> auto flag) : data_(flag) {}
  template <std::integral Integer>
  requires(!std::same_as<Integer, bool>) Value(Integer number) : data_(static_cast<int64_t>(number)) {}
  Value(Number number);
  Value(Decimal number);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(const Id& id);
  Value(NamedEnum auto value) : Value(get_enum_name(value)) {}
  /// [x, y, z]
  Value(Pos pos);
  Value(Array items);
  Value(Object object);
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}

  bool is_null() const { return data_.index() == 0; }
  /// Returns the stored bool, int64_t, Number, std::string, Array or Object, or null if the value has another
  /// type.
  template <class T>
  const T* get() const {
    return std::get_if<T>(&data_);
  }
  template <class T>
  T* get() {
    return std::get_if<T>(&data_);
  }
  /// Returns the member `key`, or null if it is absent or the value is not an object.
  const Value* find(std::string_view key) const;
  /// Returns the text of an int64_t or Number, or nullopt for other types.
  std::optional<std::string> get_number_text() const;

private:
  [[no_unique_address]] std::variant<std::monostate, bool, int64_t, Number, std::string, Array, Object> data_;

public:
  /// The byte offset of the value in its source text. It follows `data_`, to use the padding at its end.
  uint32_t offset = 0;
};

struct Member {
  Member(std::string_view key, Value&& value, uint32_t key_offset = 0)
      : key(key), value(std::move(value)), key_offset(key_offset) {}

  std::string key;
  Value value;
  uint32_t key_offset = 0;
};

inline Object::Object() noexcept = default;
inline Object::Object(Object&&) noexcept = default;
inline Object::~Object() = default;

/// Formats `value` as JSON on one line.
std::string to_json(const Value& value);

/// A platform-independent 128-bit content hash. `combine` is order-dependent, for sequences; `+=` is
/// order-independent, for sets.
class Hash {
public:
  Hash() = default;
  explicit Hash(std::string_view bytes, uint64_t seed = 0);
  /// Hashes the content of `value`, ignoring formatting, comment keys and the order of object keys.
  static Hash from_value(const Value& value);

  Hash combine(Hash next) const;
  Hash combine(std::string_view bytes) const { return combine(Hash(bytes)); }
  Hash& operator+=(Hash other) {
    bits_ += other.bits_;
    return *this;
  }

  Hash& operator-=(Hash other) {
    bits_ -= other.bits_;
    return *this;
  }
  friend Hash operator-(Hash left, Hash right) { return left -= right; }
  /// Distributes over sums, so a weight can tie the hashes in a sum to positions.
  friend Hash operator*(Hash hash, uint64_t weight) {
    hash.bits_ *= weight;
    return hash;
  }

  friend bool operator==(Hash, Hash) = default;
  /// Returns 32 hexadecimal digits.
  friend std::string to_text(Hash hash);

private:
  __uint128_t bits_ = 0;
};

}  // namespace millwright
