"""A month of synthetic yellow-taxi trips.

The shares, quantiles and row order imitate the New York City Taxi and Limousine Commission's Trip Record
Data: they decide how well each column compresses and how many groups each key has.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ZONE_COUNT = 265
# Trips that came without meter data. They lack these columns and follow all the others in the file.
UNMETERED_SHARE = 0.023
METER_COLUMNS = ("passenger_count", "RatecodeID", "store_and_fwd_flag", "congestion_surcharge", "Airport_fee")

BUSIEST_ZONES = [132, 237, 161, 236, 162, 138, 186, 230, 142, 170, 163, 239, 234, 48, 68, 79, 141, 164]
TRIPS_BY_HOUR = [28, 19, 13, 9, 6, 6, 14, 27, 38, 42, 46, 50, 54, 56, 60, 62, 62, 68, 71, 63, 56, 56, 52, 41]
TRIPS_BY_WEEKDAY = [12.5, 14.5, 15.3, 15.7, 14.9, 14.6, 12.5]  # from Monday
MICROSECONDS = 1_000_000


def draw(rng: np.random.Generator, rows: int, weights: dict[Any, float]) -> Array:
    shares = np.array(list(weights.values()))
    return rng.choice(np.array(list(weights)), rows, p=shares / shares.sum())


def zones(rng: np.random.Generator, rows: int, tail: float) -> Array:
    """Some sixty zones have nearly all the trips; `tail` weighs the rest."""
    quiet = np.setdiff1d(np.arange(1, ZONE_COUNT + 1), BUSIEST_ZONES)
    # The same zones are busy in every month and for every seed.
    ranked = np.concatenate([BUSIEST_ZONES, np.random.default_rng(0).permutation(quiet)])
    rank = np.arange(ZONE_COUNT)
    weights = np.exp(-((rank / 26) ** 1.4)) + tail * np.exp(-rank / 70)
    return draw(rng, rows, dict(zip(ranked, weights, strict=True)))


def pickup_seconds(rng: np.random.Generator, rows: int, month: np.datetime64) -> Array:
    """Hour after hour, in no order within an hour, and with a few clocks that are minutes or years off."""
    hours = np.arange(month, month + np.timedelta64(1, "M"), dtype="datetime64[h]").astype(np.int64)
    weekdays = (hours // 24 + 3) % 7
    weights = np.take(TRIPS_BY_HOUR, hours % 24) * np.take(TRIPS_BY_WEEKDAY, weekdays)
    seconds = np.repeat(hours, rng.multinomial(rows, weights / weights.sum())) * 3600
    seconds += rng.integers(0, 3600, rows)
    seconds -= (rng.random(rows) < 0.03) * rng.integers(0, 1800, rows)
    seconds -= (rng.random(rows) < 3e-6) * (14 * 365 * 86400)
    return seconds


def journeys(rng: np.random.Generator, rows: int, month: np.datetime64) -> dict[str, Array]:
    unmetered = unmetered_rows(rows)
    pickup = np.concatenate([pickup_seconds(rng, n, month) for n in (rows - unmetered, unmetered)])
    vendor = draw(rng, rows, {2: 73, 1: 27, 6: 0.02})
    origin = zones(rng, rows, tail=0.006)
    from_airport = np.isin(origin, (132, 138))
    miles = np.where(from_airport, rng.lognormal(2.5, 0.4, rows), rng.lognormal(0.5, 0.8, rows))
    miles = np.where(vendor == 1, miles.round(1), miles.round(2)) * (rng.random(rows) > 0.015)
    duration = (60 + 440 * miles**0.68 * rng.lognormal(0, 0.35, rows)).astype(np.int64)
    duration[rng.random(rows) < 0.001] += 82_000  # the meter was left running
    flat_rate = (origin == 132) & (rng.random(rows) < 0.6)
    return {
        "VendorID": vendor,
        "tpep_pickup_datetime": pickup * MICROSECONDS,
        "tpep_dropoff_datetime": (pickup + duration) * MICROSECONDS,
        "passenger_count": draw(
            rng, rows, {0: 1.7, 1: 75.4, 2: 15.1, 3: 3.6, 4: 1.8, 5: 1.4, 6: 0.9, 7: 3e-4, 8: 5e-4, 9: 1e-4}
        ),
        "trip_distance": miles,
        "RatecodeID": np.where(
            flat_rate, 2, draw(rng, rows, {1: 98, 2: 0.6, 3: 0.3, 4: 0.15, 5: 0.5, 99: 0.45})
        ),
        "store_and_fwd_flag": rng.random(rows) < 0.007,
        "PULocationID": origin,
        "DOLocationID": zones(rng, rows, tail=0.04),
    }


def meter_fare(rng: np.random.Generator, trips: dict[str, Array]) -> Array:
    """Steps of 70 cents, apart from the flat airport fare and prices agreed beforehand."""
    rows = len(trips["VendorID"])
    minutes = (trips["tpep_dropoff_datetime"] - trips["tpep_pickup_datetime"]) / (60 * MICROSECONDS)
    fare = 3 + 0.7 * np.floor(4.4 * trips["trip_distance"] + 0.5 * np.minimum(minutes, 120))
    agreed = trips["RatecodeID"] == 5
    agreed[rows - unmetered_rows(rows) :] = True
    fare = np.where(agreed, fare * rng.lognormal(0.1, 0.3, rows), fare)
    return np.where(trips["RatecodeID"] == 2, 70, fare)


def charges(rng: np.random.Generator, trips: dict[str, Array]) -> dict[str, Array]:
    rows = len(trips["VendorID"])
    metered = np.arange(rows) < rows - unmetered_rows(rows)
    payment = draw(rng, rows, {1: 80.5, 2: 17.7, 3: 0.6, 4: 1.2}) * metered
    hour = trips["tpep_pickup_datetime"] // (3600 * MICROSECONDS) % 24
    congestion = 2.5 * (rng.random(rows) < 0.92) * metered
    airport = 1.75 * np.isin(trips["PULocationID"], (132, 138)) * metered
    extra = np.select([hour < 6, hour < 16, hour < 20], [1, 0, 2.5], 1) * metered
    tolled = rng.random(rows) < np.where(trips["trip_distance"] > 8, 0.65, 0.005)
    toll = np.where(rng.random(rows) < 0.93, 6.55, rng.integers(40, 600, rows) * 0.05)
    amounts = {
        "fare_amount": meter_fare(rng, trips),
        "extra": extra + (trips["VendorID"] == 1) * (congestion + airport),
        "mta_tax": 0.5 * (rng.random(rows) < 0.99),
        "tolls_amount": toll * tolled,
        "improvement_surcharge": draw(rng, rows, {1.0: 99.8, 0.3: 0.15, 0.0: 0.05}),
        "congestion_surcharge": congestion,
        "Airport_fee": airport,
    }
    bill = sum(amounts.values())
    by_share = bill * draw(rng, rows, {0.2: 68, 0.25: 13, 0.3: 5, 0.15: 7, 0.1: 7})
    by_dollar = draw(rng, rows, {0: 15, 1: 20, 1.5: 5, 2: 28, 3: 15, 4: 6, 5: 8, 10: 3})
    amounts["tip_amount"] = np.where(rng.random(rows) < 0.72, by_share, by_dollar) * (payment <= 1)
    amounts["total_amount"] = bill + amounts["tip_amount"]
    sign = np.where((payment >= 3) & (rng.random(rows) < 0.45), -1, 1)  # refunds
    # Adding zero turns -0.0 into 0.0.
    return {"payment_type": payment} | {
        name: (sign * value).round(2) + 0.0 for name, value in amounts.items()
    }


def unmetered_rows(rows: int) -> int:
    return round(rows * UNMETERED_SHARE)


def month_of_trips(rng: np.random.Generator, rows: int, month: np.datetime64) -> dict[str, Array]:
    """Columns by name. Times are in microseconds, and METER_COLUMNS still need their nulls."""
    trips = journeys(rng, rows, month)
    return trips | charges(rng, trips)
