#include "broker/kafka/security.h"

#include <utility>

#include <gtest/gtest.h>

#include "core/error.h"

namespace weir::kafka {
namespace {

Properties translated(Properties given) {
    given.emplace("security.protocol", "SASL_PLAINTEXT");
    translate_security(given);
    given.erase("security.protocol");
    return given;
}

TEST(KafkaSecurity, SpeaksLibrdkafka) {
    const std::pair<Properties, Properties> cases[] = {
        {{{"sasl.jaas.config", R"(a.PlainLoginModule required username=u password = "p\"; =";)"},
          {"sasl.login.refresh.window.factor", "0.8"},
          {"ssl.truststore.location", "unused.jks"}},
         {{"sasl.mechanism", "PLAIN"}, {"sasl.username", "u"}, {"sasl.password", "p\"; ="}}},
        {{{"sasl.jaas.config", "ScramLoginModule required\n username='u'\n password='p'\n;"},
          {"sasl.mechanism", "SCRAM-SHA-512"}},
         {{"sasl.mechanism", "SCRAM-SHA-512"}, {"sasl.username", "u"}, {"sasl.password", "p"}}},
        {{{"sasl.jaas.config",
           R"(Krb5LoginModule required useKeyTab=true keyTab="/k" principal="w@R";)"}},
         {{"sasl.mechanism", "GSSAPI"},
          {"sasl.kerberos.keytab", "/k"},
          {"sasl.kerberos.principal", "w@R"}}},
        {{{"sasl.jaas.config",
           "OAuthBearerLoginModule required clientId=i clientSecret=s extension_pool=p;"},
          {"sasl.login.callback.handler.class", "a.OAuthBearerLoginCallbackHandler"},
          {"sasl.oauthbearer.token.endpoint.url", "u"}},
         {{"sasl.mechanism", "OAUTHBEARER"},
          {"sasl.oauthbearer.method", "oidc"},
          {"sasl.oauthbearer.client.id", "i"},
          {"sasl.oauthbearer.client.secret", "s"},
          {"sasl.oauthbearer.extensions", "pool=p"},
          {"sasl.oauthbearer.token.endpoint.url", "u"}}},
        {{{"security.protocol", "PLAINTEXT"}, {"sasl.jaas.config", "unused"}}, {}},
    };
    for (const auto& [given, expected] : cases) {
        EXPECT_EQ(translated(given), expected);
    }
}

TEST(KafkaSecurity, RefusesByNameAndKeepsTheSecret) {
    const auto jaas = [](const char* text) { return Properties{{"sasl.jaas.config", text}}; };
    const std::pair<Properties, const char*> cases[] = {
        {jaas("a.IAMLoginModule required key=hunter2;"), "IAMLoginModule"},
        {jaas("PlainLoginModule required username=u password=hunter2"), "a semicolon"},
        {jaas("PlainLoginModule required username=u password=\"hunter2;"), "closing quote"},
        {jaas("PlainLoginModule required username=u password hunter2;"), "needs = at"},
        {jaas("PlainLoginModule username=u password=hunter2;"), "the word required"},
        {jaas("PlainLoginModule required password=hunter2;"), "needs a username"},
        {jaas("ScramLoginModule required username=u password=hunter2;"), "SCRAM-SHA-256 or"},
        {jaas("ScramLoginModule required username=u password=hunter2 tokenauth=true;"),
         "tokenauth"},
        {{{"sasl.mechanism", "AWS_MSK_IAM"}}, "AWS_MSK_IAM"},
        {{{"sasl.client.callback.handler.class", "a.Handler"}}, "a.Handler in sasl.client"},
    };
    for (const auto& [given, report] : cases) {
        std::string message;
        try {
            translated(given);
        } catch (const Error& error) {
            message = error.what();
        }
        EXPECT_NE(message.find(report), std::string::npos) << report << ": " << message;
        EXPECT_EQ(message.find("hunter2"), std::string::npos);
    }
}

}  // namespace
}  // namespace weir::kafka
