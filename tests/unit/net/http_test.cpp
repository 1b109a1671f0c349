
#include <algorithm>
#include <future>
#include <latch>
#include <stdexcept>
#include <thread>

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/error.h"
#include "core/text.h"
#include "net/client.h"
#include "net/http_server.h"

namespace weir::net {
namespace {

using State = Response::State;

class TestHandler final : public Handler {
public:
    Handling handling(const Request& request) const override {
        if (request.path == "/duplex") {
            return Handling::Duplex;
        }
        return request.path == "/quick" ? Handling::Quick : Handling::Blocking;
    }

    void handle(const Request& request, const std::shared_ptr<Response>& response) override {
        if (request.path == "/parts" || request.path == "/abort") {
            response->write({.head = {{}}, .body = {.data = "onethree", .ends = {3}}});
            response->write({.state = request.path == "/parts" ? State::Ended : State::Aborted});
        } else if (request.path == "/open") {
            response->write({.head = {{}}, .body = {.data = "first"}});
            opened.set_value(response);
        } else if (request.path == "/flood") {
            size_t written = 0;
            for (; response->wait_for_room(); written += 1000) {
                response->write({.head = {{}}, .body = {.data = std::string(1000, 'x')}});
            }
            flooded.set_value(written);
        } else if (request.path == "/socket") {
            response->write(
                {.head = {{101}}, .body = {.data = "hi" + std::string(300, 'x'), .ends = {2}}});
            opened.set_value(response);
        } else if (request.path == "/throw") {
            throw std::runtime_error("broken");
        } else {
            if (request.path == "/block") {
                blocked.count_down();
                release.wait();
            }
            response->send({}, concat('<', request.path, ' ', request.body, '>'));
        }
    }

    BodyReader open_duplex(const Request& /*head*/,
                           const std::shared_ptr<Response>& response) override {
        return [response](std::string_view data, bool last) {
            response->write({{{}}, {.data = to_upper(data)}, last ? State::Ended : State::Open});
        };
    }

    void refuse(int status, const std::string& reason, Response& response) override {
        response.send({status}, reason);
    }

    std::promise<std::shared_ptr<Response>> opened;
    std::promise<size_t> flooded;
    std::latch blocked{2};
    std::latch release{1};
};

/// A client that sends exactly what it is given.
class RawClient {
public:
    RawClient(const HttpServer& server, std::string_view first) {
        const std::string url = server.urls().front();
        const auto port = static_cast<uint16_t>(std::stoi(url.substr(url.rfind(':') + 1)));
        const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
        send(first);
    }
    RawClient(const RawClient&) = delete;
    RawClient& operator=(const RawClient&) = delete;
    ~RawClient() { close(socket_); }

    void send(std::string_view text) const {
        EXPECT_EQ(::send(socket_, text.data(), text.size(), MSG_NOSIGNAL), std::ssize(text));
    }

    /// Until the connection closes, or until what has come holds `wanted`.
    std::string read(std::string_view wanted = {}) const {
        std::string text;
        char buffer[4096];
        while (wanted.empty() || text.find(wanted) == std::string::npos) {
            const ssize_t size = recv(socket_, buffer, sizeof buffer, 0);
            if (size <= 0) {
                break;
            }
            text.append(buffer, size);
        }
        return text;
    }

private:
    int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

struct Served {
    explicit Served(const ServerLimits& limits = {}) : server("http://127.0.0.1:0", limits) {
        server.start(handler);
    }

    TestHandler handler;
    HttpServer server;
};

void wait_until_closed(const Response& response) {
    while (!response.is_closed()) {
        std::this_thread::yield();
    }
}

TEST(Request, ReadsTargets) {
    const std::pair<const char*, const char*> cases[] = {
        {"/a/b", "/a/b"},        {"/a%20b+c?x", "/a b+c"}, {"http://host:1/info", "/info"},
        {"http://host", "/"},    {"/100%", "/100%"},       {"/%zz%4", "/%zz%4"},
        {"/a://b/c", "/a://b/c"}};
    Request request;
    for (const auto& [target, path] : cases) {
        request.set_target(target);
        EXPECT_EQ(request.path, path);
    }
    request.set_target("/?a=1+%2B=2&flag");
    EXPECT_EQ(request.parameter("a"), "1 +=2");
    EXPECT_EQ(request.parameter("flag"), "");
    EXPECT_EQ(request.parameter("b"), std::nullopt);
}

TEST(HttpServer, FramesEachKindOfResponse) {
    const std::pair<const char*, const char*> cases[] = {
        {"GET /a HTTP/1.1\r\n\r\nPOST /quick HTTP/1.1\r\nContent-Length: 2\r\n"
         "Connection: close\r\n\r\nhi",
         "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n</a >"
         "HTTP/1.1 200 OK\r\nContent-Length: 11\r\nConnection: close\r\n\r\n</quick hi>"},
        {"POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
         "1\r\nx\r\n2\r\nyz\r\n0\r\n\r\n",
         "HTTP/1.1 200 OK\r\nContent-Length: 8\r\nConnection: close\r\n\r\n</a xyz>"},
        {"HEAD /a HTTP/1.0\r\n\r\n",
         "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\n"},
        {"GET /parts HTTP/1.1\r\nConnection: close\r\n\r\n",
         "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
         "3\r\none\r\n5\r\nthree\r\n0\r\n\r\n"},
        {"GET /parts HTTP/1.0\r\n\r\n", "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nonethree"},
        {"GET /abort HTTP/1.1\r\n\r\n",
         "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n5\r\nthree\r\n"},
        {"GET /throw HTTP/1.0\r\n\r\n",
         "HTTP/1.1 500 Internal Server Error\r\nContent-Length: 6\r\nConnection: close\r\n\r\n"
         "broken"},
    };
    const Served served;
    for (const auto& [request, response] : cases) {
        EXPECT_EQ(RawClient(served.server, request).read(), response);
    }
}

TEST(HttpServer, RefusesWhatItCannotTake) {
    const std::string chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    const std::pair<std::string, const char*> cases[] = {
        {"nonsense\r\n\r\n", "HTTP/1.1 400 "},
        {chunked + "zz\r\n", "HTTP/1.1 400 "},
        {"GET / HTTP/1.1\r\nA: " + std::string(70'000, 'a') + "\r\n\r\n", "HTTP/1.1 431 "},
        {"POST / HTTP/1.1\r\nContent-Length: 11\r\nExpect: 100-continue\r\n\r\n", "HTTP/1.1 413 "},
        {"POST / HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n" + std::string(9'000'000, 'a'),
         "HTTP/1.1 413 "},
        {chunked + "6\r\naaaaaa\r\n6\r\naaaaaa\r\n", "HTTP/1.1 413 "},
    };
    const Served served({.body_bytes = 10});
    for (const auto& [request, status] : cases) {
        EXPECT_EQ(RawClient(served.server, request).read().substr(0, 13), status);
    }
}

TEST(HttpServer, AsksForAnExpectedBody) {
    const Served served;
    const RawClient client(served.server,
                           "PUT /a HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n");
    EXPECT_EQ(client.read("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
    client.send("hi");
    EXPECT_TRUE(client.read(">").ends_with("</a hi>"));
}

TEST(HttpServer, NoticesAClientThatLeavesAnIdleResponse) {
    Served served;
    auto client = std::make_unique<RawClient>(served.server, "GET /open HTTP/1.1\r\n\r\n");
    const auto response = served.handler.opened.get_future().get();
    client->read("first");
    EXPECT_FALSE(response->is_closed());
    client.reset();
    wait_until_closed(*response);
}

TEST(HttpServer, PausesAndThenDropsAClientThatDoesNotRead) {
    Served served({.stall = std::chrono::milliseconds(200)});
    const RawClient client(served.server, "GET /flood HTTP/1.1\r\n\r\n");
    // All but a few hundred kilobytes of this are in the kernel's socket buffers.
    EXPECT_LT(served.handler.flooded.get_future().get(), 64'000'000U);
}

TEST(HttpServer, ClosesASilentConnection) {
    const Served served({.idle = std::chrono::milliseconds(20)});
    EXPECT_EQ(RawClient(served.server, "GET /a HT").read(), "");
}

TEST(HttpServer, AnswersQuickRequestsWhileAllThreadsAreBlocked) {
    Served served({.threads = 2, .waiting = 0});
    const RawClient first(served.server, "GET /block HTTP/1.0\r\n\r\n");
    const RawClient second(served.server, "GET /block HTTP/1.0\r\n\r\n");
    served.handler.blocked.wait();
    const auto client = make_http_client(served.server.urls().front());
    EXPECT_EQ(client->send({.target = "/quick"}).status, 200);
    EXPECT_EQ(client->send({.target = "/a"}).status, 503);
    served.handler.release.count_down();
    EXPECT_TRUE(first.read().ends_with("</block >"));
}

TEST(HttpServer, LeavesResponsesUsableAfterItIsGone) {
    std::shared_ptr<Response> response;
    {
        Served served;
        const RawClient client(served.server, "GET /open HTTP/1.1\r\n\r\n");
        response = served.handler.opened.get_future().get();
    }
    response->write({.body = {.data = "late"}});
    EXPECT_FALSE(response->wait_for_room());
}

TEST(HttpServer, RefusesBadListeners) {
    const Served served;
    for (const std::string& url :
         {served.server.urls().front(), std::string("127.0.0.1:0"), std::string("http://127.0.0.1"),
          std::string(), std::string("http://127.0.0.1:99999")}) {
        EXPECT_THROW(HttpServer{url}, Error) << url;
    }
}

TEST(HttpServer, AnswersADuplexRequestWhileItIsOpen) {
    const Served served({.body_bytes = 2});
    const RawClient client(served.server, "POST /duplex HTTP/1.1\r\nContent-Length: 6\r\n\r\none");
    EXPECT_TRUE(client.read("ONE\r\n").ends_with("\r\n\r\n3\r\nONE\r\n"));
    client.send("two");
    EXPECT_EQ(client.read("0\r\n\r\n"), "3\r\nTWO\r\n0\r\n\r\n");

    const std::string body(5'000'000, 'a');
    const Reply reply =
        make_http_client(served.server.urls().front())->send({"POST", "/duplex", {}, body});
    EXPECT_TRUE(reply.body == to_upper(body));
}

/// With the example key of RFC 6455.
constexpr std::string_view handshake =
    "GET /socket HTTP/1.1\r\nHost: localhost:1\r\nUpgrade: websocket\r\nSec-WebSocket-Version: "
    "13\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";

TEST(WebSocket, SendsPiecesAndAnswersPingsAndClose) {
    Served served;
    const RawClient client(served.server, concat(handshake, "Origin: http://localhost:1\r\n\r\n"));
    const std::string long_message(300, 'x');
    EXPECT_TRUE(
        client.read(long_message)
            .ends_with("Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n\x81\x02hi\x81\x7e\x01\x2c" +
                       long_message));

    client.send(concat("\x81\xfe\x01\x2cmask", long_message, "\x89\x82    PI"));
    EXPECT_EQ(client.read("pi"), "\x8a\x02pi");
    client.send("\x88\x80mask");
    EXPECT_EQ(client.read(), "\x88\x02\x03\xe8");
    EXPECT_TRUE(served.handler.opened.get_future().get()->is_closed());
}

TEST(WebSocket, RefusesAnotherSitesPage) {
    const Served served;
    const RawClient client(served.server, concat(handshake, "Origin: http://other:1\r\n\r\n"));
    EXPECT_TRUE(client.read().starts_with("HTTP/1.1 403 "));
}

std::string frame(char type, char flags, char stream, std::string_view payload) {
    return std::string{0, 0, static_cast<char>(payload.size()), type, flags, 0, 0, 0, stream} +
           std::string(payload);
}

/// The preface, empty settings, and a GET on stream 1.
std::string http2_get(std::string_view path) {
    const auto headers =
        concat("\x82\x86\x01\x09localhost\x04", static_cast<char>(path.size()), path);
    return concat("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", frame(4, 0, 0, ""), frame(1, 5, 1, headers));
}

TEST(Http2, GivesEachPieceItsOwnFrame) {
    const Served served;
    const std::string reply = RawClient(served.server, http2_get("/parts")).read("three");
    EXPECT_NE(reply.find(frame(0, 0, 1, "one")), std::string::npos);
}

TEST(Http2, ClosesTheResponseOfACancelledStream) {
    Served served;
    const RawClient client(served.server, http2_get("/open"));
    const auto response = served.handler.opened.get_future().get();
    client.read("first");
    EXPECT_FALSE(response->is_closed());
    client.send(frame(3, 0, 1, {"\0\0\0\x08", 4}));
    wait_until_closed(*response);
}

TEST(Http2, DropsAStreamWhoseWindowStaysShut) {
    Served served({.stall = std::chrono::milliseconds(100)});
    const RawClient client(served.server, http2_get("/flood"));
    const std::string cancel = frame(3, 0, 1, {"\0\0\0\x08", 4});
    const std::string reply = client.read(cancel);
    // Whole pieces only, of the 65,535 bytes that the window allows.
    EXPECT_EQ(std::ranges::count(reply, 'x'), 65'000);
    EXPECT_LT(served.handler.flooded.get_future().get(), 1'000'000U);
}

TEST(Response, WakesAWriterWhenThereIsRoomAgain) {
    Response response([] {});
    int woken = 0;
    while (response.has_room([&] { ++woken; })) {
        response.write({.head = {{}}, .body = {.data = std::string(1000, 'x')}});
    }
    EXPECT_EQ(woken, 0);
    response.take();
    response.take();
    EXPECT_EQ(woken, 1);
}

class Clients : public testing::TestWithParam<bool> {
protected:
    Served served_;
    std::unique_ptr<Client> client_ = GetParam() ? make_http_client(served_.server.urls().front())
                                                 : make_local_client(served_.handler);
};

INSTANTIATE_TEST_SUITE_P(OverHttpOrNot, Clients, testing::Bool());

TEST_P(Clients, SendAndReceiveLargeBodies) {
    const std::string body(3'000'000, 'b');
    const Reply reply = client_->send({.method = "POST", .target = "/a", .body = body});
    EXPECT_EQ(reply.status, 200);
    EXPECT_TRUE(reply.body == concat("</a ", body, '>'));
}

TEST_P(Clients, StreamUntilCancelled) {
    size_t received = 0;
    const Reply reply = client_->send({.target = "/flood",
                                       .on_body = [&](auto data) { received += data.size(); },
                                       .is_cancelled = [&] { return received > 2'000'000; }});
    EXPECT_EQ(reply.status, 0);
    EXPECT_GE(served_.handler.flooded.get_future().get(), 2'000'000U);
}

TEST_P(Clients, TellABrokenReplyFromAnEndedOne) {
    EXPECT_EQ(client_->send({.target = "/parts"}).body, "onethree");
    EXPECT_THROW(client_->send({.target = "/abort"}), Unavailable);
}

}  // namespace
}  // namespace weir::net
