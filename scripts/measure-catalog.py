#!/usr/bin/env python3
"""Measures the catalogue's figures in docs/. Run it from the top of the checkout, after `make build`.

ELEMENTS is a file of real element sets, such as a published catalogue, of which the newest 25,000 are used.
Each trial simulates two survey radars from START, builds a catalogue from nothing and scores it:

  survey   three days of COUNT element sets; then the last tracklet, in a run of its own
  wedge    the same for the COUNT sets whose nodes are nearest to 90°: the whole catalogue's crowding, for less
  month    thirty daily files of COUNT element sets, oldest first and newest first, also through od
  pending  one tracklet beside COUNT that belong to no object
  cloud    a day of COUNT pieces of an explosion that is a day old
  trains   three days of the COUNT largest launches that fly below 400 km
  high     six days of COUNT geostationary and as many transfer orbits, under biased radars that reach them

In the environment, ORBPIPE names another binary, and KEEP a folder in which to leave the files. Simulations that
are there already are used again.
"""
import argparse
import collections
import contextlib
import csv
import datetime
import glob
import io
import itertools
import math
import os
import random
import subprocess
import tempfile

ORBPIPE = os.environ.get("ORBPIPE", "bin/orbpipe")
RADARS = "testdata/examples/survey-radars.csv"
AXES = "x", "y", "z"
DOCKED = 5  # km within which two objects count as one craft


def rows(*args):
    done = subprocess.run([ORBPIPE, *args], check=True, stdout=subprocess.PIPE, text=True)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def read(path):
    with open(path) as f:
        yield from csv.DictReader(f)


def write(path, table):
    table = iter(table)
    first = next(table)
    with open(path, "w") as f:
        writer = csv.DictWriter(f, first.keys())
        writer.writeheader()
        writer.writerows(itertools.chain([first], table))
    return path


def perigee_height(element_set):
    axis = (398600.8 * (86400 / (6.283185307 * float(element_set["mean_motion"]))) ** 2) ** (1 / 3)
    return axis * (1 - float(element_set["eccentricity"])) - 6378.135


def position(row):
    return [float(row[axis]) for axis in AXES]


def moment(text):
    return datetime.datetime.fromisoformat(text[:-1][:26])


def lag(orbit, true):
    """An orbit's epoch is off its tracklet's by the estimated bias of the station's clock."""
    return (moment(orbit["epoch"]) - moment(true["epoch"])).total_seconds()


def chi_square(orbit, true):
    """Gives the squared Mahalanobis distance of a position's error, by Gaussian elimination."""
    error = [float(orbit[axis]) - float(true[axis]) - lag(orbit, true) * float(true["v" + axis]) for axis in AXES]
    covariance, total = [[float(orbit[f"cov_{max(a, b)}_{min(a, b)}"]) for b in AXES] for a in AXES], 0
    for i in range(3):
        total += error[i] ** 2 / covariance[i][i]
        for j in range(i + 1, 3):
            share = covariance[j][i] / covariance[i][i]
            error[j] -= share * error[i]
            covariance[j] = [a - share * b for a, b in zip(covariance[j], covariance[i])]
    return total


Cost = collections.namedtuple("Cost", "wall cpu memory")


def measured(*args):
    """Runs a command, and gives its wall time, CPU time and peak memory in MB."""
    # A child of this script would count the script's own memory as its peak.
    with tempfile.NamedTemporaryFile("r") as figures:
        subprocess.run(["/usr/bin/time", "-o", figures.name, "-f", "%e %U %S %M", ORBPIPE, *args],
                       check=True, stdout=subprocess.DEVNULL)
        wall, user, system, memory = map(float, figures.read().split())
    return Cost(wall, user + system, memory / 1024)


def shown(cost):
    return f"{cost.cpu:.2f} s ({cost.wall:.2f} s wall), {cost.memory:.0f} MB"


class Trial:
    """The files of one trial, whose names begin with a stem."""

    def __init__(self, stem, start, element_sets, count):
        self.stem, self.start, self.element_sets, self.count, self.radars = stem, start, element_sets, count, RADARS
        self.population, self.detections, self.truth, self.db = (
            f"{stem}-{name}" for name in ("population.csv", "detections.csv", "truth.csv", "catalog.db"))

    def simulate(self, population, span, *flags):
        write(self.population, population)
        if not os.path.exists(self.detections):
            measured("simulate", "--sensors", self.radars, "--from", self.start, "--for", span, "--truth", self.truth,
                     *flags, self.population, "then", "sink", self.detections)

    def ingest(self, *files, anew=True):
        for path in glob.glob(self.db + "*") if anew else []:
            os.remove(path)
        return measured("catalog", "ingest", "--db", self.db, "--stations", self.radars, *files)

    def split(self, part_of):
        """Writes each tracklet to the file of its part, and gives those files in order."""
        with open(self.detections) as f, contextlib.ExitStack() as stack:
            header, files, parts = next(f), {}, {t["tracklet_id"]: part_of(t) for t in read(self.truth)}
            column = header.split(",").index("tracklet_id")
            for line in f:
                part = parts[line.split(",")[column]]
                if part not in files:
                    files[part] = stack.enter_context(open(f"{self.stem}-{part}.csv", "w"))
                    files[part].write(header)
                files[part].write(line)
        return [files[part].name for part in sorted(files)]

    def score(self, truth=None):
        """An object stands for the true one that gave most of its tracklets. All but the largest such are duplicates."""
        source = {t["tracklet_id"]: t["object_id"] for t in truth or read(self.truth)}
        seen, members = collections.Counter(source.values()), collections.defaultdict(collections.Counter)
        for t in rows("catalog", "tracklets", "--db", self.db, "then", "project", "tracklet_id, object_id"):
            if t["tracklet_id"] in source:
                members[t["object_id"]][source[t["tracklet_id"]]] += 1
        pending, best, wrong = members.pop("", collections.Counter()), collections.Counter(), collections.Counter()
        for group in members.values():
            owner, count = group.most_common(1)[0]
            best[owner] = max(best[owner], count)
            wrong.update({(owner, other): count for other, count in group.items() if other != owner})
        enough, docked = [name for name, count in seen.items() if count >= 3], self.docked(wrong)
        return {
            "tracklets": len(source),
            "seen 3 times or more": len(enough),
            "catalogued": f"{sum(name in best for name in enough) / max(len(enough), 1):.2%}",
            "duplicate objects": len(members) - len(best),
            "tracklets on the right object": f"{best.total() / len(source):.2%}",
            "wrong links": wrong.total() - docked,
            "links between docked craft": docked,
            "pending": pending.total(),
        }

    def docked(self, wrong):
        """Counts the wrong links between objects that are together at the start."""
        names = {name for pair in wrong for name in pair}
        involved = [o for o in read(self.population) if o["object_id"] in names]
        if not involved:
            return 0
        states = rows("propagate", "--to", self.start, write(self.stem + "-confused.csv", involved))
        at = {s["object_id"]: position(s) for s in states if s["x"]}
        return sum(count for (a, b), count in wrong.items() if a in at and b in at and math.dist(at[a], at[b]) < DOCKED)

    def survey(self):
        self.simulate(self.element_sets[:self.count], "3d")
        last = collections.deque(read(self.truth), 1)[0]
        most, one = self.split(lambda t: int(t == last))
        whole, further = self.ingest(most), self.ingest(one, anew=False)
        events = collections.Counter(e["event"] for e in rows("catalog", "events", "--db", self.db))
        stations = {s["station"]: s["status"] for s in rows("catalog", "stations", "--db", self.db)}
        return self.score() | events | stations | {
            "ingest": shown(whole), "one more tracklet": shown(further),
            "file MB": round(os.path.getsize(self.db) / 2**20)}

    def wedge(self):
        self.element_sets = sorted(self.element_sets, key=lambda e: abs(float(e["raan"]) - 90))
        return self.survey()

    def month(self):
        self.simulate(self.element_sets[:self.count], "30d", "--object-ids")
        days = self.split(lambda t: t["time"][:10])
        costs = [self.ingest(day, anew=day == days[0]).cpu for day in days]
        figures = self.score() | {"days 4 to 6": f"{sum(costs[3:6]):.2f} s", "days 28 to 30": f"{sum(costs[-3:]):.2f} s"}
        for order, files in ("oldest first", days), ("newest first", days[::-1]):
            figures[f"od {order}"] = shown(measured("od", "--stations", self.radars, *files))
            figures[f"ingest {order}"] = shown(self.ingest(*files))
        return figures | {f"{name} newest first": value for name, value in self.score().items()}

    def pending(self):
        """Copies of a day's tracklets are moved by random times within six days, which turns their planes."""
        self.simulate(self.element_sets[:2000], "1d")
        tracklets, draw = collections.defaultdict(list), random.Random(1)
        for d in read(self.detections):
            tracklets[d["tracklet_id"]].append(d)
        start = datetime.datetime.fromisoformat(self.start)

        def moved(number, detections, seconds):
            times = [moment(d["time"]) for d in detections]
            shift = start + datetime.timedelta(seconds=seconds) - times[0]
            return [d | {"time": f"{(t + shift).isoformat()}Z", "tracklet_id": number} for d, t in zip(detections, times)]

        times, originals = sorted(draw.uniform(0, 6 * 86400) for _ in range(self.count + 1)), list(tracklets.values())
        copies = (moved(i, draw.choice(originals), seconds) for i, seconds in enumerate(times))
        whole = self.ingest(write(self.stem + "-0.csv", itertools.chain.from_iterable(itertools.islice(copies, self.count))))
        further = self.ingest(write(self.stem + "-1.csv", next(copies)), anew=False)
        return {"ingest": shown(whole), "false objects": len(rows("catalog", "list", "--db", self.db)),
                "one more tracklet": shown(further)}

    def cloud(self):
        pieces = rows("population", "--epoch", self.start, "--count", "0", "--breakups", "1", "--pieces", str(self.count),
                      "--age", "1d")
        self.simulate(pieces, "1d")
        return {"ingest": shown(self.ingest(self.detections))} | self.score()

    def trains(self):
        launches = collections.defaultdict(list)
        for e in self.element_sets:
            young = e["international_designator"][:4] == self.start[:4]
            if young and perigee_height(e) < 400 and float(e["eccentricity"]) < 0.01:
                launches[e["international_designator"][:8]].append(e)
        self.simulate([e for launch in sorted(launches.values(), key=len)[-self.count:] for e in launch], "3d")
        return {"ingest": shown(self.ingest(self.detections))} | self.score()

    def high(self):
        """Each object has a tracklet of two minutes every five to seven hours, while a radar can see it."""
        reach = {"gain_db": "75", "max_range": "45000", "max_scan": "80", "min_elevation": "10", "interval_s": "10",
                 "track_s": "120"}
        # The catalogue is not told of these biases, which have the sizes that it takes as typical.
        biases = [{"bias_range": 0.15, "bias_azimuth": -0.05, "bias_elevation": 0.05, "bias_time": 0.03},
                  {"bias_range": -0.15, "bias_azimuth": -0.05, "bias_elevation": -0.05, "bias_time": 0}]
        self.radars = write(self.stem + "-radars.csv", (radar | reach | bias for radar, bias in zip(read(RADARS), biases)))
        kinds = {"geostationary": ((0.98, 1.02), (0, 0.01)), "transfer": ((2, 2.6), (0.68, 0.8))}
        drawn = {kind: [e for e in self.element_sets if slowest < float(e["mean_motion"]) < fastest and
                        roundest <= float(e["eccentricity"]) < longest][:self.count]
                 for kind, ((slowest, fastest), (roundest, longest)) in kinds.items()}
        self.simulate([e for sets in drawn.values() for e in sets], "6d", "--numerical")
        self.radars = RADARS
        due, draw, truth = collections.defaultdict(str), random.Random(1), {}

        def is_left_out(t):
            if t["time"] < due[t["object_id"]] or int(t["detections"]) < 10:
                return 1
            later = moment(t["time"]) + datetime.timedelta(hours=draw.uniform(5, 7))
            due[t["object_id"]], truth[t["tracklet_id"]] = later.isoformat(), t
            return 0

        figures = {"ingest": shown(self.ingest(self.split(is_left_out)[0]))}
        history = rows("catalog", "history", "--db", self.db)
        for kind, sets in drawn.items():
            names = {e["object_id"] for e in sets}
            own = {name: t for name, t in truth.items() if t["object_id"] in names}
            inside = [chi_square(h, own[h["tracklet_id"]]) < 7.815 for h in history
                      if h["tracklet_id"] in own and abs(lag(h, own[h["tracklet_id"]])) < 1]
            figures |= {f"{kind} {name}": value for name, value in self.score(own.values()).items()}
            figures[f"{kind} errors inside the 95% ellipsoid"] = f"{sum(inside)} of {len(inside)}"
        return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("elements", metavar="ELEMENTS")
    parser.add_argument("start", metavar="START", type=datetime.date.fromisoformat, help="a date, such as 2022-08-10")
    parser.add_argument("counts", metavar="COUNT", type=int, nargs="*", default=[1000, 10000],
                        help="default: 1000 10000")
    parser.add_argument("--trial", choices=["survey", "wedge", "month", "pending", "cloud", "trains", "high"], default="survey")
    options = parser.parse_args()
    element_sets = sorted(rows("source", options.elements), key=lambda e: e["epoch"])[-25000:]
    random.Random(1).shuffle(element_sets)
    with tempfile.TemporaryDirectory() as folder:
        for count in options.counts:
            stem = f"{os.environ.get('KEEP', folder)}/{options.trial}-{count}"
            figures = getattr(Trial(stem, str(options.start), element_sets, count), options.trial)()
            summary = "; ".join(f"{name} {value}" for name, value in figures.items())
            print(f"{options.trial} of {count}: {summary}", flush=True)


if __name__ == "__main__":
    main()
