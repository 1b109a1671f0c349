#include <string>
#include <vector>

#include "cli/load/data_file.h"
#include "cli/load/inference.h"
#include "cli/load/json_reader.h"
#include "core/error.h"
#include "core/text.h"
#include "core/utf8.h"
#include "parser/parser.h"
#include "tests/fuzz/target.h"

namespace weir {
namespace {

using namespace cli::load;

const std::vector<Field>& every_type() {
    static const std::vector<Field> columns = {
        {"A", TypeId::Integer},
        {"B", TypeId::Bigint},
        {"C", TypeId::Double},
        {"D", Type::decimal(9, 2)},
        {"E", TypeId::String},
        {"F", TypeId::Boolean},
        {"G", TypeId::Date},
        {"H", TypeId::Time},
        {"I", TypeId::Timestamp},
        {"J", TypeId::Bytes},
        {"K", Type::array(Type::structure({{"A", TypeId::Date}}))},
        {"L", Type::map(TypeId::String, TypeId::Double)}};
    return columns;
}

/// With no `known` columns it infers them.
void read(const DiskFile& disk, const Options& options, const std::vector<Field>& known) {
    std::vector<std::string> statements;
    std::vector<std::string> rows;
    try {
        const DataFile file(disk, options, known,
                            {.note = [](const std::string& /*text*/) {},
                             .progress = [](double /*fraction*/) {},
                             .bad_row = [](size_t /*line*/, std::string_view /*cause*/) {}});
        const Target target = known.empty()
                                  ? file.infer_target("S")
                                  : Target{.name = "T", .is_table = true, .columns = known};
        for (const Field& column : target.columns) {
            statements.push_back(concat("CREATE STREAM s (", sql_name(column.name), ' ',
                                        sql_type(column.type), ") WITH (KAFKA_TOPIC='s');"));
        }
        size_t last_line = 1;
        file.convert(target, [&](size_t line, std::string_view json) {
            require(line >= last_line, "rows come in the file's order");
            last_line = line;
            rows.emplace_back(json);
        });
    } catch (const Error& error) {
        require(*error.what() != '\0', "a refusal has a cause");
    }
    // Each of these throws if the loader has made what the server could not read.
    for (const std::string& statement : statements) {
        parse_statement(statement);
    }
    for (const std::string& row : rows) {
        Arena arena;
        require(read_json(row, arena).kind == Cell::Kind::Object && utf8::is_valid(row) &&
                    row.find('\n') == std::string::npos,
                row);
    }
}

}  // namespace

void fuzz(std::string_view input) {
    const DiskFile disk = DiskFile::temporary();
    disk.append(input);
    const Options settled{.decimal_mark = ',',
                          .date_order = DateOrder::Mdy,
                          .base_year = 1950,
                          .epoch = Epoch::Excel,
                          .time_zone = "Europe/Berlin",
                          .ignore_unknown_columns = true};
    read(disk, {}, {});
    read(disk, {.ignore_unknown_columns = true}, every_type());
    read(disk, settled, input.size() % 2 == 0 ? every_type() : std::vector<Field>());
}

}  // namespace weir
