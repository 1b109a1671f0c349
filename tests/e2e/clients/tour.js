// usage: node tour.js PORT
//
// Calls every method of npm's ksqldb-client on the server at that port of loopback.
const assert = require("node:assert/strict");
const KsqldbClient = require("ksqldb-client");

const port = Number(process.argv[2]);
assert.ok(port > 0, "name the server's port");
const client = new KsqldbClient({ host: "http://127.0.0.1", port });

async function ok(call) {
    const { status, error, data } = await call;
    assert.deepEqual({ status, error }, { status: 200, error: undefined });
    return data;
}

async function create() {
    await ok(client.executeStatement(
        `CREATE STREAM \${name} (page STRING KEY, ms INT)
           WITH (KAFKA_TOPIC='visits', VALUE_FORMAT='JSON', PARTITIONS=1);`,
        { sessionVariables: { name: "visits" } },
    ));
    const { rows: [created] } = await ok(client.executeStatement(
        "CREATE TABLE totals AS SELECT page, SUM(ms) AS ms FROM visits GROUP BY page;",
    ));
    const names = (list) => list.map((each) => each.name);
    assert.deepEqual(names(await client.listStreams()), ["VISITS"]);
    assert.deepEqual(names(await client.listTables()), ["TOTALS"]);
    assert.ok(names(await client.listTopics()).includes("visits"));
    assert.deepEqual(names((await client.describeSource("visits")).fields), ["PAGE", "MS"]);
    assert.equal((await client.listQueries())[0].id, created.commandStatus.queryId);
}

// Rows are ASCII, since the client gives their length in characters and not in bytes.
async function insert(rows) {
    for (const row of rows) {
        const { rows: acks } = await ok(client.insertInto("visits", row));
        assert.deepEqual(acks, [{ status: "ok", seq: 0 }]);
    }
}

// The rows are inserted once the header has come, and the query is closed after the last of them.
async function push(sent) {
    const received = [];
    const calls = [];
    await ok(client.streamQuery("SELECT * FROM visits EMIT CHANGES;", ({ metadata, rows }) => {
        if (!rows) {
            calls.push(insert(sent));
        } else if (received.push(...rows) === sent.length) {
            calls.push(ok(client.terminatePushQuery(metadata.queryId)));
        }
    }));
    await Promise.all(calls);
    assert.deepEqual(received, sent);
}

// The client parses each frame as a row, also when many are sent at once.
async function replay(sent) {
    const received = [];
    await ok(client.streamQuery(
        `SELECT * FROM visits EMIT CHANGES LIMIT ${sent.length};`,
        ({ rows }) => received.push(...(rows ?? [])),
        { properties: { "auto.offset.reset": "earliest" } },
    ));
    assert.deepEqual(received, sent);
}

async function pull(expected) {
    const sql = "SELECT * FROM totals WHERE page = '${page}';";
    let reply;
    do {
        reply = await ok(client.query(sql, { sessionVariables: { page: expected.PAGE } }));
    } while (reply.rows[0]?.MS !== expected.MS);
    assert.deepEqual(reply.rows, [expected]);
    assert.deepEqual(reply.metadata.columnTypes, ["STRING", "INTEGER"]);
}

async function refusals() {
    const query = await client.query("SELECT * FROM nowhere;");
    assert.deepEqual([query.status, query.error.error_code], [400, 40001]);
    assert.match((await client.executeStatement("DROP STREAM visits;")).error.message, /TOTALS/);
    assert.equal((await client.insertInto("visits", { ms: "slow" })).error.status, "error");
    assert.equal((await client.terminatePushQuery("nothing")).status, 400);
}

async function main() {
    const visits = Array.from({ length: 50 }, (_, n) => ({ PAGE: "home", MS: n + 1 }));
    await client.connect();
    await create();
    await push(visits);
    await replay(visits);
    await pull({ PAGE: "home", MS: 1275 });
    await refusals();
    await ok(client.executeStatement("DROP TABLE totals;"));
    await client.disconnect();
    console.log("done");
}

main();
