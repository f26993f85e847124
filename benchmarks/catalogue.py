"""Invented products as two shops would name them, and the plain matcher to compare with."""

import math
import random
import string
from collections import Counter, defaultdict

BRANDS = ("Sonika", "Panatron", "Canova", "Samtek", "LG", "Garmond", "Weberly", "Denova", "Linkwell", "Frigora")
KINDS = (
    *("Digital Camera", "LCD Flat Panel HDTV", "Cordless Phone", "Home Theater System", "GPS Navigation System"),
    *("Microwave Oven", "Wireless Router", "Ink Cartridge", "Stereo Headphones", "Gas Grill", "Camcorder Battery"),
)
FEATURES = ("1080p", "Compact", "5.8 GHz", "Portable", "Series", "Stainless Steel", "16GB", "Deluxe", "Two Pack")
COLOURS = {"Black": "B", "Silver": "S", "White": "W", "Red": "R"}


def pairs(count):
    """Products come in families whose numbers differ a little. The second shop drops, adds and respells words."""
    rng, named = random.Random(0), {}
    while len(named) < count:
        brand, kind = rng.choice(BRANDS), rng.choice(KINDS)
        line = "".join(rng.choice("bcdlmnprstv") + rng.choice("aeiou") for _ in range(3)).title()
        prefix = "".join(rng.choices(string.ascii_uppercase, k=3))
        for number in rng.sample(range(100, 400, 10), rng.randint(1, 4)):
            features = rng.sample(FEATURES, 2)
            for colour in rng.sample(sorted(COLOURS), rng.choice([1, 1, 2])):
                suffix = COLOURS[colour]
                first = f"{brand} {colour} {line} {' '.join(features)} {kind} - {prefix}{number}{suffix}"
                code = prefix + rng.choice(["", "-", " "]) + str(number) + rng.choice(["", suffix, f"/{suffix}"])
                optional = [line, features[0], rng.choice(FEATURES), *kind.split(), f"({colour})"]
                words = [word for word in optional if rng.random() < 0.65]
                if rng.random() < 0.85:
                    words.insert(rng.choice([0, len(words)]), code)
                named[first] = " ".join([brand, *words])
    return list(named.items())[:count]


def trigram_matcher(names):
    """The cosine of IDF-weighted character trigrams, over every name. Returns a function from a name to the best."""

    def trigrams(name):
        return Counter(f" {word} "[start : start + 3] for word in name.lower().split() for start in range(len(word)))

    holding = Counter(trigram for name in names for trigram in trigrams(name))

    def vector(name):
        weights = {t: n * (1 + math.log((1 + len(names)) / (1 + holding[t]))) for t, n in trigrams(name).items()}
        length = math.hypot(*weights.values())
        return {trigram: weight / length for trigram, weight in weights.items()}

    postings = defaultdict(list)
    for name in names:
        for trigram, weight in vector(name).items():
            postings[trigram].append((name, weight))

    def best(asked):
        scores = Counter()
        for trigram, weight in vector(asked).items():
            for name, other in postings[trigram]:
                scores[name] += weight * other
        return scores.most_common(1)[0][0]

    return best
