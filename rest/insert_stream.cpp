#include "rest/insert_stream.h"

#include <exception>
#include <utility>

#include "core/json_text.h"
#include "core/text.h"
#include "rest/insert_statement.h"
#include "rest/replies.h"
#include "rest/requests.h"

namespace weir::rest {
namespace {

constexpr size_t longest_line = size_t{16} << 20U;

}  // namespace

void InsertStream::read(std::string_view data, bool last) {
    if (ended_ || response_->is_closed()) {
        return;
    }
    std::optional<StatementError> error;
    try {
        take_lines(data, last);
    } catch (const std::exception&) {
        error = current_error();
    }
    // The rows before a bad line still count, and a failure among them comes first.
    try {
        commit();
    } catch (const std::exception&) {
        error = current_error();
    }
    if (error) {
        fail(*error);
    } else if (last) {
        end();
    }
}

void InsertStream::take_lines(std::string_view data, bool last) {
    while (!data.empty()) {
        const size_t end = data.find('\n');
        partial_line_ += data.substr(0, end);
        if (partial_line_.size() > longest_line) {
            throw Error(concat("A line is longer than ", longest_line, " bytes."));
        }
        if (end == std::string_view::npos) {
            break;
        }
        data.remove_prefix(end + 1);
        take_line(std::exchange(partial_line_, {}));
    }
    if (last) {
        take_line(partial_line_);
        if (!target_) {
            throw Error(R"(The request must start with a line like {"target":"name"}.)");
        }
    }
}

void InsertStream::take_line(std::string_view line) {
    if (trim(line).empty()) {
        return;
    }
    if (!target_) {
        open(line);
        return;
    }
    statements_.push_back(insert_statement(*target_, line));
}

void InsertStream::commit() {
    if (statements_.empty()) {
        return;
    }
    size_t written = 0;
    std::exception_ptr failure;
    try {
        service_->insert(request_, std::exchange(statements_, {}), written);
    } catch (const std::exception&) {
        failure = std::current_exception();
    }
    net::Pieces replies;
    for (; written > 0; --written) {
        acknowledge(replies, concat(R"({"status":"ok","seq":)", sequence_, '}'));
    }
    response_->write({.body = std::move(replies)});
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void InsertStream::open(std::string_view line) {
    request_ = read_insert_request(line);
    request_.properties["ksql.variable.substitution.enable"] = "false";
    request_.sql = concat("DESCRIBE ", quote_name(name_in_json(request_.sql)), ';');
    std::vector<Entity> entities;
    service_->execute(request_, entities);
    target_ = std::get<SourceDetails>(entities.at(0).result).source;
    response_->write({.head = {{200, as_array_ ? json_type : delimited_type}},
                      .body = {.data = as_array_ ? "[" : ""}});
}

void InsertStream::acknowledge(net::Pieces& replies, std::string_view json) {
    replies.data += concat(as_array_ && sequence_ > 0 ? "," : "", json, as_array_ ? "" : "\n");
    replies.cut();
    ++sequence_;
}

void InsertStream::fail(const StatementError& error) {
    // The place in a statement that the client never saw would not help it.
    std::string_view message = error.what();
    if (message.starts_with("line 1:")) {
        message = message.substr(0, message.find('\n'));
        message.remove_prefix(message.find(": ") + 2);
    }
    if (!target_) {
        send_error(*response_, {error.code(), std::string(message)});
        ended_ = true;
        return;
    }
    std::string json = concat(R"({"status":"error","seq":)", sequence_, R"(,"error_code":)",
                              static_cast<int>(error.code()), R"(,"message":)");
    append_json_string(json, message);
    net::Pieces reply;
    acknowledge(reply, json + '}');
    response_->write({.body = std::move(reply)});
    end();
}

void InsertStream::end() {
    response_->write(
        {.body = {.data = as_array_ ? "]" : ""}, .state = net::Response::State::Ended});
    ended_ = true;
}

}  // namespace weir::rest
