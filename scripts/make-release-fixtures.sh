#!/usr/bin/env bash
# Has a release of orbpipe store one of everything, for the tests of later builds to open.
#
#     scripts/make-release-fixtures.sh ORBPIPE testdata/released/COMMIT
#
# The folder must be new. This needs curl, strace, nats-server and PostgreSQL's programs on the path, and a user other
# than root, whom PostgreSQL refuses.
set -euo pipefail
program=$(realpath "${1:?usage: make-release-fixtures.sh ORBPIPE FOLDER}")
examples=$(realpath "$(dirname "$0")/../testdata/examples")
mkdir -- "$2"
out=$(realpath "$2") work=$(realpath "$(mktemp -d)")
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
orbpipe() { "$program" "$@"; }
await() { for _ in $(seq 600); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; false; }
enter() { mkdir "$out/$1" && cd "$out/$1"; }

# Two radars with biases see five objects for three days. Tracklets differ in the kinds that they measure, and some are
# false. The first 50 hours go into the catalogue, and the rest is the further ingest. Object 5 is seen too late to be
# founded before that.
enter catalog
paste -d, "$examples/two-arrays.csv" - >"$work/sensors.csv" <<END
bias_range,bias_azimuth,bias_elevation,bias_range_rate,refraction,false_per_hour,sigma_azimuth_rate,sigma_elevation_rate
0.12,0.05,-0.04,0.003,true,0.03,0.01,0.01
-0.08,-0.07,0.06,-0.002,false,0.03,,
END
sed 's/,3,30,5,/,6,30,5,/' "$work/sensors.csv" >stations.csv
orbpipe population --epoch 2023-02-10 --count 5 --min-size 1 >"$work/population.csv"
orbpipe simulate --sensors stations.csv --from 2023-02-10 --for 3d --object-ids "$work/population.csv" \
	then filter "object_id is null or object_id <> '5' or tracklet_id > 50" \
	then project 'tracklet_id, station, range, azimuth, elevation, range_rate, azimuth_rate, elevation_rate' |
	awk -F, -v OFS=, 'NR > 1 && $2 % 3 == 0 { $7 = "" } NR > 1 && $2 % 4 { $8 = $9 = "" } 1' >"$work/all.csv"
awk -F, -v first="$work/first.csv" 'NR == 1 { print >first; print; next }
	!($2 in early) { early[$2] = $1 < "2023-02-12T02" } early[$2] { print >first; next } 1' "$work/all.csv" >further.csv
# One prior object is seen, and one never is.
sed -n 1,2p "$work/population.csv" >"$work/seen.csv"
sed -n '1p;/^meo/p' "$examples/five-orbits.csv" >"$work/unseen.csv"

# catalog DB SAVE... fills a catalogue, saves it with a command, and records what the build makes of it from there on.
catalog() {
	local db=$1 ingest=(catalog ingest --db "$1" --stations stations.csv)
	listings() {
		for part in 'list --all' tracklets "${@:2}"; do orbpipe catalog $part --db "$db" >"$1-${part% *}.csv"; done
	}
	linked() { orbpipe catalog tracklets --db "$db" --object "$1" | sed -n "$2p" | cut -d, -f2; }
	orbpipe "${ingest[@]}" --prior "$work/seen.csv" --prior "$work/unseen.csv" "$work/first.csv" >/dev/null
	orbpipe catalog unlink --db "$db" --tracklet "$(linked 300001 4)" >/dev/null
	orbpipe catalog maintain --db "$db" --to 2023-02-12T02:00 >/dev/null
	"${@:2}"
	listings stored history
	orbpipe "${ingest[@]}" further.csv >further-decisions.csv
	listings further
	orbpipe catalog unlink --db "$db" --tracklet "$(linked 300002 3)" >unlink-decisions.csv
	listings unlink
}
save_sqlite() { [ ! -s "$work/catalog.db-wal" ] && gzip -9n <"$work/catalog.db" >sqlite.db.gz; }
save_postgres() { pg_dump --no-owner --no-privileges "$url" | sed '/^\\\(un\)\?restrict /d' >postgres.sql; }
catalog "$work/catalog.db" save_sqlite
from_sqlite=$(cat ./*.csv | cksum)
initdb -D "$work/postgres" -U orbpipe -A trust -E UTF8 --no-locale --no-sync >/dev/null
postgres -D "$work/postgres" -k "$work" -c listen_addresses= -F 2>/dev/null &
url="postgres://orbpipe@/postgres?host=$work"
await pg_isready -d "$url"
catalog "$url" save_postgres
[ "$(cat ./*.csv | cksum)" = "$from_sqlite" ] # one set of listings serves both

# Git keeps no times of files, so each input gets one that the test can give it again.
arrive() { mkdir -p in && printf "$2" >"in/$1" && touch -d @1700000000 "in/$1"; }
# The state file names its folder. The test puts its own in place of /FIXTURE.
leave() { sed -i "s|$PWD|/FIXTURE|" state && rm state.lock; }

enter inbox
arrive good.csv 'ts,id\n1,a\n'
arrive 'quoted "name".csv' 'ts,id\n2,b\n'
arrive bad.csv 'ts,id\n3,c,extra\n'
orbpipe source in --state state --settle 0 then sink --dir "$work/out" 2>/dev/null || [ $? = 3 ]
leave

# killed NAME CALL FILE adds one file, and is killed at the first such system call while it adds two more.
killed() {
	local chain=(source in --state state --settle 0 then sink all.csv --append)
	enter "$1"
	arrive 1.csv 'ts,id\n1,a\n'
	orbpipe "${chain[@]}"
	arrive 2.csv 'ts,id\n2,b\n'
	arrive 3.csv 'ts,id\n3,c\n'
	(strace -f -o /dev/null -P "$PWD/$3" -e "inject=$2:signal=KILL" "$program" "${chain[@]}" || true) 2>/dev/null
	[ -s .all.csv.append ]
	leave
}
killed killed-adding fsync all.csv
killed killed-recording write state

enter server
"$program" serve --listen 0 --state state.json --stations "$examples/stations.csv" >"$work/url" 2>/dev/null &
await test -s "$work/url"
ask() { curl -fsS --noproxy '*' "$(cat "$work/url")/$1" "${@:2}"; }
head -n 34 "$examples/survey.csv" >radar.csv
printf 'tick,x\n1,5\n2,7\n12,1\n25,2\n' >numbers.csv
{
	ask streams/radar -T radar.csv
	ask 'streams/numbers?time=tick' -T numbers.csv
	ask queries/orbits -X PUT -d 'select processing iod(gap=60) * from radar'
	ask queries/near -X PUT -d 'select station, range from radar where range < 1250'
	ask 'queries/sums?every=10s' -X PUT -d 'rstream(select sum(x) as total from numbers)'
	for stream in radar numbers; do ask "streams/$stream" --data-binary "@$stream.csv"; done
} >/dev/null
for query in orbits near sums; do ask "queries/$query/results?from=0&limit=2" >"results-$query.csv"; done
rm state.json.lock

# A stream of two files, of which a group has finished the first. What is kept is the NATS server's own store.
enter nats
nats-server -js -a 127.0.0.1 -p -1 -sd "$work/nats" --ports_file_dir "$work" 2>/dev/null &
await grep -q nats: "$work/nats-server_$!.ports"
stream=$(grep -o 'nats://[0-9.:]*' "$work/nats-server_$!.ports")/detections
sed -n 1,23p "$examples/survey.csv" >first.csv
orbpipe source first.csv then sink "$stream" --key station,tracklet_id --partitions 2
orbpipe source "$stream" --group archive --once >/dev/null
# The state file is put back as it was before the second file, as if the run had died before recording it.
from_inbox() { orbpipe source in --state state --settle 0 then sink "$stream" --key station,tracklet_id; }
mkdir in && from_inbox && cp state "$work/state"
arrive second.csv "$(sed -n '1p;24,45p' "$examples/survey.csv")\n"
from_inbox && cp "$work/state" state && leave
kill -INT $! && wait $!
tar -czf store.tar.gz -C "$work/nats" --owner 0 --group 0 --numeric-owner jetstream
