#!/usr/bin/env python3
"""Measures the figures of docs/custody.md. Run it from the top of the checkout, after `make build`.

Each trial simulates three radars with unknown biases for nine days from a START, and builds a catalogue from nothing,
a day in each run. The objects burn, thrust, fall and break up at random. WEATHER is CelesTrak's SW-All.csv, which is
distorted for the true air, so that the catalogue's air is wrong. Each miss is printed, and then the figures.

In the environment, ORBPIPE names another binary, and KEEP a folder in which to leave the files. Simulations that
are there already are used again.
"""
import argparse
import collections
import datetime
import importlib
import math
import os
import random
import shutil
import statistics
import tempfile

catalog = importlib.import_module("measure-catalog")
rows, read, write, moment = catalog.rows, catalog.read, catalog.write, catalog.moment

DAYS = 9
DAY, HOUR = datetime.timedelta(days=1), datetime.timedelta(hours=1)
GRAVITY = "--gravity", "20"
CHANGE = "dv_radial", "dv_along", "dv_across"
STATE = "object_id", "epoch", "x", "y", "z", "vx", "vy", "vz"
# For each kind: how many, their heights in km, and their Cd·A/m in m²/kg.
KINDS = {
    "quiet": (25, (600, 1400), (0.005, 0.1)),
    "light": (10, (900, 1500), (0.4, 3)),
    "low": (20, (380, 520), (0.005, 0.03)),
    "falling": (10, (260, 330), (0.008, 0.03)),
    "burning": (30, (500, 900), (0.005, 0.03)),
    "thrusting": (12, (450, 620), (0.005, 0.03)),
    "parent": (1, (600, 900), (0.005, 0.03)),
}


def text(time):
    return time.isoformat(timespec="milliseconds") + "Z"


def span(event):
    return moment(event["start"]), moment(event["end"])


def overlap(one, other, slack):
    return span(one)[0] - slack <= span(other)[1] and span(other)[0] <= span(one)[1] + slack


def change(event):
    return [float(event[axis]) for axis in CHANGE]


class Trial(catalog.Trial):
    """One storm. Figures holds a list of values for each name, and is shared between trials."""

    def __init__(self, stem, start, weather, figures):
        super().__init__(stem, start, None, None)
        self.draw, self.zero, self.figures = random.Random(start), datetime.datetime.fromisoformat(start), figures
        self.air = *GRAVITY, "--space-weather", self.distorted(weather)
        self.objects, self.events, self.seen, self.falls = {}, [], {}, {}

    def spread(self, least, most):
        return math.exp(self.draw.uniform(math.log(least), math.log(most)))

    def vector(self, size):
        direction = [self.draw.gauss(0, 1) for _ in range(3)]
        return [size * x / math.hypot(*direction) for x in direction]

    def note(self, name, good, about):
        self.figures[name].append(good)
        if not good:
            print(f"{self.start}: {name}: not {about}", flush=True)

    def distorted(self, weather):
        """The storm comes three hours late, each ap is off by a factor of 1.6, and each day's flux by 10%."""
        days = [d for d in read(weather) if -5 <= (datetime.datetime.fromisoformat(d["DATE"]) - self.zero).days < 60]
        before = 0
        for d in days:
            for column in (f"AP{i}" for i in range(1, 9)):
                d[column], before = min(round(before * self.draw.lognormvariate(0, 0.5)), 400), int(d[column])
            d["F10.7_OBS"] = round(float(d["F10.7_OBS"]) * self.draw.lognormvariate(0, 0.1), 1)
        return write(self.stem + "-weather.csv", days)

    def propagate(self, orbits, time):
        return rows("propagate", *self.air, "--to", time, write(self.stem + "-orbits.csv", orbits))

    def add(self, kind, state, drag):
        name = f"{kind}{len(self.objects)}"
        self.objects[name] = {column: state[column] for column in STATE} | {
            "object_id": name, "kind": kind, "drag": drag, "radiation": 0.6 * drag}
        return name

    def happen(self, name, event, start, end, dv):
        times = {"start": text(self.zero + start * DAY), "end": text(self.zero + end * DAY)}
        self.events.append({"object_id": name, "event": event} | times | dict(zip(CHANGE, dv)))

    def populate(self):
        for kind, (count, (lowest, highest), drags) in KINDS.items():
            states = rows("population", "--epoch", self.start, "--seed", str(self.draw.getrandbits(30)), "--count",
                          str(count), "--min-altitude", str(lowest), "--max-altitude", str(highest))
            for state in states:
                name = self.add(kind, state, self.spread(*drags))
                if plan := {"burning": self.burn, "thrusting": self.thrust, "parent": self.explode}.get(kind):
                    plan(name)

    def burn(self, name):
        """Up to three burns of 3 cm/s to 10 m/s, of which two in three are along the track."""
        day = self.draw.uniform(2, 6)
        for _ in range(self.draw.randint(1, 3)):
            size = self.draw.choice([-1, 1]) * self.spread(3e-5, 1e-2)
            if day < DAYS - 1.5:
                self.happen(name, "burn", day, day, self.vector(size) if self.draw.random() < 1 / 3 else [0, size, 0])
            day += self.draw.uniform(1, 3)

    def thrust(self, name):
        day, days = self.draw.uniform(2, 4.5), self.draw.uniform(1, 3)
        acceleration = self.draw.choice([-1, 1]) * self.spread(2e-8, 2.5e-7)
        self.happen(name, "thrust", day, day + days, [0, acceleration * days * 86400, 0])

    def explode(self, name):
        """The parent is gone, and 6 to 60 pieces leave it, typically at 5 to 80 m/s."""
        day, typical = self.draw.uniform(3, 6), self.spread(0.005, 0.08)
        self.happen(name, "breakup", day, day, [0, 0, 0])
        state, = self.propagate([self.objects[name]], self.events[-1]["start"])
        for _ in range(round(self.spread(6, 60))):
            push = self.vector(typical * self.draw.lognormvariate(0, 0.6))
            self.add("piece", state | {v: float(state[v]) + dv for v, dv in zip(STATE[-3:], push)}, self.spread(0.01, 0.5))

    def observe(self):
        """Writes the detections without their objects' names, and without the parent or pieces that are not there."""
        radars = [radar | {"max_scan": 70, "false_per_hour": 0.3} for radar in read(catalog.RADARS)]
        radars.append(radars[0] | {"station": "TROPIC", "latitude": 9.4, "longitude": 167.5, "sigma_azimuth": 0.02})
        sigmas = {"bias_range": 0.15, "bias_azimuth": 0.04, "bias_elevation": 0.04, "bias_time": 0.02}
        self.radars = write(self.stem + "-biased.csv",
                            [r | {bias: self.draw.gauss(0, sigma) for bias, sigma in sigmas.items()} for r in radars])
        at = next(e["start"] for e in self.events if e["event"] == "breakup")
        manoeuvres = write(self.stem + "-events.csv", (e for e in self.events if e["event"] != "breakup"))
        if not os.path.exists(self.detections):
            self.simulate(self.objects.values(), f"{DAYS}d", *self.air, "--events", manoeuvres)
        self.radars = write(self.stem + "-radars.csv", radars)

        def is_absent(t):
            return t["kind"] == ("piece" if t["time"] < at else "parent")

        self.seen = {t["tracklet_id"]: t for t in read(self.truth) if not is_absent(t)}
        return self.split(lambda t: "none" if is_absent(t) else max(t["time"][:10], self.start))[:DAYS]

    def listed(self, command, *flags):
        return rows("catalog", command, "--db", self.db, *flags)

    def members(self):
        """Gives the true objects of each one's tracklets. A piece may carry on under its parent's id."""
        members = collections.defaultdict(list)
        for t in self.listed("tracklets"):
            if t["object_id"]:
                members[t["object_id"]].append(self.seen[t["tracklet_id"]])
        return {name: [t for t in own if t["kind"] != "parent"] or own for name, own in members.items()}

    def owners(self):
        return {name: statistics.mode(t["object_id"] for t in own) for name, own in self.members().items()}

    def run(self):
        self.populate()
        days = self.observe()
        fates = self.propagate((o for o in self.objects.values() if o["kind"] == "falling"), text(self.zero + 50 * DAY))
        self.falls = {o["object_id"]: moment(o["reason"].split()[-1]) for o in fates if o["reason"]}
        for count, day in enumerate(days, 1):
            self.ingest(*GRAVITY, day, anew=count == 1)
            owners, midnight = self.owners(), self.zero + count * DAY
            self.score_windows(owners, midnight)
            self.score_orbits(owners, midnight)
        self.score_tracklets(owners)
        self.score_events(owners)

    def score_windows(self, owners, now):
        windows = {owners[e["object_id"]]: span(e) for e in self.listed("events") if e["event"] == "decay"}
        for name, fall in self.falls.items():
            about = f"{name} on {now:%d %b}, which falls at {fall}, in {[*map(text, windows.get(name, []))]}"
            if now < fall < now + 10 * DAY and name in owners.values():
                self.note("decays within ten days that have a window", name in windows, about)
            if now < fall and name in windows:
                self.note("windows that hold the decay", windows[name][0] <= fall <= windows[name][1], about)
                start, end = windows[name]
                if fall - now > DAY:
                    self.figures["width of a window, % of the time left"].append(100 * (end - start) / (fall - now))

    def score_orbits(self, owners, now):
        """The true orbit is that of the object's last tracklet, since nothing shows a later manoeuvre."""
        last = {t["object_id"]: t for t in self.seen.values() if t["kind"] != "false" and moment(t["time"]) < now}
        running = {e["object_id"] for e in self.events
                   if e["event"] == "thrust" and span(e)[0] < now and e["end"] > last[e["object_id"]]["time"]}
        states = [self.objects[name] | {column: t[column] for column in STATE} for name, t in last.items()]
        true = {s["object_id"]: s for s in self.propagate(states, text(now))}
        copy = shutil.copy(self.db, self.stem + "-maintained.db")
        rows("catalog", "maintain", "--db", copy, "--to", text(now))
        for orbit in rows("catalog", "list", "--db", copy):
            name = owners[orbit["object_id"]]
            if orbit["status"] == "ok" and name not in running and true.get(name, {}).get("x"):
                sigmas = math.dist(catalog.position(orbit), catalog.position(true[name])) / float(orbit["position_sigma"])
                self.note("ok orbits within five sigmas", sigmas < 5, f"{name} on {now:%d %b}, at {sigmas:.0f}")

    def score_tracklets(self, owners):
        kept = collections.defaultdict(list)
        for name, own in self.members().items():
            right = sum(t["object_id"] == owners[name] for t in own)
            kept[owners[name]].append(right)
            for t in own:
                self.note("links that are right", t["object_id"] == owners[name], f"{t['object_id']} in {owners[name]}")
        for name, count in collections.Counter(t["object_id"] for t in self.seen.values()).items():
            if name in self.objects and (kind := self.objects[name]["kind"]) != "parent":
                best = max(kept[name], default=0)
                self.figures[f"tracklets under one id: {kind}"] += [True] * best + [False] * (count - best)
                self.note("objects with one id", len(kept[name]) == 1, f"{name}, whose {count} tracklets are {kept[name]}")

    def score_events(self, owners):
        told = [e for e in self.listed("events") if e["event"] != "decay"]
        names = {t["tracklet_id"]: t["object_id"] for t in self.listed("tracklets")}
        parents = {names[key] for key, t in self.seen.items() if t["kind"] == "parent"}

        def tells_of(e, true):
            right = e["object_id"] in parents if true["event"] == "breakup" else owners[e["object_id"]] == true["object_id"]
            return right and overlap(e, true, 6 * HOUR)

        for e in told:
            self.note("listed events that happened", any(tells_of(e, true) for true in self.events),
                      f"{owners[e['object_id']]} {' '.join(e.values())}")
        for true in self.events:
            kind, found = true["event"], [e for e in told if tells_of(e, true)]
            about = f"{' '.join(map(str, true.values()))} as {[' '.join(e.values()) for e in found]}"
            self.note(f"{kind}: listed", [e["event"] for e in found] == [kind], about)
            if [(e["event"], e["status"]) for e in found] == [(kind, "settled")]:
                self.score_event(found[0], true, owners, about)

    def score_event(self, e, true, owners, about):
        kind, (start, end) = e["event"], span(e)
        if kind == "thrust":
            self.figures["thrust: error of start and end, h"] += [abs(a - b) / HOUR for a, b in zip(span(e), span(true))]
        else:
            self.note(f"{kind}: between start and end", overlap(e, true, 0 * HOUR), about)
            self.figures[f"{kind}: from start to end, min"].append((end - start) / HOUR * 60)
        if kind == "breakup":
            pieces = {owners[name] for name in [e["object_id"], *e["pieces"].split()]} - {true["object_id"]}
            for name in sorted(pieces | {name for name in owners.values() if name.startswith("piece")}):
                self.note("breakup: pieces listed, and no others", name in pieces and name.startswith("piece"), name)
        else:
            error = math.dist(change(e), change(true))
            self.figures[f"{kind}: error of dv, cm/s"].append(error * 1e5)
            self.figures[f"{kind}: error of dv_along, %"].append(100 * abs(change(e)[1] / change(true)[1] - 1))


def summary(values):
    if isinstance(values[0], bool):
        return f"{sum(values)} of {len(values)} ({statistics.mean(values):.1%})"
    values = sorted(values)
    return f"median {statistics.median(values):.3g}, nine in ten {values[len(values) * 9 // 10]:.3g}, most {values[-1]:.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weather", metavar="WEATHER")
    parser.add_argument("starts", metavar="START", nargs="*", help="default: five days before each of five great storms",
                        default=["2003-10-24", "2004-11-03", "2015-03-12", "2024-05-06", "2024-10-05"])
    options, figures = parser.parse_args(), collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for start in options.starts:
            Trial(f"{os.environ.get('KEEP', folder)}/custody-{start}", start, options.weather, figures).run()
    for name, values in sorted(figures.items()):
        print(f"{name}: {summary(values)}")


if __name__ == "__main__":
    main()
