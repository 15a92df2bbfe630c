#!/usr/bin/env python3
"""Has Orekit read each kind of CCSDS message that orbpipe writes, in KVN and XML, and compares it with the rows.

    scripts/check-ccsds.py [SCHEMA]     ORBPIPE, in the environment, names another binary

Run it from the top of the checkout, after `make build`, with a Python that has Java and orekit_jpype 13. It needs none of
Orekit's data files. With SCHEMA, the master file of NDM/XML 2.0.0, xmllint also validates each XML file.

Exits 1 if a message is refused, a value differs, or Orekit is too far off between the states of an OEM.
"""
import csv
import datetime
import io
import math
import os
import pathlib
import subprocess
import sys
import tempfile

import jpype
import orekit_jpype

orekit_jpype.initVM()

from java.io import File
from org.orekit.bodies import CelestialBodyFactory
from org.orekit.data import DataContext, DataSource, DirectoryCrawler
from org.orekit.files.ccsds.ndm import ParserBuilder
from org.orekit.frames import FramesFactory, LOFType
from org.orekit.time import AbsoluteDate, TimeScalesFactory
from org.orekit.utils import PVCoordinates

ORBPIPE = os.path.abspath(os.environ.get("ORBPIPE", "bin/orbpipe"))
EXAMPLES = os.path.abspath("testdata/examples")
SCHEMA = os.path.abspath(sys.argv[1]) if len(sys.argv) > 1 else None
MU = 3.986004415e14  # m³/s²
STATE = ["x", "y", "z", "vx", "vy", "vz"]
# TAI − UTC since 2012, from the IERS's Bulletin C, in the layout of the USNO's tai-utc.dat.
LEAP_SECONDS = [("2012 JUL", 2456109.5, 35), ("2015 JUL", 2457204.5, 36), ("2017 JAN", 2457754.5, 37)]


def prepare_orekit():
    """Gives Orekit leap seconds, and an Earth that needs no planetary ephemeris."""
    os.mkdir("data")
    with open("data/tai-utc.dat", "w") as table:
        for month, day, offset in LEAP_SECONDS:
            table.write(f" {month}  1 =JD {day}  TAI-UTC=  {offset}.0       S + (MJD - 41317.) X 0.0      S\n")
    DataContext.getDefault().getDataProvidersManager().addProvider(DirectoryCrawler(File(os.path.abspath("data"))))

    def unused(*_):
        raise NotImplementedError

    body = jpype.JClass("org.orekit.bodies.CelestialBody")
    methods = {str(method.getName()): unused for method in body.class_.getMethods()}
    methods.update(getName=lambda: "Earth", getGM=lambda: MU, getInertiallyOrientedFrame=FramesFactory.getGCRF)
    earth = jpype.JProxy(body, dict=methods)
    loader = jpype.JProxy("org.orekit.bodies.CelestialBodyLoader", dict={"loadCelestialBody": lambda _: earth})
    CelestialBodyFactory.addCelestialBodyLoader("Earth", loader)


def orbpipe(*args):
    return subprocess.run([ORBPIPE, *args], stdout=subprocess.PIPE, text=True, check=True).stdout


def save(name, *args):
    """Saves a command's rows, and returns them."""
    text = orbpipe(*args)
    pathlib.Path(name).write_text(text)
    return list(csv.DictReader(io.StringIO(text)))


def date(text):
    return AbsoluteDate(text, TimeScalesFactory.getUTC())


def same(what, got, want):
    assert got == want, f"{what} is {got!r}, not {want!r}"


def close(what, got, want):
    assert math.isclose(got, float(want), rel_tol=1e-14), f"{what} is {got!r}, not {want}"


def from_mjd(text):
    return (datetime.datetime(1858, 11, 17) + datetime.timedelta(days=float(text))).isoformat()


def at(got, text, seconds=1e-9):
    assert abs(got.durationFrom(date(text))) < seconds, f"the time is {got}, not {text}"


def read(kind, path):
    """Gives the messages in a file or a folder."""
    if os.path.isdir(path):
        return [message for file in sorted(os.listdir(path)) for message in read(kind, f"{path}/{file}")]
    if SCHEMA and path.endswith(".xml"):
        subprocess.run(["xmllint", "--noout", "--quiet", "--nonet", "--schema", SCHEMA, path], check=True)
    source, builder = DataSource(os.path.abspath(path)), ParserBuilder().withMu(MU)
    if "<ndm " in pathlib.Path(path).read_text():
        return list(builder.buildNdmParser().parseMessage(source).getConstituents())
    return [getattr(builder, f"build{kind.capitalize()}Parser")().parseMessage(source)]


def check_names(metadata, row, is_kvn):
    name = row.get("object_name") or "UNKNOWN"
    if is_kvn:
        name = name.encode("ascii", "backslashreplace").decode().replace("\\x", "\\u00")
        name = name.translate(str.maketrans("[]", "()")) if name.endswith("]") else name
    same("OBJECT_NAME", str(metadata.getObjectName()).upper(), name.upper())


def check_state(metadata, state, row):
    same("OBJECT_ID", str(metadata.getObjectID()).upper(),
         (row.get("international_designator") or row.get("object_id") or "UNKNOWN").upper())
    frame = {"ITRF": "ITRF2020"}.get(row["frame"], row["frame"])
    same("REF_FRAME", str(metadata.getReferenceFrame().asCelestialBodyFrame().name()), frame)
    at(state.getDate(), row["epoch"])
    for column, value in zip(STATE, [*state.getPosition().toArray(), *state.getVelocity().toArray()]):
        close(column, value / 1e3, row[column])


def check_covariance(covariance, row):
    for i, a in enumerate(STATE):
        for j, b in enumerate(STATE[:i + 1]):
            close(f"cov_{a}_{b}", covariance.getCovarianceMatrix().getEntry(i, j) / 1e6, row[f"cov_{a}_{b}"])


def check_opm(message, rows, is_kvn):
    [row], data = rows, message.getData()
    check_names(message.getMetadata(), row, is_kvn)
    check_state(message.getMetadata(), message.getPVCoordinates(), row)
    if row.get("cov_x_x"):
        check_covariance(data.getCovarianceBlock(), row)
    if row.get("drag") or row.get("radiation"):
        craft = data.getSpacecraftParametersBlock()
        close("drag", craft.getDragCoeff() * craft.getDragArea() / craft.getMass(), row["drag"] or 0)
        close("radiation", craft.getSolarRadCoeff() * craft.getSolarRadArea() / craft.getMass(), row["radiation"] or 0)


def check_oem(message, rows, is_kvn):
    [segment] = message.getSegments()
    check_names(segment.getMetadata(), rows[0], is_kvn)
    for state, row in zip(segment.getCoordinates(), rows, strict=True):
        check_state(segment.getMetadata(), state, row)
    for covariance, row in zip(segment.getCovarianceMatrices(), [r for r in rows if r.get("cov_x_x")], strict=True):
        at(covariance.getEpoch(), row["epoch"])
        check_covariance(covariance, row)


def check_omm(message, rows, is_kvn):
    [row], data = rows, message.getData()
    elements, tle = data.getKeplerianElementsBlock(), data.getTLEBlock()
    check_names(message.getMetadata(), row, is_kvn)
    same("NORAD_CAT_ID", tle.getNoradID(), int(row["object_id"] or 99999))
    at(elements.getEpoch(), row["epoch"])
    close("mean_motion", elements.getMeanMotion() * 86400 / math.tau, row["mean_motion"])
    close("eccentricity", elements.getE(), row["eccentricity"])
    close("bstar", tle.getBStar(), row["bstar"])
    for column, angle in [("inclination", elements.getI()), ("raan", elements.getRaan()),
                          ("arg_perigee", elements.getPa()), ("mean_anomaly", elements.getAnomaly())]:
        close(column, math.degrees(angle), float(row[column]) % 360)


def check_tdm(message, rows, _):
    [segment] = message.getSegments()
    kinds = [("range", "RANGE", 1e3), ("azimuth", "ANGLE_1", math.radians(1)), ("elevation", "ANGLE_2", math.radians(1)),
             ("range_rate", "DOPPLER_INSTANTANEOUS", 1e3), ("rcs", "RCS", 1)]
    wanted = [(row, *kind) for row in rows for kind in kinds if row.get(kind[0])]
    for got, (row, column, keyword, unit) in zip(segment.getData().getObservations(), wanted, strict=True):
        same("the keyword", str(got.getType().name()), keyword)
        at(got.getEpoch(), row.get("time") or from_mjd(row["mjd"]), 1e-5)
        close(column, got.getMeasurement() / unit, float(row[column]) % 360 if column == "azimuth" else row[column])


def check_cdm(message, rows, is_kvn):
    [row], relative = rows, message.getRelativeMetadata()
    at(relative.getTca(), row["time"])
    close("miss_distance", relative.getMissDistance() / 1e3, row["miss_distance"])
    close("relative_speed", relative.getRelativeSpeed() / 1e3, row["relative_speed"])
    for column, value in zip(["radial", "along", "across"], relative.getRelativePosition().toArray()):
        close(column, value / 1e3, row[column])
    if row["probability"]:
        close("probability", relative.getCollisionProbability(), row["probability"])
        same("the method", str(relative.getCollisionProbaMethod().getName()), row["method"])
    for segment, label, prefix in zip(message.getSegments(), ["object_", "other_"], ["", "other_"], strict=True):
        metadata, data = segment.getMetadata(), segment.getData()
        same("OBJECT_DESIGNATOR", str(metadata.getObjectDesignator()), row[label + "id"])
        check_names(metadata, {"object_name": row[label + "name"]}, is_kvn)
        same("REF_FRAME", str(metadata.getRefFrame().getName()), row.get(prefix + "frame", "GCRF"))
        position, velocity = data.getStateVectorBlock().getPositionVector(), data.getStateVectorBlock().getVelocityVector()
        for column, value in zip(STATE, [*position.toArray(), *velocity.toArray()]):
            close(prefix + column, value / 1e3, row[prefix + column])
        if row[prefix + "size"]:
            close("size", math.sqrt(4 * data.getAdditionalParametersBlock().getAreaPC() / math.pi), row[prefix + "size"])
        # Orekit's own RTN axes take its matrix back to the row's frame.
        axes = LOFType.QSW.rotationFromInertial(PVCoordinates(position, velocity)).getMatrix()
        local = data.getRTNCovarianceBlock().getRTNCovarianceMatrix()
        for i, a in enumerate(STATE):
            for j, b in enumerate(STATE[:i + 1]):
                got = sum(axes[k][i % 3] * local.getEntry(i // 3 * 3 + k, j // 3 * 3 + m) * axes[m][j % 3]
                          for k in range(3) for m in range(3)) / 1e6
                want, first, second = (float(row[f"{prefix}cov_{p}_{q}"] or 0) for p, q in [(a, b), (a, a), (b, b)])
                assert abs(got - want) <= 1e-10 * math.sqrt(first * second), f"{prefix}cov_{a}_{b} is {got}, not {want}"


def check(kind, table, groups, *flags):
    """Writes a table in every form that can hold it. Each group of its rows is to make one message, in this order."""
    stem = f"{kind}-{table.removesuffix('.csv')}"
    forms = [(kind, f"{stem}.{kind}"), (kind + "-xml", f"{stem}.{kind}.xml")]
    if len(groups) > 1:
        forms = [(kind, f"{stem}/"), (kind + "-xml", f"{stem}-xml/"), forms[1]]
    for form, path in forms:
        orbpipe("source", table, "then", "sink", path, "--format", form, "--originator", "A CENTRE", *flags)
        for message, rows in zip(read(kind, path), groups, strict=True):
            same("ORIGINATOR", str(message.getHeader().getOriginator()), "A CENTRE")
            globals()[f"check_{kind}"](message, rows, form == kind)
        print(f"{path}: {len(groups)} read with the same values")


def check_interpolation(name, source, span, metres):
    """Compares Orekit's interpolation in an OEM of 5 minute steps with orbpipe's own states every 20 s."""
    orbpipe("propagate", "--for", span, "--step", "5min", source, "then", "sink", "between.oem")
    [message] = read("oem", "between.oem")
    [ephemeris] = message.getSatellites().values()
    propagator, worst = ephemeris.getPropagator(), 0
    for row in save("dense.csv", "propagate", "--for", span, "--step", "20s", source):
        position = propagator.propagate(date(row["epoch"])).getPosition(FramesFactory.getGCRF()).toArray()
        worst = max(worst, math.dist(position, [1e3 * float(row[column]) for column in STATE[:3]]))
    print(f"{name}, {span}: Orekit interpolates within {worst:.3f} m")
    assert worst < metres, f"that is over {metres} m"


def by_object(rows):
    return [[row for row in rows if row["object_id"] == name] for name in sorted({row["object_id"] for row in rows})]


def main():
    prepare_orekit()
    envisat, elements = f"{EXAMPLES}/envisat.csv", f"{EXAMPLES}/envisat.tle"
    header, *lines = pathlib.Path(f"{EXAMPLES}/five-orbits.csv").read_text().splitlines()
    pathlib.Path("five.csv").write_text("\n".join([header, *sorted(lines), ""]))
    pathlib.Path("low.csv").write_text("\n".join([header, lines[0], ""]))
    pathlib.Path("edges.csv").write_text(
        "time,tracklet_id,station,object_id,range,azimuth,elevation\n"
        "2016-12-31T23:59:59Z,1 [a],Ørland,GOES 9 [P],1000,360,10\n"
        "2016-12-31T23:59:60Z,1 [a],Ørland,GOES 9 [P],1001,720.5,11\n")
    pathlib.Path("sets.csv").write_text(
        "epoch,object_id,object_name,mean_motion,eccentricity,inclination,raan,arg_perigee,mean_anomaly,bstar,"
        "element_set_number\n"
        "2023-02-10T00:00:00Z,23581,GOES 9 [P],1.0027,0.0005,3,360,249,150,0.0001,12345\n"
        "2023-02-10T00:00:00Z,,Ørsted <&>,14.5,0.014,96.5,10,20,30,8.7e-11,\n")

    check("tdm", "pass.csv", [save("pass.csv", "source", envisat)])
    check("tdm", "edge.csv", [save("edge.csv", "source", "edges.csv")])
    station = ["--stations", f"{EXAMPLES}/stations.csv", "--station", "TIRA"]
    check("opm", "fit.csv", [save("fit.csv", "iod", *station, envisat)])
    forces = ["--drag", "0.02", "--radiation", "0.013"]
    check("opm", "moved.csv", by_object(save("moved.csv", "propagate", "--for", "1h", *forces, "five.csv")))
    for frame in ["eme2000", "teme", "itrf"]:
        table = f"{frame}.csv"
        check("oem", table, [save(table, "propagate", "--for", "1h", "--step", "5min", "--frame", frame, elements)])
    steps = ["propagate", "--for", "1h", "--step", "5min"]
    check("oem", "errors.csv", [save("errors.csv", *steps, "fit.csv")], "--covariance")
    check("oem", "steps.csv", by_object(save("steps.csv", *steps, "five.csv")))
    check("omm", "set.csv", [save("set.csv", "source", elements)])
    check("omm", "odd.csv", [[row] for row in save("odd.csv", "source", "sets.csv")])
    check("cdm", "risk.csv", [save("risk.csv", "risk", f"{EXAMPLES}/approach.cdm")])
    pathlib.Path("near.csv").write_text(
        "time,object_id,other_id,object_name,other_name,size,other_size,miss_distance,relative_speed,radial,along,across,"
        "x,y,z,vx,vy,vz,other_x,other_y,other_z,other_vx,other_vy,other_vz\n"
        "2016-12-31T23:59:60.5Z,1,2,GOES 9 [P],Ørsted <&>,3,0.5,1,10,1,0,0,7000,0,0,0,5,5,7001,0,0,0,-5,5\n"
        "2023-02-10T00:00:00Z,1,3,,,,,2,10,-2,0,0,7000,0,0,0,5,5,6998,0,0,0,-5,5\n")
    blank = {prefix + f"cov_{a}_{b}": "" for prefix in ["", "other_"] for a in STATE for b in STATE}
    check("cdm", "bare.csv", [[blank | row] for row in save("bare.csv", "risk", "--radius", "0.01", "near.csv")])

    check_interpolation("a low orbit", "low.csv", "6h", 1)
    check_interpolation("a low orbit with a short last step", "low.csv", "3620s", 1)
    check_interpolation("an element set", elements, "6h", 10)  # SGP4's velocity is not quite the rate of its position
    check_interpolation("an element set with a short last step", elements, "3620s", 15)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
