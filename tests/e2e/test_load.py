"""`weir load` and `weir run --load`."""

import gzip
import itertools
import json
import os
import pty
import subprocess
from decimal import Decimal

import pytest

from harness import TIMEOUT_SECONDS
from server import free_port, running_server

CLEAN = """item,price,sold,day,in_stock
café,1234.5,1200,2025-03-04,true
"tea, ""green""
and loose",-0.25,,2025-04-13,false
"""
COLUMNS = "ITEM STRING, PRICE DOUBLE, SOLD BIGINT, DAY DATE, IN_STOCK BOOLEAN"
TEA = 'tea, "green"\nand loose'
QUOTED_TEA = '"tea, ""green""\nand loose"'
ROWS = [("café", 1234.5, 1200, "2025-03-04", True), (TEA, -0.25, None, "2025-04-13", False)]
HEADER = CLEAN.splitlines()[0]
OBJECTS = [dict(zip(HEADER.split(","), row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)

SAVED = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode()),
    "title and empty rows": "Stock\n\n" + CLEAN.replace("true\n", "true\n,,,,\n \n"),
    "title with commas": "Stock, North, May\n" + CLEAN,
    "facts above": "Shop,North\nDate,2025-05-01\n\n" + CLEAN.rstrip(),
    "German": "sep=;\nBestand;;;;\nItem;Price;Sold;Day;In Stock\n"
    f"café;1.234,50 €;1.200;04.03.2025;WAHR\n{QUOTED_TEA};-0,25 €;;13.04.2025;FALSCH\n",
    "American": f'{HEADER},\n café , "$1,234.50", "1,200", 3/4/2025, Yes,\n'
    f"{QUOTED_TEA},($0.25),N/A,4/13/2025,No,\n",
    "tabs": HEADER.replace(",", "\t")
    + f"\ncafé\t1.2345E+3\t1 200\t4 Mar 2025\tT\n{QUOTED_TEA}\t.25-\t\\N\tApril 13th, 2025\tF\n",
    "JSON Lines": LINES,
    "JSON array": json.dumps(OBJECTS, indent=2),
    "JSON objects": "".join(json.dumps(row, indent=2) for row in OBJECTS).encode("utf-16"),
}


class Loader:
    """Loads standard input into sources with new names."""

    def __init__(self, weir):
        self.weir = weir
        self.numbers = itertools.count()

    def source(self, columns=None, kind="STREAM", more="FORMAT='JSON', PARTITIONS=1"):
        name = f"S{next(self.numbers)}"
        if columns:
            self.weir.execute(
                f"CREATE {kind} {name} ({columns}) WITH (KAFKA_TOPIC='{name}', {more});"
            )
        return name

    def rows(self, name):
        return self.weir.rows(f"SELECT * FROM {name};")

    def columns(self, name):
        sql = self.weir.execute(f"DESCRIBE {name};")[0]["sourceDescription"]["statement"]
        return " ".join(sql[sql.index("(") + 1 : sql.index(") WITH")].split())

    def streams(self):
        return [stream["name"] for stream in self.weir.execute("SHOW STREAMS;")[0]["streams"]]


def weir_command(binary, *arguments, data=b"", status=0, **options):
    done = subprocess.run(
        [binary, *arguments],
        input=data if isinstance(data, bytes) else data.encode(),
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
        **options,
    )
    assert done.returncode == status, done.stderr
    return done.stdout.decode(), done.stderr.decode()


def load(weir, name, data, *flags, status=0):
    arguments = ["load", name, "-", "--server", weir.url, *flags]
    return weir_command(weir.binary, *arguments, data=data, status=status)


@pytest.fixture(scope="module")
def shop(binary):
    with running_server(binary, {}, TIMEOUT_SECONDS) as server:
        yield Loader(server)


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_rows(shop, form):
    inferred, declared = shop.source(), shop.source(COLUMNS)
    out, _ = load(shop.weir, inferred, SAVED[form])
    assert out.startswith(f"CREATE STREAM {inferred} (")
    assert shop.columns(inferred) == COLUMNS
    assert load(shop.weir, declared, SAVED[form])[0] == f"Loaded 2 rows into {declared}.\n"
    assert shop.rows(inferred) == shop.rows(declared) == ROWS


@pytest.mark.parametrize(
    ("data", "columns", "first"),
    [
        ("zip,n\n00501,1\n10001,2", "ZIP STRING, N BIGINT", ("00501", 1)),
        ("n\n12345678901234567890\n1", "N DECIMAL(38, 0)", (12345678901234567890,)),
        ("n\n9007199254740993\n0.5", "N DECIMAL(38, 1)", (9007199254740993,)),
        ("price\n1,5\n2,25", "PRICE DOUBLE", (1.5,)),
        ('{"x": Infinity}\n{"x": 1}', "X DOUBLE", ("Infinity",)),
        ("sex,land\nF,NO\nF,NA", "SEX STRING, LAND STRING", ("F", "NO")),
        ("v,ip\n1.2.10,192.168.100.200", "V STRING, IP STRING", ("1.2.10", "192.168.100.200")),
        (
            "Unit price ($),from,2024,Größe,rowoffset\n1,2,3,4,5",
            "UNIT_PRICE BIGINT, `FROM` BIGINT, `2024` BIGINT, `GRÖßE` BIGINT, ROWOFFSET_ BIGINT",
            (1, 2, 3, 4, 5),
        ),
        (
            "a,b,c\n2025-03-04T05:06:07.891+01:30,13/4/2025 5:06 PM,12:00:01 am",
            "A TIMESTAMP, B TIMESTAMP, C TIME",
            ("2025-03-04T03:36:07.891", "2025-04-13T17:06:00.000", "00:00:01"),
        ),
        (
            '{"id":"7","at":{"x":1},"tags":[1],"odd":[1, 2]}\n'
            '{"at":{"y":"a"},"tags":[0.5],"odd":3}',
            "ID STRING, AT STRUCT<X BIGINT, Y STRING>, TAGS ARRAY<DOUBLE>, ODD STRING",
            ("7", {"X": 1, "Y": None}, [1], "[1,2]"),
        ),
    ],
)
def test_inferred_columns_lose_nothing(shop, data, columns, first):
    name = shop.source()
    load(shop.weir, name, data)
    assert (shop.columns(name), shop.rows(name)[0]) == (columns, first)


@pytest.mark.parametrize(
    ("columns", "data", "line", "flags", "first"),
    [
        (None, "d\n03/03/2025\n03/04/2025", 3, "--date-order mdy", ("2025-03-03",)),
        (None, "d\n4-Mar-68", 2, "--base-year 1950", ("1968-03-04",)),
        (None, 'n,s\n"1,234",a', 2, "--decimal-mark point", (1234, "a")),
        (None, "n;s\n1.234;a", 2, "--decimal-mark comma", (1234, "a")),
        (None, "a,A\nx,y", 1, "--columns a,b", ("x", "y")),
        (None, ",a\n0,x", 2, "--columns n,a", (0, "x")),
        (None, "ann,30\nbob,40", 1, "--no-header", ("ann", 30)),
        (None, 'a\tb\n"5 inch\tx', 2, "--no-quotes", ('"5 inch', "x")),
        (None, b"a\n\xc3\xa9\n\xe9", 3, "--encoding latin1", ("Ã©",)),
        ("t TIMESTAMP", "t\n1741064767", 2, "--epoch seconds", ("2025-03-04T05:06:07.000",)),
        ("d DATE", "d\n45720", 2, "--epoch excel", ("2025-03-04",)),
        ("a INT, b INT", "a,c\n1,2", 1, "--ignore-unknown-columns", (1, None)),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_option(shop, columns, data, line, flags, first):
    name = shop.source(columns)
    _, error = load(shop.weir, name, data, "--skip-bad-rows", status=1)
    assert error.startswith(f"standard input: line {line}: ")
    assert flags.split()[0] in error
    load(shop.weir, name, data, *flags.split())
    assert shop.rows(name)[0] == first


STAFF = "name,role\nann,dev\nbob,ops\n"
SALES = "item,qty\ntea,3\njam,4\n"


@pytest.mark.parametrize(
    ("title", "table"),
    [
        ("Staff list, Berlin office\n\n", STAFF),
        ("Staff list, Berlin office\r\n", STAFF),
        ("Staff list, Berlin office\n\n", STAFF.replace(",", ";")),
        ("Sales report, March 2025\n", SALES),
        ("Sales report, March 2025\n", SALES.replace(",", ", ")),
        ("Sales report, March 2025\nBerlin office, first floor\n", SALES),
        ("Acme\nSales, 2025-03-04\n", SALES),
        ("Shop,North\n\n", SALES),
        ("Staff, Berlin\n", STAFF),
        ("Exported Tuesday, March 4, 2025\n", "a,b,c\nann,x,y\nbob,u,v\n"),
        ("Exported Tuesday, March 4, 2025\n", SALES),
        ("My list\n", "name\nann\nbob\n"),
        ("My list\n\n", "name\nann\nbob\n"),
        ("My list\n", "weight\n1\n2\n"),
        ("Report,,\n", "name,a,b\nann,x,y\nbob,u,v\n"),
        ("Stock,,\n", "a,b,c\nx,1,2\ny,3,4\n"),
        ("People,,\n", "land,2023,2024\nx,1,2\ny,3,4\n"),
    ],
)
def test_a_title_is_left_out_with_a_note(shop, title, table):
    clean, titled = shop.source(), shop.source()
    load(shop.weir, clean, table)
    _, notes = load(shop.weir, titled, title + table)
    assert f"the header is on line {len(title.splitlines()) + 1}," in notes
    assert shop.columns(titled) == shop.columns(clean)
    assert shop.rows(titled) == shop.rows(clean)
    assert len(shop.rows(titled)) == 2


@pytest.mark.parametrize(
    "data",
    [
        STAFF,
        STAFF.replace("\n", "\n\n"),
        "name,role\n\nann,dev\nbob,ops",
        "Home town,Best fruit\n\nUlm,apple\nBonn,pear",
        "Town, Fruit\nUlm,apple\nBonn,pear",
        "First name, Last name\n\nAnn,Lee\nBob,Ray",
        "Home town, Best fruit\nUlm, apple\nBonn, pear",
        "Home town, Best fruit\nUlm,apple\nBonn,apple",
        "Full name\n\nAnn Lee\nBob Ray",
        "Best fruit\napple\npear",
        "Name,Score\nAnn,absent\nBob,3",
        "Town,Zip\nLondon,SW1A\nBonn,53111",
        "Town,Rain\nUlm,N/A\nBonn,3",
        "field,kind\nname,date\nid,number",
    ],
)
def test_a_header_is_not_taken_for_a_title(shop, data):
    name = shop.source()
    assert "the header is on" not in load(shop.weir, name, data)[1]
    assert len(shop.rows(name)) == 2


def test_a_header_that_no_sign_supports_gets_a_note(shop):
    guess = "line 1 is taken as the header"
    assert guess in load(shop.weir, shop.source(), "Orchard,North\nTown,Fruit\nUlm,apple")[1]
    assert guess not in load(shop.weir, shop.source(), "Town,Rain\nUlm,2\nBonn,3")[1]


@pytest.mark.parametrize(
    ("data", "rival", "flags", "rows"),
    [
        ("name,,\nann,x,y\nbob,u,v\ncy,w,z", 2, "--header-line 1 --columns name,a,b", 3),
        ("name,,\n\nann,x,y\nbob,u,v", 3, "--header-line 1 --columns name,a,b", 2),
        ("name,,\nann,1,2\nbob,3,4", 2, "--header-line 1 --columns name,a,b", 2),
        ("name\nann,x,y\nbob,u,v", 2, "--header-line 1 --columns name,a,b", 2),
        (",a,b\n\nann,x,y\nbob,u,v", 3, "--header-line 1 --columns name,a,b", 2),
        ("Fruit,,\na,b,c\nx,y,z", 2, "--header-line 2", 1),
        ("Acme Ltd, Berlin office\n\ntown,fruit\nUlm,apple", 3, "--header-line 3", 1),
        ("Shop,North\nfruit,weight\napple,3", 2, "--header-line 2", 1),
        ("Shop,North\nOwner,Ann\n\n" + SALES, 4, "--header-line 4", 2),
        ("fruit,,\napple,x,y\npear,1,2", 2, "--header-line 1 --columns fruit,a,b", 2),
        ("Staff, Berlin\n\nwho,job\nann,dev", 3, "--header-line 3", 1),
        ("Sales report,March 2025\n\nwho,job\nann,dev", 3, "--header-line 3", 1),
        ("Shopping\nitem\ntea", 2, "--header-line 2", 1),
        ("Guest list\n\nAnn\nBob", 3, "--header-line 1", 2),
    ],
)
def test_a_header_in_doubt_is_refused_with_both_lines(shop, data, rival, flags, rows):
    name = shop.source()
    _, error = load(shop.weir, name, data, "--skip-bad-rows", status=1)
    assert error.startswith("standard input: line 1: ")
    assert "--header-line 1 " in error
    assert f"--header-line {rival}." in error
    load(shop.weir, name, data, *flags.split())
    assert len(shop.rows(name)) == rows


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,x,1", "'x' in column N does not fit INTEGER"),
        ("b,3000000000,1", "does not fit INTEGER"),
        ("b,1.5,1", "does not fit INTEGER"),
        ("b,1,1.0051", "does not fit DECIMAL(4, 2)"),
        ("b,1", "2 fields for 3 columns"),
        ("b,1,1,1", "4 fields for 3 columns"),
        ('"b"c,1,1', "closing quote"),
        ("k,n,d", "repeats the header"),
        (",1,1", "primary key"),
    ],
)
def test_a_bad_row_loads_nothing_unless_it_is_skipped(shop, row, cause):
    name = shop.source("k STRING PRIMARY KEY, n INT, d DECIMAL(4, 2)", "TABLE")
    data = f'k,n,d\n"a\na",1,1.5\n{row}\nc,3.0,3\n'
    _, error = load(shop.weir, name, data, status=1)
    assert "line 4: " in error
    assert cause in error
    assert shop.weir.read(name) == []
    out, note = load(shop.weir, name, data, "--skip-bad-rows")
    assert out == f"Loaded 2 rows into {name}, and skipped 1 bad row.\n"
    assert "line 4 is skipped" in note
    assert [json.loads(record.value)["N"] for record in shop.weir.read(name)] == [1, 3]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "it is empty"),
        ('{"a":1}\n{"a":\n{"a":3}', "line 2: the row is not JSON"),
        ('// Export\n{"a":1}', "line 1: the row is not JSON"),
        ('[{"a":1},\n2]', "line 2: a row must be a JSON object"),
        ('[{"a":1},\n{"a":2}', "cut short"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (b"PK\3\4\0\0", "save it as CSV"),
        (
            "\n" + json.dumps({"m": dict.fromkeys(range(300))}).replace('"7"', '"8"'),
            "line 2: A map",
        ),
    ],
    ids=itertools.count(),
)
def test_a_file_that_is_refused_leaves_no_stream(shop, data, cause):
    name = shop.source()
    assert cause in load(shop.weir, name, data, status=1)[1]
    assert name not in shop.streams()
    load(shop.weir, name, CLEAN)
    assert shop.rows(name) == ROWS


def test_columns_are_found_in_any_order_and_encoded_by_the_server(shop):
    name = shop.source(
        "id INT KEY, unit_price DECIMAL(6, 2), seen TIMESTAMP",
        more="KEY_FORMAT='KAFKA', VALUE_FORMAT='DELIMITED', PARTITIONS=1",
    )
    data = "Report\nSeen|note|unitPrice|ID\n2025-07-01 12:00|x|2.5|007\n"
    _, notes = load(shop.weir, name, data, "--time-zone", "Europe/Berlin")
    assert "no such column: 'note'" in notes
    assert shop.rows(name) == [(7, Decimal("2.50"), "2025-07-01T10:00:00.000")]
    assert shop.weir.read(name)[0].key == b"\0\0\0\7"


def test_what_may_surprise_gets_a_note(shop):
    _, notes = load(shop.weir, shop.source(), "id,n\n1,2\n2,3\nTotal,5\n")
    assert "line 4, looks like a total" in notes
    assert "ID is a STRING, since line 4 has 'Total'" in notes


def test_an_event_time_column(shop):
    name = shop.source()
    error = load(shop.weir, name, "t,n\n2025-03-04,1\n,2", "--timestamp", "t", status=1)[1]
    assert "line 3: the row has no T" in error
    load(shop.weir, name, "t,n\n1970-01-02,1", "--timestamp", "t")
    assert shop.weir.rows(f"SELECT ROWTIME FROM {name};") == [(86_400_000,)]


def test_a_topic_with_records_is_not_taken_unasked(shop):
    name = shop.source()
    shop.weir.create_topic(name.lower(), 1)
    assert "--topic" in load(shop.weir, name, CLEAN, status=1)[1]


def test_a_table_keeps_each_keys_order_over_several_requests(weir):
    topic = weir.topic("notes")
    weir.execute(f"""CREATE TABLE notes (k INT PRIMARY KEY, n INT, pad STRING)
        WITH (KAFKA_TOPIC='{topic}', FORMAT='JSON', PARTITIONS=3);""")
    data = "k,n,pad\n" + "".join(f"{n % 7},{n},{'x' * 5000}\n" for n in range(500))
    assert "line 502: " in load(weir, "notes", data + ",1,x", status=1)[1]
    load(weir, "notes", data)
    records = weir.read(topic)
    assert {record.timestamp for record in records} == {1}
    for key in range(7):
        numbers = [json.loads(r.value)["N"] for r in records if r.key == str(key).encode()]
        assert numbers == list(range(key, 500, 7))


def test_the_progress_bar_is_for_terminals(shop, tmp_path):
    assert load(shop.weir, shop.source(), CLEAN)[1] == ""
    (tmp_path / "stock.csv").write_text(CLEAN)
    master, slave = pty.openpty()
    subprocess.run(
        [shop.weir.binary, "load", shop.source(), "stock.csv", "--server", shop.weir.url],
        cwd=tmp_path,
        stderr=slave,
        env=os.environ | {"TERM": "xterm"},
        timeout=TIMEOUT_SECONDS,
        check=True,
    )
    assert b"% Reading" in os.read(master, 4096)
    os.close(slave)
    os.close(master)


def test_wrong_arguments(shop):
    binary, url = shop.weir.binary, shop.weir.url
    assert "gone.csv" in weir_command(binary, "load", "s", "gone.csv", "--server", url, status=1)[1]
    assert "dmy" in weir_command(binary, "load", "s", "-", "--date-order", "x", status=2)[1]
    assert "SOURCE=FILE" in weir_command(binary, "run", "q.sql", "--load", "x", status=2)[1]
    nowhere = f"127.0.0.1:{free_port()}"
    assert nowhere in weir_command(binary, "load", "s", "-", "--server", nowhere, status=1)[1]


def test_run_answers_a_question_about_files(binary, tmp_path):
    (tmp_path / "shops.csv").write_text("id,town\n1,Ulm\n2,Bonn\n")
    (tmp_path / "q.sql").write_text("""
        CREATE TABLE shops (id BIGINT PRIMARY KEY, town STRING)
          WITH (KAFKA_TOPIC='shops', FORMAT='JSON', PARTITIONS=1);
        CREATE TABLE totals AS SELECT town, SUM(amount) AS total
          FROM sales JOIN shops ON sales.shop = shops.id GROUP BY town;
        SELECT * FROM totals;""")
    sales = "rowtime,shop,amount\n2001-01-01,1,5\n2001-01-02,1,6\n"
    arguments = ["run", "q.sql", "--load", "sales=-", "--load", "shops=shops.csv"]
    out, notes = weir_command(binary, *arguments, data=sales, cwd=tmp_path)
    assert "| Ulm  |    11 |" in out
    assert notes == ""
