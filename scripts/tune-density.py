#!/usr/bin/env python3
"""Measures how far two models of the air disagree along an orbit, from which the density noise in package tuning is set.

    scripts/tune-density.py SW-All.csv [YEAR...]

It needs conda-forge's orekit_jpype, and CelesTrak's space weather. It takes the logarithm of DTM2000's
density over NRLMSISE-00's, averaged round circular orbits, every three hours. Less its mean over 27 days, which an
object's drag absorbs, that is the anomaly. The default years leave out those on which orbpipe's accuracy is scored.
"""
import csv
import sys

import jpype
import numpy as np
import orekit_jpype

if len(sys.argv) < 2:
    sys.exit(__doc__)
YEARS = sys.argv[2:] or ["2000", "2001", "2005", "2015", "2024"]
orekit_jpype.initVM()
from org.hipparchus.geometry.euclidean.threed import Vector3D  # noqa: E402
from org.orekit.bodies import AnalyticalSolarPositionProvider, OneAxisEllipsoid  # noqa: E402
from org.orekit.frames import FramesFactory  # noqa: E402
from org.orekit.models.earth.atmosphere import DTM2000, NRLMSISE00, NRLMSISE00InputParameters  # noqa: E402
from org.orekit.time import AbsoluteDate, DateComponents, OffsetModel, TimeScalesFactory  # noqa: E402

# A spherical Earth that does not turn needs no data files, and an orbit's mean density hardly depends on longitude.
TimeScalesFactory.addUTCTAIOffsetsLoader(jpype.JProxy("org.orekit.time.UTCTAIOffsetsLoader", dict={
    "loadOffsets": lambda: jpype.java.util.ArrayList([OffsetModel(DateComponents(1999, 1, 1), 32)])}))
RADIUS, FRAME, SCALE, SUN = 6371e3, FramesFactory.getGCRF(), TimeScalesFactory.getTAI(), AnalyticalSolarPositionProvider()
NOW = {"getMinDate": AbsoluteDate.PAST_INFINITY, "getMaxDate": AbsoluteDate.FUTURE_INFINITY}
INDICES = jpype.JProxy(NRLMSISE00InputParameters, dict={
    name: lambda *_, name=name: NOW[name] for name in (*NOW, "getDailyFlux", "getAverageFlux", "getAp")})
MSIS = NRLMSISE00(INDICES, SUN, OneAxisEllipsoid(RADIUS, 0.0, FRAME), SCALE).withSwitch(9, -1)
DTM = DTM2000(None, None, None, None)
with open(sys.argv[1]) as f:
    DAYS = [d for d in csv.DictReader(f) if d["AP8"]]
AP, KP = (np.array([float(d[f"{index}{i}"]) for d in DAYS for i in range(1, 9)]) for index in ("AP", "KP"))
KP /= 10


def ratio(slot, height, inclination):
    """At the middle of a three-hour slot. The orbit's plane turns through all local times in 70 days."""
    day, hour = DAYS[slot // 8], 3 * (slot % 8) + 1.5
    flux, mean = float(DAYS[slot // 8 - 1]["F10.7_OBS"]), float(day["F10.7_OBS_CENTER81"])
    flux = flux if flux < mean + 130 else mean  # a flare during the measurement says nothing of the day
    u, tilt = np.linspace(0, 2 * np.pi, 8, endpoint=False), np.radians(inclination)
    latitude = np.arcsin(np.sin(tilt) * np.sin(u))
    local = (np.arctan2(np.cos(tilt) * np.sin(u), np.cos(u)) + 2 * np.pi * slot / (8 * 70)) % (2 * np.pi)
    date = AbsoluteDate(day["DATE"], SCALE).shiftedBy(hour * 3600)
    longitude = local - np.pi + SUN.getPosition(date, FRAME).getAlpha()
    history = [float(day["AP_AVG"]), *AP[slot:slot - 4:-1], AP[slot - 11:slot - 3].mean(), AP[slot - 19:slot - 11].mean()]
    NOW.update(getDailyFlux=flux, getAverageFlux=mean, getAp=jpype.JArray(jpype.JDouble)(history))
    msis = [MSIS.getDensity(date, Vector3D(*place).scalarMultiply(RADIUS + height * 1e3), FRAME)
            for place in zip(longitude, latitude)]
    number = date.getComponents(SCALE).getDate().getDayOfYear()
    dtm = [DTM.getDensity(number, height * 1e3, *place, flux, mean, KP[slot - 1], KP[slot - 8:slot].mean())
           for place in zip(longitude, latitude, local)]
    return np.log(sum(dtm) / sum(msis))


for height, inclination in ((400, 52), (600, 98), (850, 74)):
    anomalies, slow, activity, flux = [], [], [], []
    for year in YEARS:
        slots = [8 * i + k for i, d in enumerate(DAYS) if d["DATE"].startswith(year) for k in range(8)]
        ratios, month = np.array([ratio(s, height, inclination) for s in slots]), 27 * 8
        level = np.convolve(ratios, np.ones(month) / month, "valid")
        anomalies.append(ratios[month // 2:][:len(level)] - level)
        slow.append(level[month:] - level[:-month])
        activity.append([max(AP[s], AP[s - 7:s + 1].mean()) for s in slots[month // 2:][:len(level)]])
        flux.append([(float(DAYS[s // 8]["F10.7_OBS"]) + float(DAYS[s // 8]["F10.7_OBS_CENTER81"])) / 2
                     for s in slots[month // 2:][:len(level)]])
    anomaly, activity, flux = map(np.concatenate, (anomalies, activity, flux))
    memory = [np.corrcoef(anomaly[lag:], anomaly[:-lag])[0, 1] for lag in (1, 4, 8, 16, 32)]
    print(f"{height} km: sigma {anomaly.std():.3f}; correlation after 3, 12, 24, 48 and 96 h",
          *(f"{m:.2f}" for m in memory), f"; the mean moves by {np.concatenate(slow).std():.2f} in 27 days")
    for low, high in ((0, 7), (7, 15), (15, 30), (30, 60), (60, 120), (120, 401)):
        chosen = np.flatnonzero((low <= activity) & (activity < high))
        chosen = chosen[chosen >= 4]
        changes = (np.sqrt(np.mean((anomaly[chosen] - anomaly[chosen - lag]) ** 2)) for lag in (1, 4))
        print(f"    ap {low:3} to {high:3}: rms {np.sqrt(np.mean(anomaly[chosen] ** 2)):.3f}; change in 3 and 12 h",
              *(f"{c:.3f}" for c in changes), f"({len(chosen)} slots)")
    for low, high in ((60, 105), (105, 130), (130, 160), (160, 200), (200, 350)):
        chosen = (low <= flux) & (flux < high) & (activity >= 30)
        spread = np.sqrt(np.mean((anomaly[chosen] / activity[chosen]) ** 2))
        print(f"    flux {low:3} to {high:3}: in storms, rms {100 * spread:.2f} for an ap of 100 ({chosen.sum()} slots)")
