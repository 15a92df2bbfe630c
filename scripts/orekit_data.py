"""Starts Orekit on data files that are written from orbpipe's own tables, with the Sun and Moon from ERFA's series."""
import datetime
import re
import struct
from pathlib import Path

import erfa
import numpy
import orekit_jpype

ASTRO = Path("ops/internal/astro")
DEGREE = 70
AU, SUN_MU, MOON_MU, EARTH_PER_MOON = 149597870.7, 132712440041.9, 4902.800066, 81.30057
# Bartels' scale: the ap of each third of Kp, from 0 to 9.
AP_OF_KP = [0, 2, 3, 4, 5, 6, 7, 9, 12, 15, 18, 22, 27, 32, 39, 48, 56, 67, 80, 94, 111, 132, 154, 179, 207, 236, 300, 400]


def mjd(day):
    return (day - datetime.date(1858, 11, 17)).days


def leap_seconds():
    days = [(1972, 1, 1)] + re.findall(r"dayOf\((\d+), (\d+), (\d+)\)", Path("pipe/leap.go").read_text())
    for offset, day in enumerate((datetime.date(*map(int, d)) for d in days), 10):
        yield (f" {day.year} {day.strftime('%b').upper()}  1 =JD {mjd(day) + 2400000.5}  TAI-UTC=  {offset}.0       S"
               " + (MJD - 41317.) X 0.0      S")


def earth_orientation(days):
    table = (ASTRO / "earth/eop.bin").read_bytes()
    first, = struct.unpack_from("<i", table, 4)
    for day in days:
        x, y, ut1 = (n / 1e7 for n in struct.unpack_from("<iii", table, 12 + 12 * (mjd(day) - first)))
        yield (f"{day.year % 100:2}{day.month:2}{day.day:2} {mjd(day):8.2f} I {x:9.6f}{0:9.6f} {y:9.6f}{0:9.6f}  "
               f"I{ut1:10.7f}{0:10.7f}").ljust(187)


def gravity_field():
    yield from ["product_type gravity_field", "earth_gravity_constant 3.986004415e14", "radius 6378136.3",
                f"max_degree {DEGREE}", "errors no", "tide_system tide_free", "end_of_head"]
    pairs = struct.iter_unpack("<dd", (ASTRO / "force/egm2008.bin").read_bytes())
    for n in range(DEGREE + 1):
        for m, (c, s) in zip(range(n + 1), pairs):
            yield f"gfc {n} {m} {c if n else 1.0!r} {s!r}"


def space_weather(days):
    yield "BEGIN OBSERVED"
    for count, flux, mean, *packed in struct.iter_unpack("<HHH8B", (ASTRO / "spaceweather/indices.bin").read_bytes()[8:]):
        day = datetime.date(1950, 1, 1) + datetime.timedelta(count)
        if day == days[-1]:  # Orekit needs every section
            yield from ["END OBSERVED", "BEGIN DAILY_PREDICTED"]
        if day in days:
            ap = [max(p, 250 + (p - 250) * 50) for p in packed]
            kp = "".join(f"{numpy.interp(a, AP_OF_KP, numpy.arange(28) * 10 / 3):3.0f}" for a in ap)
            yield (f"{day:%Y %m %d}    0  0" + kp + "   0" + "".join(f"{a:4}" for a in ap) +
                   f"{round(sum(ap) / 8):4} 0.0 0   0{flux / 10:6.1f} 0" +
                   "".join(f"{f / 10:6.1f}" for f in (mean, mean, flux, mean, mean)))
    yield from ["END DAILY_PREDICTED", "BEGIN MONTHLY_FIT", "END MONTHLY_FIT"]


def ephemeris(days):
    """Gives a file in the binary layout of JPL's DE series, with the Sun at the origin and no planets."""
    span, terms, parts, record = 8, 14, 4, 8 * (2 + 3 * 3 * 14 * 4)
    start, records = mjd(days[0]) + 2400000.5, len(days) // span
    moon = lambda jd: erfa.moon98(jd, 0)["p"] * AU
    barycentre = lambda jd: erfa.epv00(jd, 0)[0]["p"] * AU + moon(jd) / (1 + EARTH_PER_MOON)
    bodies = {2: barycentre, 9: moon, 10: lambda jd: numpy.zeros((len(jd), 3))}  # by their place in the layout
    layout = [0] * 36
    for i, place in enumerate(bodies):
        layout[3 * place:3 * place + 3] = 3 + i * 3 * terms * parts, terms, parts
    per_day = 86400 ** 2 / AU ** 3
    constants = {"AU": AU, "EMRAT": EARTH_PER_MOON, "GMS": SUN_MU * per_day,
                 "GMB": MOON_MU * (1 + EARTH_PER_MOON) * per_day}
    heading = b" " * 252 + "".join(name.ljust(6) for name in constants).ljust(2400).encode()
    heading += struct.pack("<dddidd36ii", start, start + records * span, span, len(constants), AU, EARTH_PER_MOON,
                           *layout, 430)
    data = heading.ljust(record, b"\0") + struct.pack("<4d", *constants.values()).ljust(record, b"\0")
    nodes = numpy.polynomial.chebyshev.chebpts1(terms)
    for first in start + span * numpy.arange(records):
        data += struct.pack("<dd", first, first + span)
        for position in bodies.values():
            for part in range(parts):
                places = position(first + (part + (nodes + 1) / 2) * span / parts)
                data += numpy.polynomial.chebyshev.chebfit(nodes, places, terms - 1).T.astype("<f8").tobytes()
    return data


def start_orekit(folder, day):
    """Gives Orekit the data for the three weeks either side of a day."""
    days = [day + datetime.timedelta(n) for n in range(-20, 21)]
    for name, lines in (("tai-utc.dat", leap_seconds()), ("finals2000A.all", earth_orientation(days)),
                        ("egm2008.gfc", gravity_field()), ("SpaceWeather-All-v1.2.txt", space_weather(days))):
        (folder / name).write_text("\n".join(lines) + "\n")
    (folder / "lnxp2023.430").write_bytes(ephemeris(days))
    orekit_jpype.initVM()
    from java.io import File
    from org.orekit.data import DataContext, DirectoryCrawler
    DataContext.getDefault().getDataProvidersManager().addProvider(DirectoryCrawler(File(str(folder))))
