"""Writes the example files beside this script. They are synthetic: no real user or model."""

import csv
import math
import random
from pathlib import Path

# How far each country's click rate is from the rest, and the noise of model b there.
COUNTRIES = {"BR": (0.3, 0.6), "DE": (-0.4, 0.5), "JP": (-0.2, 1.2), "US": (0.1, 0.4)}
NOISE_OF_A = 1.1


def noise(generator, spread):
    """Nearly normal. Only `random()` gives the same numbers in every version of Python."""
    return spread * (sum(generator.random() for _ in range(12)) - 6)


def probability(logit):
    return 1 / (1 + math.exp(-logit))


def predictions(generator):
    """Ten impressions for each of 200 users. Model b is the better one, except in JP."""
    yield ["click", "a", "b", "country", "user"]
    for user in range(200):
        country = list(COUNTRIES)[user % len(COUNTRIES)]
        shift, noise_of_b = COUNTRIES[country]
        habit = noise(generator, 0.6)
        for _ in range(10):
            appeal = noise(generator, 1.3)
            click = generator.random() < probability(shift + habit + appeal - 1.2)
            a = probability(shift + 0.8 * (appeal + noise(generator, NOISE_OF_A)) - 1.0)
            b = probability(shift + 0.8 * (appeal + noise(generator, noise_of_b)) - 1.1)
            yield [int(click), f"{a:.4f}", f"{b:.4f}", country, f"u{user:03}"]


def shuffled(generator, items):
    return sorted(items, key=lambda _: generator.random())


def competition(generator):
    """What eight customers bought, and twelve guesses for each, in another order of rows."""
    solution, submission = [], []
    for customer in range(1, 9):
        items = shuffled(generator, [f"{item:03}" for item in range(1, 41)])
        bought = shuffled(generator, items[:15])[: 1 + customer % 4]
        solution.append([f"{customer:04}", " ".join(bought)])
        submission.append([f"{customer:04}", " ".join(items[:12])])
    header = ["id", "items"]
    return [header, *solution], [header, *shuffled(generator, submission)]


def write_files(folder):
    solution, submission = competition(random.Random(1))
    tables = {
        "predictions.csv": predictions(random.Random(0)),
        "solution.csv": solution,
        "submission.csv": submission,
    }
    for name, rows in tables.items():
        with open(folder / name, "w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    write_files(Path(__file__).parent)
