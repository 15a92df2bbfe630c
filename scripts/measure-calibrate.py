#!/usr/bin/env python3
"""Measures how honest calibrate's sigmas are, for docs/calibrate.md. Run it from the top of the checkout, after `make build`.

    scripts/measure-calibrate.py [FIRST-SEED]     ORBPIPE, in the environment, names another binary

Each trial draws a population and three radars' biases, simulates, and calibrates. Exits 1 unless, in each case, the RMS of
the errors over their sigmas is from 0.5 to 1.3.
"""
import csv
import io
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile

ORBPIPE = os.path.abspath(os.environ.get("ORBPIPE", "bin/orbpipe"))
SITE = "station,latitude,longitude,height_m,sigma_range,sigma_azimuth,sigma_elevation,sigma_range_rate"
SITES = {
    "NORTH": "50.62,7.13,293,0.010,0.01,0.01,0.001",
    "SOUTH": "-45.04,170.10,650,0.025,0.03,0.03,0.002",
    "ARCTIC": "69.58,19.23,86,0.020,0.05,0.05,0.001",
}
RADAR = {
    "mode": "scan", "power_kw": 2700, "gain_db": 55, "wavelength_m": 0.1, "pulse_ms": 2, "pulses": 100, "bandwidth_mhz": 5,
    "boresight_azimuth": 0, "boresight_elevation": 90, "max_scan": 75, "min_detections": 5,
}
BIASES = {"bias_range": 0.15, "bias_azimuth": 0.05, "bias_elevation": 0.05, "bias_time": 0.03}
CASES = [  # name, trials, objects, span, seconds between detections, seconds a tracklet, element sets as the reference
    ("4 objects, 2 days", 15, 4, "2d", 3, 30, False),
    ("3 objects, 2 days, whole passes", 8, 3, "2d", 10, 400, False),
    ("1 object, 1 day", 20, 1, "1d", 3, 30, False),
    ("100 element sets, 1 hour", 6, 100, "1h", 3, 30, True),
]


def run(*args, into=None):
    text = subprocess.run([ORBPIPE, *map(str, args)], check=True, capture_output=True, text=True).stdout
    return write(into, [text]) if into else text


def write(name, lines):
    with open(name, "w") as file:
        file.write("\n".join(lines))
    return name


def trial(seed, count, span, interval, length, with_sets):
    """Gives the column, the error and the sigma of each bias that was found."""
    random.seed(seed)
    truth = {name: {column: random.gauss(0, sigma) for column, sigma in BIASES.items()} for name in SITES}
    truth["NORTH"]["bias_time"] = 0
    radar = {**RADAR, "interval_s": interval, "track_s": length}
    sensors = write("sensors.csv", [",".join([SITE, *BIASES, *radar])] + [
        ",".join(map(str, [name, site, *truth[name].values(), *radar.values()])) for name, site in SITES.items()])
    sites = write("sites.csv", [SITE] + [f"{name},{site}" for name, site in SITES.items()])
    orbits = run("population", "--epoch", "2023-02-10", "--count", count, "--seed", seed, "--min-size", 0.5, into="orbits.csv")
    seen = run("simulate", "--sensors", sensors, "--from", "2023-02-10", "--for", span, "--seed", seed, "--object-ids", orbits,
               into="seen.csv")
    with open(seen) as file:
        if len(file.readlines()) < 2:  # the orbits are out of the radars' sight
            return
    reference = ["--reference", run("tle", "--for", "1d", orbits, into="sets.tle")] if with_sets else []
    for row in csv.DictReader(io.StringIO(run("calibrate", "--stations", sites, *reference, seen))):
        for column, bias in truth[row["station"]].items():
            if row[column] and float(row["sigma_" + column]):
                yield column, float(row[column]) - bias, float(row["sigma_" + column])


def main():
    seed, honest = int(sys.argv[1]) if sys.argv[1:] else 1, True
    for name, trials, *case in CASES:
        found = [bias for i in range(trials) for bias in trial(seed + i, *case)]
        seed += trials
        rms = math.sqrt(statistics.mean((error / sigma) ** 2 for _, error, sigma in found))
        sigmas = {column: [sigma for c, _, sigma in found if c == column] for column in BIASES}
        medians = ", ".join(f"{column} {statistics.median(own):.2g}" for column, own in sigmas.items() if own)
        print(f"{name}: {len(found)} biases, {rms:.2f} sigmas RMS; median sigmas: {medians}", flush=True)
        honest = honest and 0.5 <= rms <= 1.3
    return 0 if honest else 1


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.exit(main())
