#include "server/session.h"

#include "broker/settings.h"
#include "core/memory_budget.h"
#include "core/text.h"
#include "core/utf8.h"
#include "parser/lexer.h"
#include "parser/parser.h"
#include "parser/statement_length.h"
#include "rest/permissions.h"
#include "server/read_only.h"
#include "server/secrets.h"
#include "server/settings.h"

namespace weir {
namespace {

/// Adds to those of the request. While it is planned, a token takes up to 500 bytes.
void count_tokens(std::string_view statement, size_t& tokens) {
    constexpr size_t memory_for_each = 2048;
    const size_t most = memory_limit() / memory_for_each;
    for (Lexer lexer(statement); lexer.next().kind != TokenKind::End;) {
        if (++tokens > most) {
            throw Error(concat("this request has more than ", most,
                               " words, literals and signs, which is the most within "
                               "weir.memory.limit. Send it in parts, or raise that."));
        }
    }
}

/// Returns a warning if the setting has no effect.
std::optional<std::string> override_setting(Settings& overrides, const Settings& server,
                                            std::string_view name, std::string_view value) {
    const Setting* setting = Setting::find(name);
    const auto refusal = [&] {
        return Error(
            concat("the setting ", name, " can be changed only in the server's configuration."));
    };
    if (setting == nullptr) {
        if (rest::is_security_setting(name)) {
            throw refusal();
        }
        if (is_kafka_client_setting(name)) {
            return concat("Queries share their Kafka clients, so ", name,
                          " is ignored here. Set it in the server's configuration.");
        }
        return unused_setting_warning(name);
    }
    if (setting->info().scope == SettingScope::Query) {
        overrides.set(name, value);
    } else if (const std::string own = server.text(*setting);
               is_secret(name, own) || !equals_ignoring_case(value, own)) {
        // To accept a secret's own value would let a client guess at it.
        throw refusal();
    }
    return std::nullopt;
}

Settings without(const Settings& settings, const Setting* removed) {
    Settings rest;
    for (const auto& [name, value] : settings.given()) {
        if (removed == nullptr || name != removed->info().name) {
            rest.set(name, value);
        }
    }
    return rest;
}

/// Gives `prepared` the session that its statement leaves behind.
void update_session(PreparedStatement& prepared, const Settings& server) {
    const auto* set = prepared.statement.as<ast::SetProperty>();
    const auto* define = prepared.statement.as<ast::DefineVariable>();
    if (set == nullptr && define == nullptr) {
        return;
    }
    Session next = *prepared.session;
    if (define != nullptr && define->value) {
        define_variable(next.variables, define->name, *define->value);
    } else if (define != nullptr) {
        undefine_variable(next.variables, define->name);
    } else if (set->value) {
        prepared.warning = override_setting(next.overrides, server, set->name, *set->value);
    } else {
        next.overrides = without(next.overrides, Setting::find(set->name));
    }
    next.settings = server.with(next.overrides);
    prepared.session = std::make_shared<const Session>(std::move(next));
}

}  // namespace

PreparedRequest prepare_request(const rest::SqlRequest& request, const Settings& server) {
    PreparedRequest prepared;
    Session first;
    try {
        for (const auto& [name, value] : request.properties) {
            if (auto warning = override_setting(first.overrides, server, name, value)) {
                prepared.warnings.push_back(std::move(*warning));
            }
        }
    } catch (const Error&) {
        blame_statement(request.sql, {}, request.sql);
    }
    for (const auto& [name, value] : request.variables) {
        define_variable(first.variables, name, value);
    }
    first.settings = server.with(first.overrides);
    auto session = std::make_shared<const Session>(std::move(first));

    Script script = split_script(request.sql);
    if (script.unfinished.length > 0) {
        script.statements.push_back(script.unfinished);
    }
    size_t tokens = 0;
    for (const Span origin : script.statements) {
        // An error repeats its statement, so of one that is too long it gets only the start.
        constexpr size_t shown_bytes = 200;
        std::string text(
            text_of(request.sql, origin)
                .substr(0, origin.length > max_statement_bytes ? shown_bytes : SIZE_MAX));
        try {
            check_statement_length(origin.length);
            if (session->settings.flag(setting::variable_substitution)) {
                text = substitute_variables(text, session->variables);
            }
            if (!utf8::is_valid(text)) {
                throw SqlError({}, "this statement is not valid UTF-8.");
            }
            count_tokens(text, tokens);
            PreparedStatement next{parse_statement(text), session, origin};
            if (request.read_only) {
                require_read_only(next.statement);
            }
            update_session(next, server);
            session = next.session;
            prepared.statements.push_back(std::move(next));
        } catch (const Error&) {
            blame_statement(request.sql, origin, text);
        }
    }
    return prepared;
}

std::string render_in_request(const SqlError& error, std::string_view sql, Span origin,
                              const std::string& statement) {
    const std::string whole =
        concat(sql.substr(0, origin.offset), statement, sql.substr(origin.offset + origin.length));
    Secrets secrets;
    secrets.add_sql(statement);
    secrets.add_sql(sql);
    const SqlError moved({error.span().offset + origin.offset, error.span().length},
                         secrets.hidden(error.what()));
    return moved.render(secrets.starred(whole));
}

void blame_statement(std::string_view sql, Span origin, const std::string& statement) {
    using rest::ErrorCode;
    using rest::StatementError;
    Secrets secrets;
    secrets.add_sql(statement);
    const std::string shown = secrets.hidden(statement);
    try {
        throw;
    } catch (const SqlError& error) {
        throw StatementError(ErrorCode::BadStatement,
                             render_in_request(error, sql, origin, statement), shown);
    } catch (const StatementError& error) {
        throw StatementError(error.code(), secrets.hidden(error.what()), shown);
    } catch (const Unavailable&) {
        throw;
    } catch (const StorageError&) {
        throw;
    } catch (const Error& error) {
        throw StatementError(ErrorCode::BadStatement, secrets.hidden(error.what()), shown);
    }
}

}  // namespace weir
