#!/usr/bin/env python3
"""Measures the figures in docs/catalog-stations.md. Run it from the top of the checkout, after `make build`.

Each trial simulates radars with biases that their stations file lacks. A catalogue is built from two sound days. Then
SOUTH fails in one of several ways, and the rest is ingested in short runs, each followed by `catalog stations`.
In the environment, ORBPIPE names another binary, and KEEP a folder in which to leave the files.
"""
import argparse
import datetime
import importlib
import itertools
import math
import os
import random
import shlex
import shutil
import statistics
import tempfile

catalog = importlib.import_module("measure-catalog")
rows, read, write, moment = catalog.rows, catalog.read, catalog.write, catalog.moment

HOUR = datetime.timedelta(hours=1)
SOUND_HOURS = 48
TYPICAL = {"range": 0.15, "azimuth": 0.05, "elevation": 0.05, "time": 0.03}
TABLES = {"NORTH": "survey-radars", "SOUTH": "survey-radars", "ARCTIC": "two-arrays", "TIRA": "sensors"}
# Each gives what is added to SOUTH's columns so many hours after the fault began. Noise is in range.
# None drops the detection.
FAULTS = {
    "none": lambda hours: {},
    "clock-10ms": lambda hours: {"time": 0.01},
    "clock-0.1s": lambda hours: {"time": 0.1},
    "clock-1s": lambda hours: {"time": 1},
    "clock-37s": lambda hours: {"time": -37},
    "clock-1h": lambda hours: {"time": 3600},
    "clock-1s-for-12h": lambda hours: {"time": 1 if hours < 12 else 0},
    "clock-1s-a-day": lambda hours: {"time": hours / 24},
    "range-300m": lambda hours: {"range": 0.3},
    "elevation-0.1deg": lambda hours: {"elevation": 0.1},
    "range-noise-100m": lambda hours: {"noise": 0.1},
    "silence": lambda hours: None,
}


class Trial(catalog.Trial):
    def __init__(self, stem, options, seed):
        super().__init__(stem, str(options.start), None, options.count)
        self.begin, self.hours = datetime.datetime.fromisoformat(self.start), 24 * options.days
        self.forces, self.stations, draw = shlex.split(options.forces), stem + "-stations.csv", random.Random(seed)
        sensors = [next(s for s in read(f"testdata/examples/{TABLES[name]}.csv") if s["station"] == name)
                   for name in options.radars.split(",")]
        sensors = [{column: s[column] for column in next(read(catalog.RADARS))} for s in sensors]
        write(self.stations, sensors)
        self.biases = {s["station"]: {kind: draw.gauss(0, size) for kind, size in TYPICAL.items()} for s in sensors}
        self.radars = write(stem + "-sensors.csv", (
            s | {"bias_" + kind: bias for kind, bias in self.biases[s["station"]].items()} for s in sensors))
        if options.elements:
            newest = sorted(rows("source", options.elements), key=lambda e: e["epoch"])[-15000:]
            population = draw.sample([e for e in newest if catalog.perigee_height(e) < 2000], self.count)
        else:
            population = rows("population", "--epoch", self.start, "--count", str(self.count), "--seed", str(seed))
        self.simulate(population, f"{options.days}d", "--seed", str(seed), *self.forces)
        self.true = {t["tracklet_id"]: t for t in read(self.truth)}
        self.sound_alarms, self.sound_db = self.follow(FAULTS["none"], range(0, SOUND_HOURS + 1, 6)), stem + "-sound.db"
        shutil.move(self.db, self.sound_db)

    def hour(self, row):
        return (moment(row["time"]) - self.begin) / HOUR

    def spoil(self, detection, fault):
        hours = self.hour(self.true[detection["tracklet_id"]]) - SOUND_HOURS
        added = fault(hours) if detection["station"] == "SOUTH" and hours >= 0 else {}
        if added is None:
            return None
        if "noise" in added:
            added = {"range": random.gauss(0, added["noise"])}
        time = moment(detection["time"]) + datetime.timedelta(seconds=added.pop("time", 0))
        return detection | {kind: float(detection[kind]) + by for kind, by in added.items()} | {"time": f"{time.isoformat()}Z"}

    def follow(self, fault, hours):
        """Ingests a run between each two hours. It gives the hour and the row of each station that was then not ok,
        or had stepped meanwhile."""
        alarms, runs = [], {end: [] for end in hours[1:]}
        ends = {name: next((end for end in hours if self.hour(t) < end), None) for name, t in self.true.items()}
        for d in read(self.detections):
            if ends[d["tracklet_id"]] in runs and (spoilt := self.spoil(d, fault)):
                runs[ends[d["tracklet_id"]]].append(spoilt)
        for end, run in runs.items():
            if run:
                rows("catalog", "ingest", "--db", self.db, "--stations", self.stations, *self.forces,
                     write(self.stem + "-run.csv", sorted(run, key=lambda d: moment(d["time"]))))
                self.health = {s["station"]: s for s in rows("catalog", "stations", "--db", self.db)}
                alarms += [(end, s) for s in self.health.values() if s["status"] != "ok" or s["stepped"]]
        return alarms

    def bias_errors(self, fault):
        """Gives SOUTH's, each with its sigma. Only differences between clocks can be seen."""
        south, added = self.health["SOUTH"], fault(self.hours - SOUND_HOURS) or {}
        errors = {kind: float(south["bias_" + kind]) - bias - added.get(kind, 0) for kind, bias in self.biases["SOUTH"].items()}
        other = next(name for name in self.health if name != "SOUTH")
        errors["time"] -= float(self.health[other]["bias_time"]) - self.biases[other]["time"]
        return " ".join(f"{kind} {error:.4f}±{float(south['sigma_bias_' + kind]):.4f}" for kind, error in errors.items())

    def orbit_errors(self):
        """Scores every orbit that a tracklet gave after the fault began, even if it was mended later."""
        history = [(h, self.true.get(h["tracklet_id"])) for h in rows("catalog", "history", "--db", self.db)]
        pairs = [(h, t) for h, t in history if t and self.hour(t) >= SOUND_HOURS and h["event"] in ("linked", "correlated")]
        chi_squares = [catalog.chi_square(h, t) for h, t in pairs]
        misses = [math.dist(catalog.position(h), [float(t[a]) + catalog.lag(h, t) * float(t["v" + a]) for a in catalog.AXES])
                  for h, t in pairs]
        return (f"median {1000 * statistics.median(misses):.0f} m, {sum(c < 7.815 for c in chi_squares) / len(pairs):.0%} "
                f"inside 95%, {sum(c > 31.8 for c in chi_squares)} of {len(pairs)} beyond five sigmas")

    def run(self, name):
        random.seed(1)
        shutil.copy(self.sound_db, self.db)
        hours = [SOUND_HOURS + h for h in (0, 0.25, 0.5, 1, 2, 3, 4, 6, 9)] + list(range(SOUND_HOURS + 12, self.hours + 1, 6))
        alarms = self.follow(FAULTS[name], hours)
        true = [(hour, s) for hour, s in alarms if s["station"] == "SOUTH" and name != "none"]
        false = [alarm for alarm in self.sound_alarms + alarms if alarm not in true]
        score, south = self.score(), self.health["SOUTH"]
        return {
            "noticed": f"within {true[0][0] - SOUND_HOURS} h" if true else "never",
            "statuses": " ".join(status for status, _ in itertools.groupby(s["status"] for _, s in true)),
            "last": f"{south['status']} {south['reason']}",
            "false alarms": f"{len(false)}" + "".join(f" ({s['station']} at {hour} h: {s['reason']})" for hour, s in false[:1]),
            "duplicates": score["duplicate objects"], "wrong": score["wrong links"], "pending": score["pending"],
            "events": sum(e["event"] != "decay" for e in rows("catalog", "events", "--db", self.db)),
            "orbits": self.orbit_errors(), "bias errors": self.bias_errors(FAULTS[name]),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", metavar="FAULT", nargs="*", default=FAULTS, help="default: " + " ".join(FAULTS))
    parser.add_argument("--count", type=int, default=100, help="of objects (default 100)")
    parser.add_argument("--days", type=int, default=4, help="in all (default 4)")
    parser.add_argument("--seeds", default="1", help="such as 1,2,3")
    parser.add_argument("--radars", default="NORTH,SOUTH", help="SOUTH and any of NORTH, ARCTIC and TIRA")
    parser.add_argument("--start", type=datetime.date.fromisoformat, default="2023-02-10")
    parser.add_argument("--elements", help="a file of element sets to draw from, in place of `population`")
    parser.add_argument("--forces", default="", help="flags for both the simulation and the catalogue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in options.seeds.split(","):
            trial = Trial(f"{os.environ.get('KEEP', scratch)}/{options.count}-{seed}", options, int(seed))
            for name in options.faults:
                summary = "; ".join(f"{figure} {value}" for figure, value in trial.run(name).items())
                print(f"{name}, seed {seed}: {summary}", flush=True)


if __name__ == "__main__":
    main()
