#!/usr/bin/env python3
"""Regenerates the tables embedded in ops/internal/astro. Run it from the top of the checkout.

    scripts/update-earth-tables.py                        fetches and renews both Earth orientation and space weather
    scripts/update-earth-tables.py eop [finals2000A.all]  the IERS Rapid Service's daily series, from 1973
    scripts/update-earth-tables.py weather [SW-All.csv]   CelesTrak's space weather, from 1957
    scripts/update-earth-tables.py nutation nutation.npz  the IAU 2000A series as Skyfield stores it; needs NumPy

Without a file, a table is fetched from its publisher. A new leap second also needs a row in pipe/leap.go.
"""
import csv
import datetime
import math
import struct
import sys
import urllib.request

FOLDER = "ops/internal/astro/earth/"
WEATHER = "ops/internal/astro/spaceweather/indices.bin"
EOP_URL = "https://datacenter.iers.org/data/9/finals2000A.all"
WEATHER_URL = "https://celestrak.org/SpaceData/SW-All.csv"
SMALLEST_TERM = 150  # 0.1 µas; the terms left out add up to less than 0.5 mas
NUTATION_HEADING = f"""\
# Written by scripts/update-earth-tables.py. Do not edit.
# The terms of IAU 2000A (IERS Conventions 2003, table 5.3) that move the pole by {SMALLEST_TERM // 10} µas or more.
# A row has the multipliers of the 14 fundamental arguments, then the amplitudes of the nutation in longitude (psi)
# and in obliquity (eps), in 0.1 µas. t is in Julian centuries from J2000.
#  l  l'   F   D  Om  Me  Ve   E  Ma   J  Sa   U  Ne  pA    psi sin  psi t sin    psi cos    eps cos  eps t cos    eps sin
"""


def read_lines(path, url):
    with open(path, "rb") if path else urllib.request.urlopen(url, timeout=60) as f:
        return f.read().decode("utf-8-sig").splitlines()


def replace(path, data):
    """A table only ever grows, so a shorter one comes from a partial file."""
    with open(path, "ab") as f:
        if len(data) < 0.95 * f.tell():
            sys.exit(f"{path} would shrink from {f.tell()} to {len(data)} bytes: give the whole series")
    with open(path, "wb") as f:
        f.write(data)


def eop(path=None):
    """Writes the layout that earth/eop.go describes."""
    lines = [line for line in read_lines(path, EOP_URL) if line[58:68].strip()]
    days = [int(float(line[7:15])) for line in lines]
    if days != list(range(days[0], days[0] + len(days))):
        sys.exit(f"{path or EOP_URL}: the days are not consecutive")
    measured = sum(line[57] == "I" for line in lines)
    records = [struct.pack("<iii", *(round(float(text) * 1e7) for text in (line[18:27], line[37:46], line[58:68])))
               for line in lines]
    replace(FOLDER + "eop.bin", struct.pack("<4sii", b"EOP1", days[0], measured) + b"".join(records))
    print(f"MJD {days[0]} to {days[-1]}, measured up to {days[measured - 1]}")


def weather(path=None):
    """Writes the layout that spaceweather/table.go describes."""
    rows = list(csv.DictReader(read_lines(path, WEATHER_URL)))
    days = [(datetime.date.fromisoformat(row["DATE"]) - datetime.date(1950, 1, 1)).days for row in rows]
    if days != sorted(set(days)):
        sys.exit(f"{path or WEATHER_URL}: the days are not in order")
    observed = sum(row["F10.7_DATA_TYPE"] in ("OBS", "INT") for row in rows)
    records = []
    for day, row in zip(days, rows):
        fluxes = (round(10 * float(row[name])) for name in ("F10.7_OBS", "F10.7_OBS_CENTER81"))
        ap = (row[f"AP{i}"] for i in range(1, 9))
        packed = (round(min(int(text), 250 + (int(text) - 250) / 50)) if text else 255 for text in ap)
        records.append(struct.pack("<3H8B", day, *fluxes, *packed))
    replace(WEATHER, struct.pack("<4sI", b"SPW1", observed) + b"".join(records))
    print(f"{rows[0]['DATE']} to {rows[-1]['DATE']}, observed up to {rows[observed - 1]['DATE']}")


def nutation(path):
    import numpy
    series = numpy.load(path)
    terms = [([*m, *[0] * 9], *psi, *eps) for m, psi, eps in zip(
        series["nals_t"], series["lunisolar_longitude_coefficients"], series["lunisolar_obliquity_coefficients"])]
    terms += [(m, psi[0], 0, psi[1], eps[1], 0, eps[0]) for m, psi, eps in zip(
        series["napl_t"], series["nutation_coefficients_longitude"], series["nutation_coefficients_obliquity"])]
    sin_obliquity = 0.3978
    kept = [t for t in terms if max(sin_obliquity * math.hypot(t[1], t[3]), math.hypot(t[4], t[6])) >= SMALLEST_TERM]
    with open(FOLDER + "nutation.txt", "w", encoding="utf-8") as f:
        f.write(NUTATION_HEADING)
        for multipliers, *amplitudes in kept:
            f.write("".join(f"{int(m):4}" for m in multipliers) + "".join(f"{int(a):11}" for a in amplitudes) + "\n")
    print(f"{len(kept)} of {len(terms)} terms")


match sys.argv[1:]:
    case []:
        eop()
        weather()
    case ["eop", *path] if len(path) <= 1:
        eop(*path)
    case ["weather", *path] if len(path) <= 1:
        weather(*path)
    case ["nutation", path]:
        nutation(path)
    case _:
        sys.exit(__doc__)
