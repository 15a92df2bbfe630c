#!/usr/bin/env python3
"""Checks orbpipe's Parquet against pyarrow and DuckDB, which it needs. Run it from the top of the checkout.

    scripts/check-parquet.py              has orbpipe read their files in many layouts, and them read orbpipe's
    scripts/check-parquet.py --fixtures   renews the few files in testdata/parquet that the tests read

ORBPIPE, in the environment, names another binary than bin/orbpipe. Each expected cell is stated here beside its value.
"""
import csv
import datetime as dt
import decimal
import io
import itertools
import os
import pathlib
import struct
import subprocess
import sys
import tempfile
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ORBPIPE = os.environ.get("ORBPIPE", "bin/orbpipe")
MOMENT = dt.datetime(2013, 11, 22, 9, 30, 49, 250000)
ISO = "2013-11-22T09:30:49.250Z"
UUID = "00112233-4455-6677-8899-aabbccddeeff"
D = decimal.Decimal


def halves(*values):
    return pa.Array.from_buffers(pa.float16(), len(values) + 1, [
        pa.py_buffer(bytes([(1 << len(values)) - 1])), pa.py_buffer(struct.pack(f"<{len(values) + 1}e", *values, 0))])


def column(kind, *values):
    return pa.array([*values, None], kind)


# Each column has two values and a null, and the cells that the two must give.
ARROW = {
    "boolean": (column(pa.bool_(), True, False), "true", "false"),
    "int8": (column(pa.int8(), -128, 127), "-128", "127"),
    "int16": (column(pa.int16(), -32768, 7), "-32768", "7"),
    "int32": (column(pa.int32(), -2**31, 7), "-2147483648", "7"),
    "int64": (column(pa.int64(), -2**63, 2**63 - 1), "-9223372036854775808", "9223372036854775807"),
    "uint8": (column(pa.uint8(), 255, 0), "255", "0"),
    "uint16": (column(pa.uint16(), 65535, 0), "65535", "0"),
    "uint32": (column(pa.uint32(), 2**32 - 1, 0), "4294967295", "0"),
    "uint64": (column(pa.uint64(), 2**64 - 1, 0), "18446744073709551615", "0"),
    "half": (halves(1.5, -65504), "1.5", "-65504"),
    "odd_half": (halves(2**-24, float("-inf")), "5.960464477539063e-08", "-Inf"),
    "single": (column(pa.float32(), 0.1, float("nan")), "0.1", ""),
    "double": (column(pa.float64(), 0.1, float("inf")), "0.1", "+Inf"),
    "decimal9": (column(pa.decimal128(9, 2), D("-1234567.89"), D("0.05")), "-1234567.89", "0.05"),
    "decimal18": (column(pa.decimal128(18, 0), D(10**18 - 1), D(-1)), "9" * 18, "-1"),
    "decimal76": (column(pa.decimal256(76, 3), D("-" + "9" * 73 + ".001"), D(0)), "-" + "9" * 73 + ".001", "0.000"),
    "day": (column(pa.date32(), MOMENT.date(), dt.date(1, 1, 1)), "2013-11-22", "0001-01-01"),
    "clock_ms": (column(pa.time32("ms"), MOMENT.time(), dt.time()), "09:30:49.25", "00:00:00"),
    "clock_us": (column(pa.time64("us"), MOMENT.time(), dt.time(23, 59, 59, 999999)), "09:30:49.25", "23:59:59.999999"),
    "clock_ns": (column(pa.time64("ns"), 1000, 0), "00:00:00.000001", "00:00:00"),
    "stamp_ms": (column(pa.timestamp("ms"), MOMENT, -1), ISO, "1969-12-31T23:59:59.999Z"),
    "stamp_us": (column(pa.timestamp("us", "+01:00"), MOMENT, -1), ISO, "1969-12-31T23:59:59.999999Z"),
    "stamp_ns": (column(pa.timestamp("ns", "UTC"), MOMENT, 1000), ISO, "1970-01-01T00:00:00.000001Z"),
    "text": (column(pa.string(), 'Zürich, "x"\ny', "7.10"), 'Zürich, "x"\ny', "7.10"),
    "large_text": (column(pa.large_string(), "00010", ""), "00010", ""),
    "category": (column(pa.string(), "a", "b").dictionary_encode(), "a", "b"),
    "bytes": (column(pa.binary(), b"\xff\x00", b"plain"), "ff00", "plain"),
    "fixed": (column(pa.binary(2), b"\x00\x3e", b"ok"), "003e", "ok"),
    "uuid": (column(pa.uuid(), uuid.UUID(UUID).bytes, bytes(16)), UUID, str(uuid.UUID(int=0))),
    "json": (column(pa.json_(), '{"a":1}', "[]"), '{"a":1}', "[]"),
    "nothing": (pa.nulls(3), "", ""),
    "list": (column(pa.list_(pa.float64()), [1.5, None, float("nan"), float("inf")], []), '[1.5,null,null,"+Inf"]', "[]"),
    "lists": (column(pa.list_(pa.list_(pa.string())), [["1", 'b"'], [], None, [""]], [[None]]),
              '[["1","b\\""],[],null,[""]]', "[[null]]"),
    "record": (column(pa.struct({"b": pa.int8(), "a": pa.list_(pa.struct({"t": pa.timestamp("ms"), "u": pa.bool_()}))}),
                      {"b": 1, "a": [{"t": MOMENT, "u": True}, None]}, {}),
               '{"b":1,"a":[{"t":"%s","u":true},null]}' % ISO, '{"b":null,"a":null}'),
    "map": (column(pa.map_(pa.string(), pa.int8()), [("a", 1), ("b", None)], []),
            '[{"key":"a","value":1},{"key":"b","value":null}]', "[]"),
}

# The type, two values in SQL, and their cells.
DUCK = {
    "boolean": ("boolean", "true", "false", "true", "false"),
    "tiny": ("tinyint", "-128", "127", "-128", "127"),
    "int": ("integer", "-2147483648", "2147483647", "-2147483648", "2147483647"),
    "big": ("bigint", "-9223372036854775808", "9223372036854775807", "-9223372036854775808", "9223372036854775807"),
    "uint": ("uinteger", "4294967295", "0", "4294967295", "0"),
    "ubig": ("ubigint", "18446744073709551615", "0", "18446744073709551615", "0"),
    "huge": ("hugeint", "1099511627776", "-1", "1099511627776", "-1"),
    "single": ("float", "0.1", "'nan'", "0.1", ""),
    "double": ("double", "0.1", "'-inf'", "0.1", "-Inf"),
    "decimal4": ("decimal(4, 1)", "-999.9", "0.5", "-999.9", "0.5"),
    "decimal18": ("decimal(18, 3)", "-1.001", "0", "-1.001", "0.000"),
    "decimal38": ("decimal(38, 2)", "'-" + "9" * 36 + ".01'", "1", "-" + "9" * 36 + ".01", "1.00"),
    "day": ("date", "'2013-11-22'", "'infinity'", "2013-11-22", "infinity"),
    "clock": ("time", "'09:30:49.25'", "'24:00:00'", "09:30:49.25", "24:00:00"),
    "zoned_clock": ("timetz", "'09:30:49+00'", "'00:00:00+00'", "09:30:49", "00:00:00"),
    "stamp": ("timestamp", "'2013-11-22 09:30:49.25'", "'-infinity'", ISO, "-infinity"),
    "stamp_s": ("timestamp_s", "'2013-11-22 09:30:49'", "'1000-01-01'", "2013-11-22T09:30:49.000Z", "1000-01-01T00:00:00Z"),
    "stamp_ms": ("timestamp_ms", "'2013-11-22 09:30:49.25'", "'1960-01-01'", ISO, "1960-01-01T00:00:00.000Z"),
    "stamp_ns": ("timestamp_ns", "'2013-11-22 09:30:49.25'", "'1970-01-01 00:00:00.000000001'", ISO,
                 "1970-01-01T00:00:00.000000001Z"),
    "zoned": ("timestamptz", "'2013-11-22 10:30:49.25+01'", "'infinity'", ISO, "infinity"),
    "span": ("interval", "'1 day 1.5 seconds'", "'1 year 2 days 3 seconds'", "86401.5", "P12M2DT3S"),
    "text": ("varchar", "'Zürich'", "'7.10'", "Zürich", "7.10"),
    "choice": ("enum('a', 'b')", "'b'", "'a'", "b", "a"),
    "bytes": ("blob", "'\\xff\\x00'", "'plain'", "ff00", "plain"),
    "uuid": ("uuid", f"'{UUID}'", "'ffffffff-0000-0000-0000-000000000000'", UUID, "ffffffff-0000-0000-0000-000000000000"),
    "json": ("json", "'{\"a\":1}'", "'[]'", '{"a":1}', "[]"),
    "list": ("integer[]", "[1, null, 3]", "[]", "[1,null,3]", "[]"),
    "vector": ("double[2]", "[1.5, 2]", "[0, null]", "[1.5,2]", "[0,null]"),
    "record": ("struct(b integer, a varchar[])", "{b: 1, a: ['x']}", "{b: null, a: null}",
               '{"b":1,"a":["x"]}', '{"b":null,"a":null}'),
    "map": ("map(varchar, integer)", "map {'a': 1}", "map {}", '[{"key":"a","value":1}]', "[]"),
}


def expected(columns, copies=1):
    rows = [[c[-2] for c in columns.values()], [c[-1] for c in columns.values()], [""] * len(columns)]
    return [["n", *columns]] + [[str(n), *row] for n, row in enumerate(rows * copies)]


def write_arrow(path, columns=ARROW, copies=1, empty_groups=False, **options):
    table = pa.table({name: c[0] for name, c in columns.items()})
    table = pa.concat_tables([table] * copies).combine_chunks().add_column(0, "n", pa.array(range(3 * copies)))
    with pq.ParquetWriter(path, table.schema, store_schema=False, write_statistics=False, **options) as writer:
        for part in [table[:0], table[:1], table[:0], table[1:], table[:0]] if empty_groups else [table]:
            writer.write_table(part, row_group_size=2500)


def write_duck(path, options, copies=1):
    cells = ", ".join(f'[cast({c[1]} as {c[0]}), cast({c[2]} as {c[0]}), null][range % 3 + 1] "{name}"'
                      for name, c in DUCK.items())
    rows = f"select range n, {cells} from range({3 * copies}) order by n"
    duckdb.sql(f"copy ({rows}) to '{path}' (format parquet, {options})")


def write_fixtures(folder):
    folder.mkdir(exist_ok=True)
    write_arrow(folder / "arrow-1.parquet", version="1.0", data_page_version="1.0", use_deprecated_int96_timestamps=True)
    write_arrow(folder / "arrow-2.parquet", version="2.6", data_page_version="2.0", compression="zstd")
    write_duck(folder / "duck-1.parquet", "parquet_version v1")
    write_duck(folder / "duck-2.parquet", "parquet_version v2, dictionary_size_limit 0")
    for name, columns in ("arrow", ARROW), ("duck", DUCK):
        with open(folder / f"{name}.csv", "w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(expected(columns))
    table = pa.table({"time": pa.array([MOMENT] * 2, pa.timestamp("ms")), "site": ["Wachtberg"] * 2})
    with pq.ParquetWriter(folder / "local.parquet", table.schema, compression="none", write_page_checksum=True,
                          store_schema=False) as writer:
        for part in table[:0], table, table[:0]:
            writer.write_table(part)
    pq.write_table(table[:0], folder / "empty.parquet", store_schema=False)


def differences(path, wanted):
    run = subprocess.run([ORBPIPE, "source", path], capture_output=True)
    if run.returncode:
        return {run.stderr.decode().strip()}
    got = list(csv.reader(io.StringIO(run.stdout.decode(), newline="")))
    if len(got) != len(wanted):
        return {f"{len(got)} lines, not {len(wanted)}"}
    return {f"{name}: {a!r}, not {b!r}" for one, other in zip(got, wanted)
            for name, a, b in zip(wanted[0], one, other, strict=True) if a != b}


def arrow_layouts():
    for version, page, codec in itertools.product(["1.0", "2.4", "2.6"], ["1.0", "2.0"],
                                                  ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]):
        yield dict(version=version, data_page_version=page, compression=codec, use_dictionary=codec != "gzip")
    encodings = [
        {"int32": "DELTA_BINARY_PACKED", "int64": "DELTA_BINARY_PACKED", "uint64": "DELTA_BINARY_PACKED",
         "boolean": "RLE", "text": "DELTA_LENGTH_BYTE_ARRAY", "bytes": "DELTA_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY",
         "decimal76": "DELTA_BYTE_ARRAY"},
        dict.fromkeys(["single", "double"], "BYTE_STREAM_SPLIT"),
        dict.fromkeys(["int32", "int64", "half", "fixed", "decimal76"], "BYTE_STREAM_SPLIT"),
    ]
    for page, options in itertools.product(["1.0", "2.0"], [
        dict(empty_groups=True), dict(empty_groups=True, use_dictionary=False), dict(store_decimal_as_integer=True),
        dict(use_deprecated_int96_timestamps=True), dict(use_compliant_nested_type=False),
        dict(write_page_checksum=True, write_page_index=True), dict(data_page_size=64, write_batch_size=10),
        dict(dictionary_pagesize_limit=8, write_batch_size=10),
        *(dict(use_dictionary=False, column_encoding=e) for e in encodings),
    ]):
        yield dict(data_page_version=page, **options)


def check_reading(path):
    for options in arrow_layouts():
        columns = dict(ARROW)
        plain = not options.get("use_dictionary", True) or "dictionary_pagesize_limit" in options
        if plain and options["data_page_version"] == "2.0":
            del columns["record"]  # pyarrow counts no nulls in such a page of a list of records, so it is refused
        write_arrow(path, columns, copies=1000, **options)
        yield f"pyarrow {options}", differences(path, expected(columns, 1000))
    for version, codec, more in itertools.product([1, 2], ["uncompressed", "snappy", "gzip", "brotli", "zstd", "lz4_raw"],
                                                  ["", ", dictionary_size_limit 0, row_group_size 2048"]):
        options = f"parquet_version v{version}, compression {codec}{more}"
        write_duck(path, options, copies=1000)
        yield f"DuckDB {options}", differences(path, expected(DUCK, 1000))
    write_arrow(path)
    pq.write_table(pq.read_table(path)[:0], path)
    yield "pyarrow without rows", differences(path, expected(ARROW, 0))
    write_duck(path, "parquet_version v1", copies=0)
    yield "DuckDB without rows", differences(path, expected(DUCK, 0))


def check_writing(path):
    columns = {
        "time": (ISO, MOMENT.replace(tzinfo=dt.UTC)), "count": ("-9223372036854775808", -2**63), "range": ("900", 900.0),
        "share": ("0.1", 0.1), "flag": ("true", True), "tracklet_id": ("7.10", "7.10"), "run_id": ("12E3", "12E3"),
        "object_id": ("00010", "00010"), "long": ("12345678901234567891", "12345678901234567891"),
        "note": ("Zürich", "Zürich"), "leap": ("2016-12-31T23:59:60.000Z", "2016-12-31T23:59:60.000Z"), "none": ("", None),
    }
    for copies in 0, 1, 70000:  # the last makes two row groups
        text = ",".join(["n", *columns]) + "\n"
        text += (",".join(["1", *(c[0] for c in columns.values())]) + "\n2" + "," * len(columns) + "\n") * copies
        wanted = [{"n": 1} | {name: c[1] for name, c in columns.items()}, {"n": 2} | dict.fromkeys(columns)] * copies
        subprocess.run([ORBPIPE, "sink", path], input=text.encode(), check=True)
        duckdb.sql("set timezone = 'UTC'")
        for name, table in [("pyarrow", pq.read_table(path, page_checksum_verification=True)),
                            ("DuckDB", duckdb.sql(f"from '{path}'").to_arrow_table())]:
            same = table.column_names == ["n", *columns] and table.to_pylist() == wanted
            yield f"{name} reads {2 * copies} rows", set() if same else {f"it gives {table[:1].to_pylist()}"}


def main():
    if sys.argv[1:] == ["--fixtures"]:
        return write_fixtures(pathlib.Path("testdata/parquet"))
    with tempfile.TemporaryDirectory() as folder:
        path = folder + "/file.parquet"
        results = [*check_reading(path), *check_writing(path)]
    failed = [(name, faults) for name, faults in results if faults]
    for name, faults in failed:
        print(name, *sorted(faults)[:5], sep="\n    ")
    print(f"{len(results) - len(failed)} of {len(results)} agree (pyarrow {pa.__version__}, DuckDB {duckdb.__version__})")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
