#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weir {

/// A range of bytes in the text that the user sent.
struct Span {
    uint32_t offset = 0;
    uint32_t length = 0;
};

/// The base of every error whose message is written for the user. Thrown as itself, it means that
/// the request is at fault.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A statement that cannot run, with the place in its text.
class SqlError : public Error {
public:
    SqlError(Span span, const std::string& message) : Error(message), span_(span) {}

    Span span() const { return span_; }

    /// "line 1:8: message", then that line of `sql` with carets under the span.
    std::string render(std::string_view sql) const;

private:
    Span span_;
};

/// One record cannot be decoded, evaluated or encoded. Its query counts it and goes on.
class DataError : public Error {
public:
    using Error::Error;
};

/// Something that weir depends on is down or not ready. The same request may succeed later.
class Unavailable : public Error {
public:
    using Error::Error;
};

/// Stored bytes are damaged, or in a format that this binary does not know.
class StorageError : public Error {
public:
    using Error::Error;
};

/// Refuses a stored format that is newer than `known`. `what` names the thing that holds it.
void check_format_version(std::string_view what, int64_t found, int64_t known);

}  // namespace weir
