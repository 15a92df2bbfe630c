#!/usr/bin/env python3
"""Regenerates the tables embedded in ops/internal/astro/earth. Run it from the top of the checkout.

    scripts/update-earth-tables.py eop finals2000A.all    the IERS Rapid Service's daily series, from 1973
    scripts/update-earth-tables.py nutation nutation.npz  the IAU 2000A series as Skyfield stores it; needs NumPy

A new leap second also needs a row in pipe/leap.go.
"""
import math
import struct
import sys

FOLDER = "ops/internal/astro/earth/"
SMALLEST_TERM = 150  # 0.1 µas; the terms left out add up to less than 0.5 mas
NUTATION_HEADING = f"""\
# Written by scripts/update-earth-tables.py. Do not edit.
# The terms of IAU 2000A (IERS Conventions 2003, table 5.3) that move the pole by {SMALLEST_TERM // 10} µas or more.
# A row has the multipliers of the 14 fundamental arguments, then the amplitudes of the nutation in longitude (psi)
# and in obliquity (eps), in 0.1 µas. t is in Julian centuries from J2000.
#  l  l'   F   D  Om  Me  Ve   E  Ma   J  Sa   U  Ne  pA    psi sin  psi t sin    psi cos    eps cos  eps t cos    eps sin
"""


def eop(path):
    """Writes the layout that eop.go describes."""
    with open(path) as f:
        lines = [line for line in f if line[58:68].strip()]
    days = [int(float(line[7:15])) for line in lines]
    if days != list(range(days[0], days[0] + len(days))):
        sys.exit(f"{path}: the days are not consecutive")
    measured = sum(line[57] == "I" for line in lines)
    with open(FOLDER + "eop.bin", "wb") as f:
        f.write(struct.pack("<4sii", b"EOP1", days[0], measured))
        for line in lines:
            f.write(struct.pack("<iii", *(round(float(text) * 1e7) for text in (line[18:27], line[37:46], line[58:68]))))
    print(f"MJD {days[0]} to {days[-1]}, measured up to {days[measured - 1]}")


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


if len(sys.argv) != 3 or sys.argv[1] not in ("eop", "nutation"):
    sys.exit(__doc__)
{"eop": eop, "nutation": nutation}[sys.argv[1]](sys.argv[2])
