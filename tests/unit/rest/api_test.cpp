#include "rest/api.h"

#include <gtest/gtest.h>

#include "net/client.h"

namespace weir::rest {
namespace {

/// For what a real server cannot be made to do on demand.
class ScriptedService final : public Service {
public:
    void execute(const SqlRequest& /*request*/, std::vector<Entity>& entities) override {
        act();
        entities.push_back({"", SourceDetails{{.name = "S", .columns = {{"N", TypeId::Integer}}}}});
    }

    void query(const SqlRequest& /*request*/, const OpenSink& open) override {
        const auto sink = open({"q", kind, {{"N", TypeId::Integer, ColumnRole::Key}}});
        const Value value = Value::integer(7);
        const ResultRow rows[] = {{{&value, 1}}, {{&value, 1}, kind == QueryKind::Push}};
        sink->write(rows);
        act();
        sink->finish(end, "the cause");
    }

    bool create_topic(const std::string& /*topic*/, int32_t /*partitions*/) override {
        return true;
    }
    void write_records(const std::string& /*topic*/,
                       std::span<const TopicRecord> /*records*/) override {}
    void read_records(const std::string& /*topic*/, const RecordReader& reader) override {
        reader({});
        act();
    }
    void insert(const SqlRequest& /*request*/, std::span<const std::string> rows, bool /*dry_run*/,
                size_t& written) override {
        commits.push_back(rows.size());
        written = rows.size();
    }
    std::vector<HostStatus> cluster_status() override { return {}; }
    void answer_peer(const net::Request& /*request*/,
                     const std::shared_ptr<net::Response>& /*response*/) override {}
    void terminate(const std::vector<std::string>& /*topic_patterns*/,
                   const std::function<void(const Entity&)>& /*answer*/) override {}
    std::string metrics() override { return {}; }
    void sync() override { act(); }
    ServerInfo info() override { return {}; }
    std::vector<HealthCheck> health() override { return {{"metastore"}, {"kafka", "down"}}; }

    std::vector<size_t> commits;
    std::function<void()> act = [] {};
    QueryKind kind = QueryKind::Push;
    QueryEnd end = QueryEnd::Complete;
};

class ApiTest : public testing::Test {
protected:
    net::Reply post(const char* target, const char* accept = "") {
        return client_->send({"POST", target, {{"Accept", accept}}, R"({"ksql":"a b;"})"});
    }

    ScriptedService service_;
    std::unique_ptr<net::Handler> api_ = make_api(service_);
    std::unique_ptr<net::Client> client_ = net::make_local_client(*api_);
};

TEST_F(ApiTest, CommitsTheRowsThatArriveTogetherAtOnce) {
    const net::Reply reply =
        client_->send({"POST", "/inserts-stream", {}, "{\"target\":\"s\"}\n{\"n\":1}\n{\"n\":2}"});
    EXPECT_EQ(reply.body, "{\"status\":\"ok\",\"seq\":0}\n{\"status\":\"ok\",\"seq\":1}\n");
    EXPECT_EQ(service_.commits, std::vector<size_t>{2});
}

TEST_F(ApiTest, GivesEachErrorItsCode) {
    const std::tuple<std::function<void()>, int, const char*> cases[] = {
        {[] { throw SqlError({2, 1}, "bad"); }, 400, R"(40001,"message":"line 1:3: bad\n)"},
        {[] { throw Error("b\xff"); }, 400, "40001,\"message\":\"b\xef\xbf\xbd\""},
        {[] { throw StatementError(ErrorCode::AssertionFailed, "no"); }, 417, "41700"},
        {[] { throw Unavailable("down"); }, 503, "50302"},
        {[] { throw StorageError("damaged"); }, 500, "50000"},
        {[] { throw std::logic_error("bug"); }, 500, "50000"},
    };
    for (const auto& [act, status, part] : cases) {
        service_.act = act;
        const net::Reply reply = post("/ksql");
        EXPECT_EQ(reply.status, status);
        EXPECT_NE(reply.body.find(part), std::string::npos) << reply.body;
    }
}

TEST_F(ApiTest, WritesEachFormatOfRows) {
    const std::string header = R"([{"header":{"queryId":"q","schema":"`N` INTEGER KEY"}})";
    const std::string row = ",\n{\"row\":{\"columns\":[7]}}";
    service_.end = QueryEnd::LimitReached;
    EXPECT_EQ(post("/query").body, header + row +
                                       ",\n{\"row\":{\"columns\":[7],\"tombstone\":true}}"
                                       ",\n{\"finalMessage\":\"Limit Reached\"}]");
    EXPECT_EQ(post("/query-stream", "application/vnd.ksql.v1+json").body, post("/query").body);

    const std::string names = R"({"queryId":"q","columnNames":["N"],"columnTypes":["INTEGER"]})";
    EXPECT_EQ(post("/query-stream").body, names + "\n[7]\n");
    EXPECT_EQ(post("/query-stream", "text/html, application/json;q=0.9").body,
              "[" + names + ",[7]]");
    EXPECT_EQ(post("/query-stream", "text/html").status, 406);

    service_.kind = QueryKind::TablePull;
    EXPECT_EQ(post("/query").body, header + row + row + "]");
}

TEST_F(ApiTest, EndsAFailedQueryWithItsError) {
    service_.end = QueryEnd::Failed;
    const std::string error =
        R"({"@type":"generic_error","error_code":50000,"message":"the cause"})";
    EXPECT_TRUE(post("/query").body.ends_with(",\n{\"errorMessage\":" + error + "}]"));
    EXPECT_TRUE(post("/query-stream").body.ends_with("]\n" + error + "\n"));

    service_.kind = QueryKind::TablePull;
    service_.act = [] { throw Unavailable("restoring"); };
    EXPECT_EQ(post("/query").status, 503);
}

TEST_F(ApiTest, BreaksOffATopicThatCannotBeReadToItsEnd) {
    service_.act = [] { throw Unavailable("down"); };
    EXPECT_THROW(client_->send({.target = "/topics/t/records"}), Unavailable);
}

TEST_F(ApiTest, NamesWhatIsUnhealthy) {
    const net::Reply reply = client_->send({.target = "/healthcheck"});
    EXPECT_EQ(reply.status, 503);
    EXPECT_EQ(reply.body, R"({"isHealthy":false,"details":{"metastore":{"isHealthy":true},)"
                          R"("kafka":{"isHealthy":false,"message":"down"}}})");
}

}  // namespace
}  // namespace weir::rest
