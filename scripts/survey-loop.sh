#!/usr/bin/env bash
# Runs the whole loop: a population is seen by radars, the tracklets become a catalogue, and the catalogue is judged.
#
#     scripts/survey-loop.sh FOLDER [POPULATION [FROM [SPAN [SENSORS]]]]
#
# FOLDER, which must be new, gets every file, and report/report.html. POPULATION holds element sets or orbits; without
# it there are 160 objects and 40 pieces of a break-up. ORBPIPE names the program, if that is not on the path.
set -euo pipefail
folder=${1:?usage: survey-loop.sh FOLDER [POPULATION [FROM [SPAN [SENSORS]]]]}
population=${2:-} from=${3:-2023-02-10} span=${4:-3d}
sensors=${5:-$(dirname "$0")/../testdata/examples/two-arrays.csv}
orbpipe=${ORBPIPE:-orbpipe}

mkdir -- "$folder"
if [ -z "$population" ]; then
	population=$folder/population.csv
	"$orbpipe" population --epoch "$from" --count 160 --breakups 1 --pieces 40 then sink "$population"
fi
"$orbpipe" simulate --sensors "$sensors" --from "$from" --for "$span" --truth "$folder/truth.csv" "$population" \
	then sink "$folder/detections.csv"
"$orbpipe" catalog ingest --db "$folder/catalog.db" --stations "$sensors" "$folder/detections.csv" \
	then sink "$folder/decisions.csv"
"$orbpipe" catalog report --db "$folder/catalog.db" --truth "$folder/truth.csv" --out "$folder/report"
