"""`data_query` on one table, as different programs save it."""

from pathlib import Path

from agent import Agent

PLAIN = "city,amount,units\nKöln,1234.5,1200\nZürich,-0.25,30\n"
GERMAN = "city;amount;units\r\nKöln;1.234,50;1.200\r\nZürich;-0,25;30\r\n"
SAVED = {
    "plain.csv": PLAIN.encode(),
    "marked.csv": GERMAN.encode("utf-8-sig"),
    "windows.csv": GERMAN.encode("cp1252"),
    "unicode.tsv": GERMAN.replace(";", "\t").encode("utf-16"),
    "titled.csv": f"Sales, 2026;;\r\n;;\r\n{GERMAN};;\r\n".encode(),
    "patched.csv": GERMAN.replace("\r\n", "\n  \n", 1).encode(),
    "hinted.csv": f"sep=;\r\n{GERMAN}".encode(),
    "french.csv": 'city,amount,units\nKöln,"1\u202f234,5",1\u202f200\nZürich,"-0,25",30\n'.encode(),
    'it\'s "american".csv': 'city,amount,units\nKöln,"1,234.50","1,200"\nZürich,-0.25,30\n'.encode(),
    "rows.json": b'[{"city": "K\\u00f6ln", "amount": 1234.5, "units": 1200}, {"city": "Z", "amount": -0.25, "units": 30}]',
}
SUMS = "SELECT min(city) AS first, sum(amount) AS amount, sum(units)::INT AS units, count(*) AS n FROM "


async def query_tables(agent: Agent) -> None:
    for name, content in SAVED.items():
        Path(name).write_bytes(content)
    await agent.does("data_query", sql="COPY (FROM 'marked.csv') TO 'rows.parquet'")
    tables = ["'" + name.replace("'", "''") + "'" for name in [*SAVED, "rows.parquet"]]
    for table in [*tables, "read_csv_auto('marked.csv')"]:
        await agent.does(
            "data_query",
            "first,amount,units,n\nKöln,1234.25,1230,2\n",
            sql=SUMS + table,
        )

    Path("unsure.csv").write_text("zip;price\n01067;1,250\n80331;2,500\n")
    await agent.does(
        "data_query", "could be read two ways", "01067,1.25\n", sql="FROM 'unsure.csv'"
    )
    Path("total.csv").write_text(f"{PLAIN}Total,1234.25,1230\n")
    await agent.does("data_query", "looks like a total", sql="FROM 'total.csv'")
    Path("column.csv").write_text("price\n1,5\n2\n3,25\n")
    await agent.does("data_query", "6.75", sql="SELECT sum(price) FROM 'column.csv'")
    await agent.does(
        "data_query",
        "é;,plain.csv",
        sql="CREATE TABLE t AS SELECT 'é;', 'plain.csv'; FROM t; -- end",
    )
    await agent.fails("data_query", "gone.csv", sql="FROM 'gone.csv'")
    await agent.fails("data_query", "SELEC", sql="SELEC 1")
    await agent.does("data_query", "The whole is in", "19999", sql="FROM range(20000)")
