#!/usr/bin/env python3
"""Measures the figures of docs/catalog.md. Run it from the top of the checkout, after `make build`.

ELEMENTS is a file of real element sets, such as a published catalogue. The script keeps those with a perigee below
2,000 km and an epoch at most 14 days before START. For each COUNT it draws that many, simulates three days of two
survey radars, builds a catalogue from nothing and scores it.

In the environment, ORBPIPE names another binary, and KEEP a folder in which to leave the files.
"""
import argparse
import collections
import csv
import datetime
import io
import os
import random
import subprocess
import sys
import tempfile

ORBPIPE = os.environ.get("ORBPIPE", "bin/orbpipe")
RADARS = "testdata/examples/survey-radars.csv"


def rows(*args):
    done = subprocess.run([ORBPIPE, *args], check=True, stdout=subprocess.PIPE, text=True)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def perigee_height(element_set):
    axis = (398600.8 * (86400 / (6.283185307 * float(element_set["mean_motion"]))) ** 2) ** (1 / 3)
    return axis * (1 - float(element_set["eccentricity"])) - 6378.135


def measured(*args):
    """Runs a command, and gives its wall time, CPU time and peak memory in MB."""
    # A child of this script would count the script's own memory as its peak.
    with tempfile.NamedTemporaryFile("r") as figures:
        subprocess.run(["/usr/bin/time", "-o", figures.name, "-f", "%e %U %S %M", ORBPIPE, *args],
                       check=True, stdout=subprocess.DEVNULL)
        wall, user, system, memory = map(float, figures.read().split())
    return wall, user + system, memory / 1024


def score(truth, tracklets):
    """An object stands for the true object that gave most of its tracklets. All but the largest such are duplicates."""
    source = {(t["station"], t["tracklet_id"]): t["object_id"] for t in truth}
    seen = collections.Counter(source.values())
    members = collections.defaultdict(collections.Counter)
    for t in tracklets:
        if t["object_id"]:
            members[t["object_id"]][source[t["station"], t["tracklet_id"]]] += 1
    best, wrong = collections.Counter(), 0
    for group in members.values():
        owner, count = group.most_common(1)[0]
        best[owner], wrong = max(best[owner], count), wrong + group.total() - count
    enough = [name for name, count in seen.items() if count >= 3]
    return {
        "tracklets": len(tracklets),
        "seen 3 times or more": len(enough),
        "catalogued": f"{sum(name in best for name in enough) / len(enough):.2%}",
        "duplicate objects": len(members) - len(best),
        "tracklets on the right object": f"{best.total() / len(tracklets):.2%}",
        "wrong links": wrong,
        "pending": sum(not t["object_id"] for t in tracklets),
    }


def run(folder, element_sets, start):
    names = "population.csv", "detections.csv", "truth.csv", "catalog.db"
    population, detections, truth, db = (f"{folder}/{len(element_sets)}-{name}" for name in names)
    if os.path.exists(db):
        sys.exit(f"{db} exists")
    with open(population, "w") as f:
        writer = csv.DictWriter(f, element_sets[0].keys())
        writer.writeheader()
        writer.writerows(element_sets)
    measured("simulate", "--sensors", RADARS, "--from", start, "--for", "3d", "--truth", truth, population,
             "then", "sink", detections)
    wall, cpu, memory = measured("catalog", "ingest", "--db", db, "--stations", RADARS, detections)
    with open(truth) as f:
        figures = score(list(csv.DictReader(f)), rows("catalog", "tracklets", "--db", db))
    figures |= {"ingest CPU s": round(cpu, 1), "ingest wall s": round(wall, 1), "peak MB": round(memory),
                "file MB": round(os.path.getsize(db) / 2**20)}
    summary = "; ".join(f"{name} {value}" for name, value in figures.items())
    print(f"{len(element_sets)} element sets: {summary}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("elements", metavar="ELEMENTS")
    parser.add_argument("start", metavar="START", type=datetime.date.fromisoformat, help="a date, such as 2022-08-10")
    parser.add_argument("counts", metavar="COUNT", type=int, nargs="*", default=[1000, 10000],
                        help="default: 1000 10000")
    options = parser.parse_args()
    oldest = str(options.start - datetime.timedelta(days=14))
    low = [e for e in rows("source", options.elements) if perigee_height(e) < 2000 and e["epoch"] >= oldest]
    if len(low) < max(options.counts):
        sys.exit(f"{options.elements} has only {len(low)} element sets of low orbits from {oldest} on")
    random.Random(1).shuffle(low)
    with tempfile.TemporaryDirectory() as folder:
        for count in options.counts:
            run(os.environ.get("KEEP", folder), low[:count], str(options.start))


main()
