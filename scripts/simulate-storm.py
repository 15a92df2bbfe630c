#!/usr/bin/env python3
"""Simulates nine days of three biased radars in Orekit, under DTM2000 and the real indices: a sky that is not orbpipe's
model. Run it from the top of the checkout. It needs Java, and the packages orekit_jpype and pyerfa.

    scripts/simulate-storm.py FIRST-DAY SEED FOLDER

The objects are quiet, low or light, or they burn, thrust or break up. FOLDER gets these tables:

    detections.csv.gz, stations.csv    what the radars measure, and a stations table without their biases
    biases.csv, objects.csv, events.csv, truth.csv, midnights.csv    the truth, the last two as states
"""
import csv
import datetime
import gzip
import math
import sys
import tempfile
from pathlib import Path

import numpy

from orekit_data import start_orekit

if len(sys.argv) != 4:
    sys.exit(__doc__)
START, DRAW, FOLDER = datetime.datetime.fromisoformat(sys.argv[1]), numpy.random.default_rng(int(sys.argv[2])), Path(sys.argv[3])
DAY, STEP = 86400, 30  # s
SPAN, MU, RADIUS, LIGHT = 9 * DAY, 398600.4415, 6378.137, 299792.458
STATE, KINDS = ["x", "y", "z", "vx", "vy", "vz"], ["range", "azimuth", "elevation", "range_rate"]
STATIONS = [dict(zip(["station", "latitude", "longitude", "height_m", *(f"sigma_{kind}" for kind in KINDS)], row)) for row in (
    ("TIRA", 50.6166, 7.1296, 293, 0.010, 0.01, 0.01, 0.001), ("SOUTH", -45.04, 170.10, 650, 0.025, 0.03, 0.03, 0.002),
    ("PACIFIC", 9.39, -179.95, 10, 0.005, 0.02, 0.02, 0.0005))]
# For each kind: how many, their heights in km, and their Cd·A/m in m²/kg.
POPULATION = {"quiet": (40, (620, 1400), (0.008, 0.1)), "low": (25, (400, 520), (0.007, 0.03)),
              "light": (12, (1000, 1500), (0.4, 3)), "burn": (24, (620, 900), (0.008, 0.04)),
              "thrust": (10, (490, 600), (0.01, 0.03)), "parent": (1, (750, 900), (0.02, 0.02))}
PIECES, STRAYS = 25, 150

data = tempfile.TemporaryDirectory()
start_orekit(Path(data.name), START.date())
from org.hipparchus.geometry.euclidean.threed import Vector3D  # noqa: E402
from org.hipparchus.ode.nonstiff import DormandPrince853Integrator  # noqa: E402
from org.orekit import attitudes, bodies, frames, orbits, propagation, time, utils  # noqa: E402
from org.orekit.forces import drag, empirical, gravity, radiation  # noqa: E402
from org.orekit.models.earth import atmosphere  # noqa: E402

EPOCH = time.AbsoluteDate(START.isoformat(), time.TimeScalesFactory.getUTC())
GCRF, ITRF = frames.FramesFactory.getGCRF(), frames.FramesFactory.getITRF(utils.IERSConventions.IERS_2010, True)
SUN, MOON = bodies.CelestialBodyFactory.getSun(), bodies.CelestialBodyFactory.getMoon()
EARTH = bodies.OneAxisEllipsoid(1e3 * RADIUS, 1 / 298.257223563, ITRF)
AIR = atmosphere.DTM2000(atmosphere.data.CssiSpaceWeatherData("SpaceWeather-All-v1.2.txt"), SUN, EARTH)
FIELD = gravity.HolmesFeatherstoneAttractionModel(ITRF, gravity.potential.GravityFieldFactory.getNormalizedProvider(20, 20))


def text(t):
    return (START + datetime.timedelta(seconds=float(t))).isoformat(timespec="milliseconds") + "Z"


def log_uniform(low, high):
    return math.exp(DRAW.uniform(math.log(low), math.log(high)))


def numbers(motion):
    return numpy.array([*motion.getPosition().toArray(), *motion.getVelocity().toArray()]) / 1e3


def interpolate(times, states, t):
    """Gives the polynomial through the eight nearest states."""
    first = min(max(numpy.searchsorted(times, t) - 4, 0), max(len(times) - 8, 0))
    nodes = times[first:first + 8]
    return sum(states[first + i] * math.prod((t - b) / (a - b) for b in nodes if b != a) for i, a in enumerate(nodes))


class Flight:
    """An object's path, in legs that end at its manoeuvres. Times are seconds from START, and states GCRF in km."""

    def __init__(self, name, kind, area, now, state):
        self.name, self.kind, self.area, self.now, self.state, self.legs = name, kind, area, now, state, []

    def fly(self, until, thrust=0):
        motion = utils.PVCoordinates(*(Vector3D(1e3 * part) for part in (self.state[:3], self.state[3:])))
        orbit = orbits.EquinoctialOrbit(motion, GCRF, EPOCH.shiftedBy(float(self.now)), 1e9 * MU)
        tolerances = propagation.ToleranceProvider.getDefaultToleranceProvider(1e-3).getTolerances(orbit, orbit.getType())
        propagator = propagation.numerical.NumericalPropagator(DormandPrince853Integrator(1e-3, 120.0, *tolerances))
        propagator.setInitialState(propagation.SpacecraftState(orbit).withMass(1.0))
        engine = empirical.PolynomialAccelerationModel("", EPOCH, 0)
        engine.getParametersDrivers().get(0).setValue(1e3 * thrust)
        for force in (FIELD, *map(gravity.ThirdBodyAttraction, (SUN, MOON)), drag.DragForce(AIR, drag.IsotropicDrag(1.0, self.area)),
                      radiation.SolarRadiationPressure(SUN, EARTH, radiation.IsotropicRadiationSingleCoefficient(1.0, 0.6 * self.area)),
                      empirical.ParametricAcceleration(Vector3D.PLUS_J, attitudes.LofOffset(GCRF, frames.LOFType.QSW), engine)):
            propagator.addForceModel(force)
        generator = propagator.getEphemerisGenerator()
        propagator.propagate(EPOCH.shiftedBy(float(until)))
        path, times = generator.getGeneratedEphemeris(), numpy.linspace(self.now, until, 8 + int(until - self.now) // 120)
        states = numpy.array([numbers(path.propagate(EPOCH.shiftedBy(float(t))).getPVCoordinates()) for t in times])
        self.legs.append((times, states))
        self.now, self.state = until, states[-1].copy()
        return self

    def kick(self, change):
        radial, across = (v / numpy.linalg.norm(v) for v in (self.state[:3], numpy.cross(self.state[:3], self.state[3:])))
        self.state[3:] += numpy.array(change) @ [radial, numpy.cross(across, radial), across]
        return self

    def at(self, t):
        return next((interpolate(times, states, t) for times, states in self.legs if times[0] <= t <= times[-1]), None)


def launch(name, kind, heights, area, now=0):
    inclination = math.radians(DRAW.choice([53, 65, 74, 82, 98.5]) + DRAW.normal(0, 0.3))
    orbit = orbits.KeplerianOrbit(1e3 * (RADIUS + DRAW.uniform(*heights)), DRAW.uniform(0, 0.004), inclination,
                                  *DRAW.uniform(0, math.tau, 3), orbits.PositionAngleType.MEAN, GCRF, EPOCH, 1e9 * MU)
    return Flight(name, kind, area, now, numbers(orbit.getPVCoordinates()))


def fly_all():
    flights, events = [], []
    event = lambda f, kind, start, end, change: events.append(
        {"object_id": f.name, "event": kind, "start": text(start), "end": text(end),
         **dict(zip(["dv_radial", "dv_along", "dv_across"], change))})
    for kind, (count, heights, areas) in POPULATION.items():
        for _ in range(count):
            flights.append(f := launch(len(flights) + 1, kind, heights, log_uniform(*areas)))
            if kind == "burn":
                for t in numpy.cumsum(DRAW.uniform([2.5, 1.3], [4.8, 2.5]) * DAY)[:DRAW.integers(1, 3)].astype(int):
                    along = DRAW.choice([-1, 1]) * log_uniform(5e-5, 4e-3)
                    change = [0, along, DRAW.normal(0, 2e-3) * (DRAW.random() < 0.2)]
                    event(f.fly(t).kick(change), "burn", t, t, change)
            if kind == "thrust":
                start, length = (DRAW.uniform([2.5, 1.3], [4.5, 3]) * DAY).astype(int)
                thrust = DRAW.choice([-1, 1]) * log_uniform(3e-8, 1.5e-7)
                event(f.fly(start).fly(start + length, thrust), "thrust", start, start + length, [0, thrust * length, 0])
            f.fly(int(DRAW.uniform(4, 5) * DAY) if kind == "parent" else SPAN)
    parent = flights[-1]
    event(parent, "breakup", parent.now, parent.now, [""] * 3)
    for _ in range(PIECES):
        piece = Flight(len(flights) + 1, "fragment", log_uniform(0.04, 0.5), parent.now, parent.state.copy())
        flights.append(piece.kick(DRAW.normal(0, log_uniform(3e-3, 0.03), 3)).fly(SPAN))
    return flights, events


class Radar:
    def __init__(self, row):
        self.name, self.sigmas = row["station"], [row[f"sigma_{kind}"] for kind in KINDS]
        self.biases = {"bias_range": DRAW.uniform(-0.2, 0.2), "bias_azimuth": DRAW.uniform(-0.07, 0.07),
                       "bias_elevation": DRAW.uniform(-0.07, 0.07), "bias_time": DRAW.integers(-30, 31) / 1e3 * (row is not STATIONS[0])}
        place = bodies.GeodeticPoint(math.radians(row["latitude"]), math.radians(row["longitude"]), float(row["height_m"]))
        self.frame = frames.TopocentricFrame(EARTH, place, self.name)
        self.places = numpy.array([self.at(t)[:3] for t in range(0, SPAN, STEP)])

    def at(self, t):
        return numbers(self.frame.getPVCoordinates(EPOCH.shiftedBy(float(t)), GCRF))

    def culminations(self, flight):
        """Gives the middle of each pass above 10°, from chords of the path."""
        for times, states in flight.legs:
            slots = numpy.arange(int(times[0]) // STEP + 3, int(times[-1]) // STEP - 3)
            sight = numpy.array([numpy.interp(slots * STEP, times, axis) for axis in states.T[:3]]).T - self.places[slots]
            sines = (sight * self.places[slots]).sum(1) / numpy.linalg.norm(sight, axis=1) / RADIUS
            yield from STEP * slots[1:-1][(sines[1:-1] > numpy.maximum(sines[:-2], sines[2:])) & (sines[1:-1] > 0.17)]

    def measure(self, flight, t):
        """The signal's two legs are solved for light time."""
        receiver, down = self.at(t), 0
        for _ in range(3):
            target = flight.at(t - down)
            down = numpy.linalg.norm(target[:3] - receiver[:3]) / LIGHT
        sender = self.at(t - 2 * down)
        legs = [target - receiver, target - sender]
        lengths = [numpy.linalg.norm(leg[:3]) for leg in legs]
        look = self.frame.getTrackingCoordinates(Vector3D(1e3 * target[:3]), GCRF, EPOCH.shiftedBy(float(t)))
        values = numpy.array([sum(lengths) / 2, math.degrees(look.getAzimuth()), math.degrees(look.getElevation()),
                              sum(leg[:3] @ leg[3:] / length for leg, length in zip(legs, lengths)) / 2])
        values += DRAW.normal(0, self.sigmas) + [self.biases.get(f"bias_{kind}", 0) for kind in KINDS]
        values[1] %= 360
        return {"station": self.name, **dict(zip(KINDS, values.round(7)))}


def write(name, rows, opener=open):
    with opener(FOLDER / name, "wt") as f:
        writer = csv.DictWriter(f, rows[0].keys(), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main():
    radars, (flights, events) = [Radar(row) for row in STATIONS], fly_all()
    passes = [(t, radar, f) for radar in radars for f in flights for t in radar.culminations(f)]
    for start in DRAW.integers(0, SPAN - DAY // 3, STRAYS):
        stray = launch("", "stray", (500, 1400), 0.02, start).fly(start + DAY // 3)
        passes += [(t, radar, stray) for radar in radars for t in radar.culminations(stray)][:1]
    detections, truth = [], []
    for number, (middle, radar, f) in enumerate(sorted(passes, key=lambda p: p[0]), 1):
        middle += DRAW.integers(-60000, 60000) / 1e3
        truth.append({"tracklet_id": number, "object_id": f.name, "kind": f.kind, "epoch": text(middle), **dict(zip(STATE, f.at(middle)))})
        detections += [{"time": text(t + radar.biases["bias_time"]), "tracklet_id": number, **radar.measure(f, t)}
                       for t in middle + numpy.arange(-15, 16, 3)]
    FOLDER.mkdir(parents=True, exist_ok=True)
    write("detections.csv.gz", sorted(detections, key=lambda d: d["time"]), gzip.open)
    write("stations.csv", STATIONS)
    write("biases.csv", [{"station": radar.name, **radar.biases} for radar in radars])
    write("objects.csv", [{"object_id": f.name, "kind": f.kind, "drag": f.area, "radiation": 0.6 * f.area} for f in flights])
    write("events.csv", events)
    write("truth.csv", truth)
    write("midnights.csv", [{"object_id": f.name, "kind": f.kind, "epoch": text(t), **dict(zip(STATE, state))}
                            for f in flights for t in range(DAY, SPAN + 1, DAY) if (state := f.at(t)) is not None])


main()
