#!/usr/bin/env python3
"""Measures the figures in docs/od.md. Run it from the top of the checkout, after `make build`.

    scripts/measure-od.py DATA-FOLDER     ORBPIPE, in the environment, names another binary

The reference data are not distributed with orbpipe. DATA-FOLDER holds these tables, in orbpipe's standard columns:

    simulated/stations.csv, simulated/survey/detections.csv    a simulated survey
    simulated/survey/truth.csv        each tracklet's object_id, and the true state at its middle detection
    simulated/survey/day-after.csv    each object's true state, at one later epoch
    flown/NAME.csv, flown/NAME.truth.csv    simulated tracklets of orbits that satellites flew, and the true states
    radar/stations.csv, radar/object-a.csv                     45 days of real passes of one object
    radar/object-a.orekit.csv         Orekit's fit of each of those passes, at its middle detection

Exits 1 unless each method's mean NEES is from 2 to 12, its median miss on real passes under 1 km, and 90% of the
predictions of flown orbits within three sigmas.
"""
import csv
import datetime
import io
import math
import os
import resource
import statistics
import subprocess
import sys

if len(sys.argv) != 2 or not os.path.isdir(sys.argv[1]):
    sys.exit(__doc__)
DATA = sys.argv[1]
ORBPIPE = os.environ.get("ORBPIPE", "bin/orbpipe")
STATE = ["x", "y", "z", "vx", "vy", "vz"]


def read(path):
    with open(f"{DATA}/{path}") as f:
        return list(csv.DictReader(f))


def orbpipe(rows, *args):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0].keys())
    writer.writeheader()
    writer.writerows(rows)
    done = subprocess.run([ORBPIPE, *args], input=text.getvalue(), stdout=subprocess.PIPE, text=True, check=True)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def error(row, truth):
    assert row["epoch"] == truth["epoch"]
    return [float(row[c]) - float(truth[c]) for c in STATE]


def metres(row, truth):
    return 1000 * math.hypot(*error(row, truth)[:3])


def nees(row, truth):
    """The error's squared length in the row's covariance, by eliminating one component after another."""
    e = error(row, truth)
    c = [[float(row[f"cov_{STATE[max(i, j)]}_{STATE[min(i, j)]}"]) for j in range(6)] for i in range(6)]
    for i in range(6):
        assert c[i][i] > 0
        for j in range(i + 1, 6):
            k = c[j][i] / c[i][i]
            e[j], c[j] = e[j] - k * e[i], [a - k * b for a, b in zip(c[j], c[i])]
    return sum(e[i] ** 2 / c[i][i] for i in range(6))


def cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def survey(method):
    truth = {t["tracklet_id"]: t for t in read("simulated/survey/truth.csv")}
    later = read("simulated/survey/day-after.csv")
    named = [{**d, "object_id": truth[d["tracklet_id"]]["object_id"]}
             for d in read("simulated/survey/detections.csv")]
    before = cpu()
    rows = orbpipe(named, "od", "--method", method, "--stations", DATA + "/simulated/stations.csv")
    cost = (cpu() - before) / len(rows)
    last = {r["object_id"]: r for r in rows}
    ahead = {r["object_id"]: r for r in orbpipe(list(last.values()), "propagate", "--to", later[0]["epoch"])}
    scores = [nees(r, truth[r["tracklet_id"]]) for r in rows]
    now = statistics.median(metres(r, truth[r["tracklet_id"]]) for r in last.values())
    then = statistics.median(metres(ahead[t["object_id"]], t) for t in later)
    print(f"{method} survey: {sum(r['status'] == 'ok' for r in rows)} of {len(rows)} ok; "
          f"mean NEES {statistics.mean(scores):.1f}, worst {max(scores):.0f}; "
          f"median error {now:.0f} m, a day later {then:.0f} m; {1000 * cost:.1f} ms of CPU a tracklet")
    return 2 <= statistics.mean(scores) <= 12


def radar(method):
    """Each four days of object a, from nothing, predict the passes of the fifth."""
    detections, passes = read("radar/object-a.csv"), read("radar/object-a.orekit.csv")
    start = datetime.datetime.fromisoformat(detections[0]["time"][:19])
    day = lambda n: (start + datetime.timedelta(days=n)).isoformat()
    od, misses = ["od", "--method", method, "--stations", DATA + "/radar/stations.csv"], []
    for first in range(0, 45, 4):
        given = [{**d, "object_id": "a"} for d in detections if day(first) <= d["time"] < day(first + 4)]
        if given:
            orbit = orbpipe(given, *od)[-1]
            misses.append([metres(orbpipe([orbit], "propagate", "--to", p["epoch"])[0], p)
                           for p in passes if day(first + 4) <= p["epoch"] < day(first + 5)])
    every = sum(misses, [])
    fitted = {r["epoch"]: r for r in orbpipe([{**d, "object_id": "a"} for d in detections], *od)}
    floor = statistics.median(metres(fitted[p["epoch"]], p) for p in passes)
    print(f"{method} object a: median miss {statistics.median(misses[0]):.0f} m "
          f"over {len(misses[0])} passes after the first four days; "
          f"{statistics.median(every):.0f} m over {len(every)} passes after {sum(map(bool, misses))} such spans; "
          f"{floor:.0f} m with the pass itself in the orbit")
    return max(statistics.median(misses[0]), statistics.median(every)) < 1000


def flown(name):
    """After the first two days, each orbit predicts the tracklet nearest to a day later, unless a burn lies between."""
    truths = read(f"flown/{name}.truth.csv")
    when = lambda t: datetime.datetime.fromisoformat(t["epoch"][:19]).timestamp() / 86400
    rows = orbpipe(read(f"flown/{name}.csv"), "od", "--stations", DATA + "/simulated/stations.csv")
    burns = [when(r) for r in rows if "manoeuvred" in r["reason"]]
    now, ahead = [], []
    for row, truth in zip(rows, truths):
        later = min(truths, key=lambda t: abs(when(t) - when(truth) - 1))
        if when(truth) > when(truths[0]) + 2 and row["status"] == "ok":
            now.append((metres(row, truth), nees(row, truth)))
            if abs(when(later) - when(truth) - 1) < 0.25 and not any(when(truth) < b <= when(later) for b in burns):
                guess = orbpipe([row], "propagate", "--to", later["epoch"])[0]
                ahead.append((metres(guess, later), 1000 * math.sqrt(sum(float(guess[f"cov_{c}_{c}"]) for c in "xyz"))))
    median = lambda pairs, i: statistics.median(p[i] for p in pairs)
    covered = sum(miss <= 3 * sigma for miss, sigma in ahead) / len(ahead)
    print(f"{name}: median error {median(now, 0):.0f} m and NEES {median(now, 1):.1f}; a day later {median(ahead, 0):.0f} m "
          f"with a sigma of {median(ahead, 1):.0f} m, {covered:.0%} of {len(ahead)} within three")
    return covered >= 0.9


sys.exit(not all([measure(method) for measure in (survey, radar) for method in ("wls", "ekf", "ukf")] +
                 [flown(name) for name in ("sentinel-3a", "spot-5", "swarm-a")]))
