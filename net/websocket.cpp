#include "net/websocket.h"

#include <algorithm>
#include <utility>

#include <openssl/sha.h>

#include "core/base64.h"
#include "core/text.h"

namespace weir::net {
namespace {

enum class Opcode : uint8_t { Continuation = 0x0, Text = 0x1, Close = 0x8, Ping = 0x9, Pong = 0xA };
enum class CloseCode : uint16_t {
    Normal = 1000,
    ProtocolError = 1002,
    TooSlow = 1008,
    TooLarge = 1009,
    ServerError = 1011
};

// The marks in a frame's second byte for a length that follows in two bytes, or in eight.
constexpr size_t length_in_2 = 126;
constexpr size_t length_in_8 = 127;

std::string accept_key(std::string_view key) {
    const std::string text = concat(key, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest);
    return base64::encode({reinterpret_cast<const char*>(digest), sizeof digest});
}

std::string two_bytes(size_t number) {
    return {static_cast<char>(number >> 8U), static_cast<char>(number)};
}

void append_frame(std::string& output, Opcode opcode, std::string_view payload) {
    output += static_cast<char>(0x80U | static_cast<unsigned>(opcode));
    if (payload.size() < length_in_2) {
        output += static_cast<char>(payload.size());
    } else if (payload.size() <= UINT16_MAX) {
        output += static_cast<char>(length_in_2) + two_bytes(payload.size());
    } else {
        output += static_cast<char>(length_in_8);
        put_big_endian(output, payload.size());
    }
    output += payload;
}

class WebSocket final : public Protocol {
public:
    explicit WebSocket(std::unique_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {}

    Phase advance(std::string& input, std::string& output) override {
        if (is_late_ && exchange_) {
            close(CloseCode::TooSlow, output);
        }
        std::string_view unread = input;
        while (exchange_ && output.size() < output_limit) {
            if (!read_frame(unread, output)) {
                send(exchange_->take(), output);
                break;
            }
        }
        input.erase(0, input.size() - unread.size());
        is_within_frame_ = to_skip_ > 0 || (!input.empty() && output.size() < output_limit);
        if (!is_within_frame_) {
            arrival_.reset();
        }
        return exchange_ ? Phase::Answering : Phase::Finished;
    }

    void drop_overdue(Time now) override {
        if (exchange_ && is_within_frame_ &&
            arrival_.exceeds(exchange_->context().limits->body, now)) {
            is_late_ = true;
            exchange_->context().wake();
        }
    }

    void send(const Response::Output& part, std::string& output) {
        for (size_t i = 0; i < part.body.ends.size(); ++i) {
            append_frame(output, Opcode::Text, part.body.piece(i));
        }
        if (part.state != Response::State::Open) {
            close(part.state == Response::State::Ended ? CloseCode::Normal : CloseCode::ServerError,
                  output);
        }
    }

private:
    /// False if it needs more input.
    bool read_frame(std::string_view& unread, std::string& output) {
        const size_t skipped = std::min<uint64_t>(to_skip_, unread.size());
        unread.remove_prefix(skipped);
        to_skip_ -= skipped;
        if (unread.size() < 2) {
            return false;
        }
        const auto byte = [&](size_t index) -> size_t {
            return static_cast<uint8_t>(unread[index]);
        };
        const auto opcode = static_cast<Opcode>(byte(0) & 0x0FU);
        const bool is_control = (byte(0) & 0x08U) != 0;
        const bool is_masked = (byte(1) & 0x80U) != 0;
        uint64_t length = byte(1) & 0x7FU;
        if (!is_masked || (is_control && length >= length_in_2)) {
            close(CloseCode::ProtocolError, output);
            return true;
        }
        size_t mask = 2;
        if (length >= length_in_2) {
            mask += length == length_in_2 ? 2 : 8;
        }
        const size_t start = mask + 4;
        if (unread.size() < start + (is_control ? length : 0)) {
            return false;
        }
        for (size_t i = 2; i < mask; ++i) {
            length = (i == 2 ? 0 : length << 8U) | byte(i);
        }
        if (!is_control) {
            message_size_ = opcode == Opcode::Continuation ? message_size_ : 0;
            if (length > exchange_->context().limits->body_bytes - message_size_) {
                close(CloseCode::TooLarge, output);
                return true;
            }
            message_size_ += length;
        } else if (opcode == Opcode::Ping) {
            std::string payload;
            for (size_t i = 0; i < length; ++i) {
                payload += static_cast<char>(byte(start + i) ^ byte(mask + i % 4));
            }
            append_frame(output, Opcode::Pong, payload);
        } else if (opcode == Opcode::Close) {
            close(CloseCode::Normal, output);
        }
        unread.remove_prefix(start);
        to_skip_ = length;
        return true;
    }

    void close(CloseCode code, std::string& output) {
        append_frame(output, Opcode::Close, two_bytes(static_cast<size_t>(code)));
        exchange_.reset();
    }

    /// Null once the close frame is out.
    std::unique_ptr<Exchange> exchange_;
    uint64_t to_skip_ = 0;
    uint64_t message_size_ = 0;
    Lapse arrival_;
    bool is_within_frame_ = false;
    bool is_late_ = false;
};

}  // namespace

void check_websocket_request(Exchange& exchange) {
    const Request& request = exchange.request();
    if (request.header("Sec-WebSocket-Key").empty() ||
        request.header("Sec-WebSocket-Version") != "13") {
        exchange.refuse(400, "A WebSocket needs Sec-WebSocket-Key and Sec-WebSocket-Version: 13.");
    }
}

std::unique_ptr<Protocol> make_websocket(std::unique_ptr<Exchange> exchange,
                                         const Response::Output& first, std::string& output) {
    output += concat("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n",
                     "Connection: Upgrade\r\nSec-WebSocket-Accept: ",
                     accept_key(exchange->request().header("Sec-WebSocket-Key")), "\r\n\r\n");
    auto protocol = std::make_unique<WebSocket>(std::move(exchange));
    protocol->send(first, output);
    return protocol;
}

}  // namespace weir::net
