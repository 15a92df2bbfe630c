#!/usr/bin/env python3
"""Runs the jobs of docs/performance.md with orbpipe, and with mawk, DuckDB and Miller where they are installed.

Exits 1 unless the answers agree. Needs only Python 3, and about 1.5 GB in TMPDIR.
"""
import argparse
import collections
import itertools
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

TOP = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
PASS, STATIONS = TOP + "/testdata/examples/envisat.csv", TOP + "/testdata/examples/stations.csv"
ORBPIPE = os.environ.get("ORBPIPE", TOP + "/bin/orbpipe")
IOD = ["iod", "--stations", STATIONS, "--station", "TIRA"]
Cost = collections.namedtuple("Cost", "cpu wall megabytes")


def write_detections(path, passes):
    """The same pass over the turning Earth is a true orbit at any time. One starts every 22.5 minutes."""
    with open(PASS) as f:
        header, *rows = [line.split(",", 3) for line in f]
    with open(path, "w") as f:
        f.write(",".join(header))
        for n in range(passes):
            f.writelines(f"{n},{number},{float(mjd) + n / 64:.11f},{rest}" for _, number, mjd, rest in rows)
    return passes * len(rows)


def measure(command, output=os.devnull, stdin=subprocess.DEVNULL, **environment):
    with open(output, "w") as out:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=stdin, stdout=out, env={**os.environ, **environment})
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, kilobytes / 1024)


def best_of(count, command, output=os.devnull, **environment):
    """The first run's output is kept. Memory is the most of any run, and times the least."""
    costs = [measure(command, output if i == 0 else os.devnull, **environment) for i in range(count)]
    return Cost(min(c.cpu for c in costs), min(c.wall for c in costs), max(c.megabytes for c in costs))


def numbers(path):
    """The rows of a file, but not those that end in a null, as the average of an empty window does."""
    with open(path) as f:
        yield from ([float(cell) for cell in line.split(",")] for line in f if line[0].isdigit() and line[-2] != ",")


def close(a, b):
    """mawk prints six digits of what it computes."""
    return a is not None and b is not None and all(math.isclose(x, y, rel_tol=1e-5) for x, y in zip(a, b, strict=True))


def same_rows(ours, theirs):
    return all(a == b for a, b in itertools.zip_longest(numbers(ours), numbers(theirs)))


def same_groups(ours, theirs):
    return all(close(a, b) for a, b in itertools.zip_longest(sorted(numbers(ours)), sorted(numbers(theirs))))


def same_series(ours, theirs):
    """A peer gives the average at each detection, and orbpipe each time it changes."""
    changes, current, count = numbers(ours), None, 0
    following = next(changes, None)
    for count, (mjd, average) in enumerate(numbers(theirs), 1):
        while following and following[0] < mjd + 1e-7:
            current, following = following, next(changes, None)
        if not current or not math.isclose(current[1], average, rel_tol=1e-5):
            return False
    return count > 0


def stream_jobs(path):
    """Each job's arguments for orbpipe, its peers' commands, and the test of agreement."""
    def peers(awk, sql, miller):
        sql = sql.replace("FILE", f"read_csv({path!r})")
        return {"mawk": ["mawk", "-F,", "-v", "OFS=,", awk, path],
                "DuckDB": ["duckdb", "-c", f"copy ({sql}) to '/dev/stdout' (format csv)"],
                "Miller": ["mlr", "--csv", *miller, path]}
    return {
        "filter and project": (["filter", "snr > 50", "then", "project", "tracklet_id, range, snr"], same_rows, peers(
            "NR==1||$11>50{print $3,$1,$4,$11}",
            "select mjd, tracklet_id, range, snr from FILE where snr > 50",
            ["filter", "$snr > 50", "then", "cut", "-o", "-f", "mjd,tracklet_id,range,snr"])),
        "group by tracklet": (["query", "--final", "select tracklet_id, avg(range), max(snr) from input "
                               "group by tracklet_id"], same_groups, peers(
            "NR>1{n[$1]++;s[$1]+=$4;if($11+0>m[$1])m[$1]=$11+0}END{for(k in n)print k,s[k]/n[k],m[k]}",
            "select tracklet_id, avg(range), max(snr) from FILE group by tracklet_id",
            ["stats1", "-a", "mean,max", "-f", "range,snr", "-g", "tracklet_id",
             "then", "cut", "-f", "tracklet_id,range_mean,snr_max"])),
        "sliding 60 s average": (["query", "istream(select avg(snr) from input [range 60 seconds])"],
                                 same_series, peers(
            "BEGIN{h=e=0}NR>1{t=$3*86400;T[e]=t;V[e++]=$11+0;s+=$11;"
            "while(T[h]<=t-59.5){s-=V[h];delete T[h];delete V[h++]}print $3,s/(e-h)}",
            "select mjd, avg(snr) over (order by mjd range between 59.5 / 86400 preceding and current row) "
            "from FILE order by mjd",
            ["put", "-q", "begin{@t={};@v={};@s=0;@h=1} @t[NR]=$mjd*86400;@v[NR]=$snr;@s+=$snr;"
             "while(@t[@h]<=@t[NR]-59.5){@s-=@v[@h];unset @t[@h],@v[@h];@h+=1} "
             'print $mjd.",".(@s/(NR-@h+1))'])),
    }


class Report:
    def __init__(self):
        self.agreed = True
        print(f"| Job | Tool | CPU s | Wall s | MB | Answer |\n{'| --- ' * 6}|")

    def row(self, job, tool, cost, right=None):
        self.agreed &= right is not False
        answer = {None: "", True: "agrees", False: "DIFFERS"}[right]
        print(f"| {job} | {tool} | {cost.cpu:.2f} | {cost.wall:.2f} | {cost.megabytes:.0f} | {answer} |", flush=True)


def reading(arguments, path):
    return [ORBPIPE, "source", path, "then", *arguments]


def latency(folder, count=30):
    """From closing a tracklet with an #end mark in a pipe to reading its orbit, in ms."""
    with open(PASS) as f:
        header, *rows = f.readlines()
    child = subprocess.Popen([ORBPIPE, *IOD], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder)
    child.stdin.write(header)
    delays = []
    for _ in range(count):
        child.stdin.writelines(rows)
        child.stdin.flush()
        time.sleep(0.05)
        start = time.perf_counter()
        child.stdin.write("#end pass\n")
        child.stdin.flush()
        next(line for line in child.stdout if ",ok," in line)
        delays.append(1e3 * (time.perf_counter() - start))
    child.communicate()
    return statistics.median(delays), max(delays)


def main(options, folder):
    path, ours, theirs = folder + "/detections.csv", folder + "/ours.csv", folder + "/theirs.csv"
    count = write_detections(path, options.passes)
    print(f"{count:,} detections, {os.path.getsize(path) / 1e6:.0f} MB, {os.cpu_count()} cores; "
          f"the best of {options.runs} runs, or Miller's one\n")
    report, jobs = Report(), stream_jobs(path)
    for job, (arguments, agree, peers) in jobs.items():
        report.row(job, "orbpipe", best_of(options.runs, reading(arguments, path), ours))
        for tool, command in peers.items():
            if shutil.which(command[0]):
                cost = best_of(1 if tool == "Miller" else options.runs, command, theirs)
                report.row(job, tool, cost, agree(ours, theirs))

    # Each detection meets only itself, so the join's answer is the file's own columns.
    join = ["query", "--input", "other=" + path, "istream(select a.range, b.snr from input [range 60 seconds] as a "
            "join other [range 60 seconds] as b on a.detection_id = b.detection_id)"]
    cost = best_of(options.runs, reading(join, path), ours)
    right = all(a and b and abs(a[0] - b[2]) < 1e-9 and a[1:] == [b[3], b[10]]
                for a, b in itertools.zip_longest(numbers(ours), numbers(path)))
    report.row(f"window join, {2 * count / cost.cpu / 1e6:.1f} million tuples a CPU second", "orbpipe", cost, right)

    cost = best_of(options.runs, reading(IOD, path), ours)
    report.row(f"iod, {count / cost.cpu:,.0f} detections a CPU second", "orbpipe", cost)
    single = best_of(options.runs, reading(IOD, path), theirs, GOMAXPROCS="1")
    with open(ours) as a, open(theirs) as b:
        orbits = a.read()
        right = orbits == b.read() and orbits.count(",ok,") == options.passes
    report.row(f"iod on one core, {single.wall / cost.wall:.2f} times as long", "orbpipe", single, right)

    filtering = reading(jobs["filter and project"][0], path)
    report.row("filter and project with --metrics", "orbpipe", best_of(options.runs, [*filtering, "--metrics", theirs]))
    for job, arguments in [*((job, spec[0]) for job, spec in jobs.items()), ("iod", IOD)]:
        cost = measure([ORBPIPE, "source", path, "--repeat", "10", "then", *arguments])
        report.row(job + ", ten times the input", "orbpipe", cost)
    print("\nFrom a tracklet's completion to its orbit: median {:.1f} ms, at most {:.1f} ms".format(*latency(folder)))
    return report.agreed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=6083, help="of 822 detections each (default: 6083)")
    parser.add_argument("--runs", type=int, default=3)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(parser.parse_args(), scratch))
