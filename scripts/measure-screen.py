#!/usr/bin/env python3
"""Measures how often the true miss of an approach lies within its predicted covariance, for docs/screen.md.
Run it from the top of the checkout, after `make build`. ORBPIPE, in the environment, names another binary.

    scripts/measure-screen.py [OBJECTS [FORCE-FLAG…]]

Two radars watch a crowded shell for three days. `od` fits it, and `screen` predicts the next two days. The flags, such
as --atmosphere harris-priester, apply to the truth alone, so that the fit's model is wrong as it is under a real sky.
Exits 1 if fewer than 90% of the true misses lie within the 95% ellipse.
"""
import collections
import csv
import datetime
import math
import os
import statistics
import subprocess
import sys
import tempfile

ORBPIPE = os.path.abspath(os.environ.get("ORBPIPE", "bin/orbpipe"))
RADARS = os.path.abspath("testdata/examples/two-arrays.csv")
OBJECTS, TRUTH = sys.argv[1] if len(sys.argv) > 1 else "200", " ".join(sys.argv[2:])
SPAN = "--from 2023-02-13 --for 2d"


def orbpipe(line):
    return list(csv.DictReader(subprocess.run([ORBPIPE, *line.split()], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()))


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def cross(a, b):
    return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]


def unit(a):
    return [x / math.hypot(*a) for x in a]


def relative(row, names):
    return [float(row["other_" + n]) - float(row[n]) for n in names]


def chi_square(predicted, true):
    """Of the true miss vector less the predicted one, in the plane of the encounter and under both covariances."""
    def miss(row):
        # Each on its own axes, since the plane turns with the orbits between the two times.
        normal = unit(relative(row, ("vx", "vy", "vz")))
        level = unit(cross(normal, [float(row[n]) for n in "xyz"]))
        axes = level, cross(normal, level)
        return axes, [dot(axis, relative(row, "xyz")) for axis in axes]

    covariance = [[sum(float(predicted[f"{p}cov_{max(i, j)}_{min(i, j)}"]) for p in ("", "other_")) for j in "xyz"] for i in "xyz"]
    (axes, expected), (_, actual) = miss(predicted), miss(true)
    (a, b), (_, c) = [[dot(u, [dot(row, v) for row in covariance]) for v in axes] for u in axes]
    x, y = actual[0] - expected[0], actual[1] - expected[1]
    return (c * x * x - 2 * b * x * y + a * y * y) / (a * c - b * b)


def seconds(row):
    return datetime.datetime.fromisoformat(row["time"]).timestamp()


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    orbpipe(f"population --epoch 2023-02-10 --count {OBJECTS} --min-altitude 550 --max-altitude 650 --min-size 0.5 then sink truth.csv")
    orbpipe(f"simulate --sensors {RADARS} --from 2023-02-10 --for 3d --object-ids {TRUTH} truth.csv then od --stations {RADARS} then sink fits.csv")
    predicted = orbpipe(f"screen {SPAN} --within 30 fits.csv")
    true = collections.defaultdict(list)
    for row in orbpipe(f"screen {SPAN} --within 100 {TRUTH} truth.csv"):
        true[row["object_id"], row["other_id"]].append(row)

# An approach that did not happen at all counts as outside every ellipse.
squares = [min((chi_square(p, t) for t in true[p["object_id"], p["other_id"]] if abs(seconds(t) - seconds(p)) < 300), default=math.inf)
           for p in predicted if p["status"] == "ok"]
within = {share: statistics.mean(s <= -2 * math.log(1 - share) for s in squares) for share in (0.5, 0.95, 0.99)}
print(f"{len(squares)} approaches, and {len(predicted) - len(squares)} more that are poor; median chi-square {statistics.median(squares):.2f} (ideal 1.39)")
print(", ".join(f"{got:.1%} within the {share:.0%} ellipse" for share, got in within.items()))
sys.exit(within[0.95] < 0.9)
