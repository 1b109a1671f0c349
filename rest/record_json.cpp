#include "rest/record_json.h"

#include <limits>

#include <simdjson.h>

#include "core/base64.h"
#include "core/json_text.h"
#include "core/text.h"
#include "rest/requests.h"

namespace weir::rest {
namespace {

namespace ondemand = simdjson::ondemand;

/// simdjson's type() looks at the first letter only.
bool is_null(ondemand::value& value) {
    return value.type() == ondemand::json_type::null && trim(value.raw_json_token()) == "null";
}

class RecordParser {
public:
    RecordParser(RecordEncoding encoding, Arena& arena) : encoding_(encoding), arena_(&arena) {}

    TopicRecord record(ondemand::value json) const {
        TopicRecord record;
        for (ondemand::field field : object(json, "it")) {
            const std::string_view name = field.unescaped_key();
            ondemand::value& value = field.value();
            if (name == "key") {
                record.key = bytes(value, name);
            } else if (name == "value") {
                record.value = bytes(value, name);
            } else if (name == "timestamp") {
                record.timestamp = number<int64_t>(value, name);
            } else if (name == "partition") {
                record.partition = number<int32_t>(value, name);
            } else if (name == "headers") {
                record.headers = headers(value);
            } else if (name == "offset") {
                // Allowed, so that what one topic gave can be posted to another.
                number<int64_t>(value, name);
            } else {
                throw Error(concat("it has a field \"", name,
                                   "\", but a record has only key, value, timestamp, partition "
                                   "and headers"));
            }
        }
        return record;
    }

private:
    static ondemand::object object(ondemand::value& json, std::string_view what) {
        if (json.type() != ondemand::json_type::object) {
            throw Error(concat(what, " must be an object"));
        }
        return json.get_object();
    }

    template <typename T>
    static std::optional<T> number(ondemand::value& json, std::string_view name) {
        if (is_null(json)) {
            return std::nullopt;
        }
        constexpr int64_t highest = std::numeric_limits<T>::max();
        int64_t number = 0;
        if (json.get(number) != simdjson::SUCCESS || number < 0 || number > highest) {
            throw Error(concat("its ", name, " must be a whole number from 0 to ", highest));
        }
        return static_cast<T>(number);
    }

    std::optional<BytesView> bytes(ondemand::value& json, std::string_view name) const {
        if (is_null(json)) {
            return std::nullopt;
        }
        const bool is_string = json.type() == ondemand::json_type::string;
        if (encoding_ == RecordEncoding::Base64) {
            const std::optional<Bytes> decoded =
                is_string ? base64::decode(json.get_string().value()) : std::nullopt;
            if (!decoded) {
                throw Error(concat("its ", name, " must be a base64 string or null"));
            }
            return arena_->copy(*decoded);
        }
        if (is_string) {
            return arena_->copy(json.get_string().value());
        }
        // Kept as written, so that no decimal loses a digit. simdjson does not check what it skips.
        const std::string_view text = simdjson::to_json_string(json);
        if (!is_json(text)) {
            throw Error(concat("its ", name, " is not valid JSON"));
        }
        return arena_->copy(trim(text));
    }

    std::vector<TopicRecord::Header> headers(ondemand::value& json) const {
        std::vector<TopicRecord::Header> headers;
        if (is_null(json)) {
            return headers;
        }
        if (json.type() != ondemand::json_type::array) {
            throw Error("its headers must be an array");
        }
        for (ondemand::value item : json.get_array()) {
            headers.push_back(header(item));
        }
        return headers;
    }

    TopicRecord::Header header(ondemand::value& json) const {
        constexpr const char* shape = "a header must have a string as its key, and then a value";
        std::optional<BytesView> key;
        std::optional<BytesView> value;
        for (ondemand::field field : object(json, "a header")) {
            const std::string_view name = field.unescaped_key();
            if (name == "key" && field.value().type() == ondemand::json_type::string) {
                key = arena_->copy(field.value().get_string().value());
            } else if (name == "value") {
                value = bytes(field.value(), "header's value");
            } else {
                throw Error(shape);
            }
        }
        if (!key) {
            throw Error(shape);
        }
        return {*key, value};
    }

    RecordEncoding encoding_;
    Arena* arena_;
};

/// Only what would be read back as the same bytes.
bool stands_for_itself(BytesView bytes) {
    return !bytes.starts_with('"') && bytes != "null" && trim(bytes).size() == bytes.size() &&
           is_json(bytes);
}

void append_bytes(std::string& out, std::optional<BytesView> bytes, RecordEncoding encoding) {
    if (!bytes) {
        out += "null";
    } else if (encoding == RecordEncoding::Base64) {
        out += '"';
        base64::append(out, *bytes);
        out += '"';
    } else if (stands_for_itself(*bytes)) {
        out += *bytes;
    } else {
        append_json_string(out, *bytes);
    }
}

}  // namespace

std::vector<TopicRecord> read_records(std::string_view body, RecordEncoding encoding,
                                      Arena& arena) {
    const simdjson::padded_string padded(body);
    const RecordParser record_parser(encoding, arena);
    ondemand::parser parser;
    ondemand::document document;
    ondemand::array array;
    auto problem = parser.iterate(padded).get(document);
    problem = problem == simdjson::SUCCESS ? document.get(array) : problem;
    if (problem != simdjson::SUCCESS) {
        throw Error(concat("The request's body must be a JSON array of records. ",
                           simdjson::error_message(problem)));
    }

    std::vector<TopicRecord> records;
    try {
        for (const ondemand::value item : array) {
            records.push_back(record_parser.record(item));
        }
    } catch (const Error& error) {
        throw Error(concat("Record ", records.size() + 1, " is refused: ", error.what(), '.'));
    } catch (const simdjson::simdjson_error& error) {
        throw Error(concat("Record ", records.size() + 1, " is not valid JSON. ", error.what()));
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
        throw Error("The request's body goes on after the array of records.");
    }
    return records;
}

void append_record(std::string& out, const TopicRecord& record, RecordEncoding encoding) {
    out += R"({"key":)";
    append_bytes(out, record.key, encoding);
    out += R"(,"value":)";
    append_bytes(out, record.value, encoding);
    out += concat(R"(,"timestamp":)", record.timestamp.value_or(0), R"(,"partition":)",
                  record.partition.value_or(0), R"(,"offset":)", record.offset, R"(,"headers":[)");
    for (const TopicRecord::Header& header : record.headers) {
        out += &header == record.headers.data() ? R"({"key":)" : R"(,{"key":)";
        append_json_string(out, header.key);
        out += R"(,"value":)";
        append_bytes(out, header.value, encoding);
        out += '}';
    }
    out += "]}";
}

}  // namespace weir::rest
