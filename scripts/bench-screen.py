#!/usr/bin/env python3
"""Times `screen` beside python-sgp4 with SciPy's k-d tree, and compares their approaches.
Run it from the top of the checkout, after `make build`. It needs the packages sgp4 and scipy.

    scripts/bench-screen.py SETS.tle 2022-08-10 [--hours 24]      both programs, all against all within 5 km
    scripts/bench-screen.py SETS.tle 2022-08-10 --copies 250000   orbpipe alone, on that many synthetic objects

A synthetic object is one of the sets with a random node, perigee and anomaly. ORBPIPE, in the environment, names
another binary. Exits 1 unless orbpipe has all the baseline's approaches, in a twentieth of its CPU time.
"""
import argparse
import collections
import csv
import datetime
import os
import random
import subprocess
import sys
import tempfile
import time

import numpy
from scipy.spatial import cKDTree
from sgp4.api import Satrec, SatrecArray, accelerated, jday

ORBPIPE = os.environ.get("ORBPIPE", "bin/orbpipe")
WITHIN, STEP, FASTEST = 5, 10, 16  # km, s, km/s
SLOWEST = 0.1  # km/s; the baseline's straight lines cannot time a slower approach


def orbpipe(path, start, hours, out):
    """Screens into a file, prints the cost, and gives the CPU seconds."""
    began = time.monotonic()
    child = subprocess.Popen([ORBPIPE, "screen", "--from", start.isoformat(), "--for", f"{hours}h", "--within", str(WITHIN), path],
                             stdout=out, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("orbpipe failed")
    cpu = usage.ru_utime + usage.ru_stime
    out.seek(0)
    print(f"orbpipe: {cpu:.1f} CPU s, {time.monotonic() - began:.1f} s wall, {usage.ru_maxrss // 1024} MB, {sum(1 for _ in out) - 1} approaches")
    out.seek(0)
    return cpu


def baseline(path, start, hours):
    """Yields (number, number, seconds, distance): a tree's near pairs at each step, then straight lines."""
    with open(path, encoding="utf-8-sig") as f:
        lines = [line for line in f if line[:2] in ("1 ", "2 ")]
    sets = [Satrec.twoline2rv(*pair) for pair in zip(lines[::2], lines[1::2])]
    array, numbers = SatrecArray(sets), numpy.array([s.satnum for s in sets])
    day, fraction = jday(*start.timetuple()[:6])
    times = numpy.arange(0, hours * 3600 + STEP, STEP)
    for block in numpy.array_split(times, len(times) // 60 + 1):
        errors, positions, velocities = array.sgp4(numpy.full(len(block), day), fraction + block / 86400)
        for k, t in enumerate(block):
            good = errors[:, k] == 0
            r, v, ids = positions[good, k], velocities[good, k], numbers[good]
            i, j = cKDTree(r).query_pairs(WITHIN + FASTEST * STEP / 2, output_type="ndarray").T
            offset, drift = r[j] - r[i], v[j] - v[i]
            square = (drift * drift).sum(axis=1)
            wait = -(offset * drift).sum(axis=1) / numpy.maximum(square, 1e-30)
            miss = numpy.linalg.norm(offset + wait[:, None] * drift, axis=1)
            for n in numpy.flatnonzero((miss < WITHIN) & (abs(wait) <= STEP / 2) & (square > SLOWEST**2)):
                if 0 <= t + wait[n] < hours * 3600:
                    yield ids[i[n]], ids[j[n]], t + wait[n], miss[n]


def synthesise(path, count, out):
    listed = subprocess.run([ORBPIPE, "source", path], stdout=subprocess.PIPE, text=True, check=True).stdout
    sets, draw = list(csv.DictReader(listed.splitlines())), random.Random(1)
    writer = csv.DictWriter(out, sets[0].keys())
    writer.writeheader()
    for n in range(count):
        angles = {name: draw.uniform(0, 360) for name in ("raan", "arg_perigee", "mean_anomaly")}
        writer.writerow(draw.choice(sets) | angles | {"object_id": n + 1})
    out.flush()


def number(text):
    """Reads a catalogue number, which may be in the Alpha-5 form."""
    return int(text) if text[0].isdigit() else ("ABCDEFGHJKLMNPQRSTUVWXYZ".index(text[0]) + 10) * 10000 + int(text[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets")
    parser.add_argument("start", type=datetime.datetime.fromisoformat)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--copies", type=int)
    args = parser.parse_args()
    start = args.start.replace(tzinfo=datetime.timezone.utc)
    if not accelerated:
        sys.exit("this sgp4 lacks its compiled code, and would be an unfair baseline")
    with tempfile.TemporaryFile("w+") as out, tempfile.NamedTemporaryFile("w", suffix=".csv") as copies:
        if args.copies:
            synthesise(args.sets, args.copies, copies)
            orbpipe(copies.name, start, args.hours, out)
            return
        ours, found = orbpipe(args.sets, start, args.hours, out), collections.defaultdict(list)
        for row in csv.DictReader(out):
            seconds = (datetime.datetime.fromisoformat(row["time"]) - start).total_seconds()
            found[frozenset((number(row["object_id"]), number(row["other_id"])))].append(seconds)
    began = time.process_time()
    approaches = list(baseline(args.sets, start, args.hours))
    theirs = time.process_time() - began
    missed = [(a, b, t) for a, b, t, miss in approaches
              if miss < WITHIN - 0.01 and not any(abs(t - u) < 1 for u in found[frozenset((a, b))])]
    print(f"baseline: {theirs:.1f} CPU s, {len(approaches)} approaches, of which orbpipe lacks {len(missed)}", *missed[:10])
    print(f"orbpipe takes 1/{theirs / ours:.0f} of the time")
    sys.exit(bool(missed) or ours > theirs / 20)


main()
