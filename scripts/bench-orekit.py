#!/usr/bin/env python3
"""Times a low-orbit day with covariance in orbpipe and in Orekit, with the same forces, and compares their answers.
Run it from the top of the checkout, after `make build`. It needs Java, and the packages orekit_jpype and pyerfa.

    scripts/bench-orekit.py [RUNS]        ORBPIPE, in the environment, names another binary

Exits 1 unless the answers agree and, start-up aside on both sides, orbpipe takes at most a hundredth of the CPU time.
"""
import csv
import datetime
import io
import math
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy

from orekit_data import DEGREE, start_orekit

ORBPIPE = os.environ.get("ORBPIPE", "bin/orbpipe")
RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 3
DAY = datetime.date(2023, 2, 10)
STATE = ["x", "y", "z", "vx", "vy", "vz"]
ORBITS = {row["object_id"]: [float(row[c]) for c in STATE]
          for row in csv.DictReader(Path("testdata/examples/five-orbits.csv").read_text().splitlines())}
SIGMAS = [0.01] * 3 + [1e-5] * 3
DRAG, RADIATION = 0.02, 0.02  # m²/kg
SURFACE = ["--drag", str(DRAG), "--radiation", str(RADIATION)]
STEP_ERROR = 1e-3  # m; the usual setting of Orekit's integrator, though it leaves more error than orbpipe's default


def orekit_forces(tides, surface):
    from org.orekit.bodies import CelestialBodyFactory, OneAxisEllipsoid
    from org.orekit.forces import drag, gravity, radiation
    from org.orekit.frames import FramesFactory
    from org.orekit.models.earth.atmosphere import NRLMSISE00, data
    from org.orekit.time import TimeScalesFactory
    from org.orekit.utils import IERSConventions
    sun, moon, iers = CelestialBodyFactory.getSun(), CelestialBodyFactory.getMoon(), IERSConventions.IERS_2010
    itrf = FramesFactory.getITRF(iers, True)
    field = gravity.potential.GravityFieldFactory.getNormalizedProvider(DEGREE, DEGREE)
    forces = [gravity.HolmesFeatherstoneAttractionModel(itrf, field), *map(gravity.ThirdBodyAttraction, (sun, moon))]
    if tides:
        forces.append(gravity.SolidTides(itrf, field.getAe(), field.getMu(), field.getTideSystem(), False, 600.0, 12, iers,
                                         TimeScalesFactory.getUT1(iers, True), sun, moon))
    if surface:
        weather = data.CssiSpaceWeatherData("SpaceWeather-All-v1.2.txt")
        air = NRLMSISE00(weather, sun, OneAxisEllipsoid(6378137.0, 1 / 298.257223563, itrf)).withSwitch(9, -1)
        forces.append(drag.DragForce(air, drag.IsotropicDrag(1.0, DRAG)))
        forces.append(radiation.SolarRadiationPressure(sun, OneAxisEllipsoid(field.getAe(), 0.0, itrf),
                                                       radiation.IsotropicRadiationSingleCoefficient(1.0, RADIATION)))
    return forces


def orekit(start, forces, step_error, covariance=False):
    """Gives the position after a day and its sigma, in km, and the CPU seconds of the integrating thread alone."""
    from java.lang.management import ManagementFactory
    from org.hipparchus.geometry.euclidean.threed import Vector3D
    from org.hipparchus.ode.nonstiff import DormandPrince853Integrator
    from org.orekit import frames, orbits, propagation, time, utils
    epoch = time.AbsoluteDate(f"{DAY}T00:00:00", time.TimeScalesFactory.getUTC())
    motion = utils.PVCoordinates(*(Vector3D([1e3 * c for c in part]) for part in (start[:3], start[3:])))
    orbit = orbits.CartesianOrbit(motion, frames.FramesFactory.getGCRF(), epoch, 3.986004415e14)
    kind = orbits.OrbitType.CARTESIAN
    tolerances = propagation.ToleranceProvider.getDefaultToleranceProvider(step_error).getTolerances(orbit, kind)
    propagator = propagation.numerical.NumericalPropagator(DormandPrince853Integrator(1e-3, 300.0, *tolerances))
    propagator.setOrbitType(kind)
    propagator.setInitialState(propagation.SpacecraftState(orbit).withMass(1.0))
    for force in forces:
        propagator.addForceModel(force)
    harvester = propagator.setupMatricesComputation("transition", None, None) if covariance else None
    clock = ManagementFactory.getThreadMXBean()
    before = clock.getCurrentThreadCpuTime()
    end = propagator.propagate(epoch.shiftedBy(86400.0))
    seconds = (clock.getCurrentThreadCpuTime() - before) / 1e9
    sigma = covariance and numpy.linalg.norm(numpy.array(harvester.getStateTransitionMatrix(end).getData())[:3] * SIGMAS)
    return numpy.array(end.getPosition().toArray()) / 1e3, sigma, seconds


def orbpipe(start, *flags, copies=1):
    """Gives the same for one of some copies of the orbit. The CPU seconds are its share of the whole process's."""
    row = {"epoch": f"{DAY}T00:00:00Z", **dict(zip(STATE, start))}
    row |= {f"cov_{STATE[i]}_{STATE[j]}": SIGMAS[i] ** 2 * (i == j) for i in range(6) for j in range(i + 1)}
    text = ",".join(row) + "\n" + (",".join(map(str, row.values())) + "\n") * copies
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([ORBPIPE, "propagate", "--for", "1d", "--gravity", str(DEGREE), *flags],
                          input=text, stdout=subprocess.PIPE, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    end = next(csv.DictReader(io.StringIO(done.stdout)))
    return (numpy.array([float(end[c]) for c in STATE[:3]]), math.sqrt(sum(float(end[f"cov_{c}_{c}"]) for c in STATE[:3])),
            (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / copies)


def metres(a, b=0):
    return 1e3 * numpy.linalg.norm(a - b)


def compare(name):
    """Adds the forces one by one, at both programs' finest tolerances. Gives whether they agree, and the last ends."""
    start, vacuum = ORBITS[name], ["--drag", "0", "--radiation", "0"]
    ours = [orbpipe(start, *flags, "--tolerance", "1e-8")[0] for flags in (vacuum + ["--tides", "none"], vacuum, SURFACE)]
    theirs = [orekit(start, orekit_forces(*which), 1e-7)[0] for which in ((False, False), (True, False), (True, True))]
    apart = metres(ours[0], theirs[0])
    print(f"{name}: gravity, Sun and Moon leave them {apart:.3f} m apart")
    agree = apart < 0.1
    for i, force in ((1, "solid tides"), (2, "drag and radiation")):
        effect = theirs[i] - theirs[i - 1]
        apart = metres(ours[i] - ours[i - 1], effect)
        print(f"{name}: {force} move it by {metres(effect):.1f} m, of which they differ in {apart:.2f} m")
        agree = agree and apart < 1 + 0.05 * metres(effect)
    print(f"{name}: with tides, Orekit ends at", *(f"{c:.6f}" for c in theirs[1]))
    return agree, ours[2], theirs[2]


def main():
    sso_agrees, _, _ = compare("sso")
    low_agrees, our_end, their_end = compare("low")
    start, forces = ORBITS["low"], orekit_forces(True, True)
    jobs = {"Orekit": (lambda: orekit(start, forces, STEP_ERROR, covariance=True), their_end),
            "orbpipe, each of 100 orbits": (lambda: orbpipe(start, *SURFACE, copies=100), our_end),
            "orbpipe, a process for one orbit": (lambda: orbpipe(start, *SURFACE), our_end)}
    orekit(start, forces, STEP_ERROR, covariance=True)  # lets Java compile it
    runs = [[job() for job, _ in jobs.values()] for _ in range(RUNS)]
    best = [min(results, key=lambda result: result[2]) for results in zip(*runs)]
    for (name, (_, finest)), (position, _, seconds) in zip(jobs.items(), best):
        print(f"{name}: {1e3 * seconds:.1f} ms, 1/{best[0][2] / seconds:.0f} of Orekit's time; "
              f"{metres(position, finest):.2f} m from its own finest integration")
    ours, theirs = orbpipe(start, "--drag", "0", "--radiation", "0")[1], best[0][1]  # in a vacuum, there is no process noise
    print(f"position sigma from the transition matrix: {theirs:.3f} km in Orekit, {ours:.3f} km in orbpipe")
    agree = sso_agrees and low_agrees and abs(ours / theirs - 1) < 0.02
    return 0 if agree and 100 * best[1][2] <= best[0][2] else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        start_orekit(Path(scratch), DAY)
        sys.exit(main())
