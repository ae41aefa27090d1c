"""Workloads for CPython:  python python.py train|measure|untrained SECONDS

Training and measuring differ in their data, their sizes and their mix of tasks, and each has tasks
that the other lacks.  The untrained tasks use parts of the interpreter that training never runs.
Every task returns a checksum, which is printed.
"""

import array
import binascii
import bisect
import collections
import csv
import dataclasses
import datetime
import functools
import heapq
import io
import itertools
import json
import marshal
import math
import pickle
import re
import struct
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

SYLLABLES = ["ka", "lo", "mi", "ter", "su", "ra", "ven", "o", "dis", "pe", "nu", "gar"]
state = 1


def random(limit: int) -> int:
    global state
    state = (state * 1103515245 + 12345) & 0x7FFFFFFF
    return (state >> 8) % limit


def word() -> str:
    return "".join(SYLLABLES[random(12)] for _ in range(1 + random(4)))


def text(count: int) -> str:
    return " ".join(word() if random(9) else f"{random(9999)}.\n" for _ in range(count))


def record(number: int) -> dict[str, Any]:
    return {"id": number, "name": word(), "score": random(800) / 8, "tags": [word(), None, True]}


class Shape:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height

    @property
    def area(self) -> int:
        return self.width * self.height

    def grown(self, *, by: int = 1) -> "Shape":
        return type(self)(self.width + by, self.height + by)

    def __lt__(self, other: "Shape") -> bool:
        return self.area < other.area


class Wedge(Shape):
    @property
    def area(self) -> int:
        return super().area // 2


@dataclasses.dataclass(slots=True)
class Body:
    x: float
    y: float
    speed_x: float = 0.0
    speed_y: float = 0.0


def objects(count: int) -> int:
    shapes = [(Shape if random(3) else Wedge)(random(40), random(30)) for _ in range(count)]
    grown = sorted(shape.grown(by=2) for shape in shapes if hasattr(shape, "width"))
    return sum(shape.area for shape in grown if not isinstance(shape, Wedge))


def orbits(steps: int) -> int:
    bodies = [Body(random(90) / 9 + number, random(90) / 7) for number in range(6)]
    for _ in range(steps):
        for first, second in itertools.permutations(bodies, 2):
            across, down = first.x - second.x, first.y - second.y
            force = 0.01 / math.sqrt(across * across + down * down + 0.1) ** 3
            first.speed_x -= across * force
            first.speed_y -= down * force
        for body in bodies:
            body.x += body.speed_x
            body.y += body.speed_y
    return int(bodies[0].x * 1000)


def words(count: int) -> int:
    source = text(count)
    seen = collections.Counter(re.findall(r"[a-z]+", source))
    changed = re.sub(r"(\d+)\.", lambda found: f"{int(found[1]):x}", source)
    lines = [line.strip().upper().replace("KA", "C") for line in changed.splitlines()]
    long_names = {name[:3] for name in source.split() if name.startswith(("su", "ve"))}
    return seen.most_common(1)[0][1] + len("|".join(lines)) + len(long_names)


def serialize(count: int) -> int:
    records = [record(number) for number in range(count)]
    encoded = json.dumps(records, sort_keys=True)
    return len(encoded) + len(pickle.loads(pickle.dumps(json.loads(encoded)))) + len(repr(records))


def trees(depth: int) -> int:
    def grow(level: int) -> tuple[Any, ...]:
        return (grow(level - 1), grow(level - 1)) if level else (random(100),)

    def leaves(node: tuple[Any, ...]) -> Iterator[int]:
        if len(node) == 1:
            yield node[0]
        else:
            for child in node:
                yield from leaves(child)

    return sum(leaves(grow(depth)))


def routes(count: int) -> int:
    roads = {town: [(random(count), 1 + random(9)) for _ in range(4)] for town in range(count)}
    distances: dict[int, int] = {}
    queue = [(0, 0)]
    while queue:
        distance, town = heapq.heappop(queue)
        if town not in distances:
            distances[town] = distance
            for neighbour, length in roads[town]:
                heapq.heappush(queue, (distance + length, neighbour))
    return sum(distances.values())


def calls(count: int) -> int:
    def logged(function: Callable[..., int]) -> Callable[..., int]:
        @functools.wraps(function)
        def wrapper(*arguments: int, **options: int) -> int:
            return function(*arguments, **options) + 1

        return wrapper

    @logged
    def lookup(key: int, scale: int = 1) -> int:
        try:
            return table[key] * scale
        except KeyError:
            return fibonacci(key % 7)

    def fibonacci(number: int) -> int:
        return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)

    table = dict(zip(range(0, 90, 2), itertools.count()))
    return sum(lookup(random(90), scale=3) for _ in range(count))


def compiler(count: int) -> int:
    lines = ["total = 0"]
    for number in range(count):
        lines += [
            f"def {word()}_{number}(n, *rest):",
            f"    return [n * i for i in range({random(9)}) if i % 2 or rest], {{'{word()}': n}}",
            f"while total < {number}: total += {1 + random(3)}",
        ]
    names: dict[str, Any] = {}
    exec("\n".join(lines), names)  # noqa: S102
    return int(names["total"])


def sieve(limit: int) -> int:
    is_prime = [True] * limit
    for number in range(2, limit):
        if is_prime[number]:
            for multiple in range(number * number, limit, number):
                is_prime[multiple] = False
    primes = [number for number, flag in enumerate(is_prime) if flag][2:]
    return sum(bisect.bisect(primes, random(limit)) for _ in primes)


def report(count: int) -> int:
    groups = collections.defaultdict(list)
    for row in map(record, range(count)):
        groups[row["name"][:2]].append(row)
    with io.StringIO() as page:
        for key, rows in sorted(groups.items()):
            for row in sorted(rows, key=lambda row: (-row["score"], row["id"])):
                page.write(f"{key:>4} {row['name']:<14} {row['score']:7.2f}\n")
        return len(page.getvalue())


def queens(size: int) -> int:
    def place(row: int, columns: set[int], rising: set[int], falling: set[int]) -> int:
        if row == size:
            return 1
        return sum(
            place(row + 1, columns | {at}, rising | {row + at}, falling | {row - at})
            for at in range(size)
            if at not in columns and row + at not in rising and row - at not in falling
        )

    return place(0, set(), set(), set())


def distance(count: int) -> int:
    first, second = text(count), text(count)
    previous = list(range(len(second) + 1))
    for number, letter in enumerate(first, 1):
        row = [number]
        for at, other in enumerate(second):
            row.append(min(previous[at + 1] + 1, row[-1] + 1, previous[at] + (letter != other)))
        previous = row
    return previous[-1]


def async_generators(count: int) -> int:
    async def relay(depth: int) -> AsyncIterator[int]:
        if depth == 0:
            for number in range(count):
                yield number
        else:
            async for number in relay(depth - 1):
                yield number

    async def consume() -> int:
        return len([number async for number in relay(8)])

    try:
        consume().send(None)
    except StopIteration as stop:
        return int(stop.value)
    raise AssertionError("nothing here waits")


def big_numbers(bits: int) -> int:
    modulus = (1 << bits) - 1 - 2 * random(999)
    power = pow(3, modulus >> 1, modulus)
    return len(str(power**4)) + math.gcd(power, modulus - 2) + math.isqrt(power**9).bit_count()


def fractal(size: int) -> int:
    inside = 0
    for point in (complex(x / size - 1.5, y / size) for x in range(size) for y in range(size)):
        value = 0j
        for _ in range(12):
            value = value * value / (1 + 0.01j) + point
        inside += abs(value) < 2
    return inside


def binary(count: int) -> int:
    layout = struct.Struct(">hIqd")
    data = bytearray(layout.pack(7, 8, -9, 0.5) * count)
    samples = array.array("H", data)
    samples.byteswap()
    encoded = binascii.b2a_base64(memoryview(samples)[::2].tobytes()) + data.hex().encode()
    rows = marshal.loads(marshal.dumps(list(layout.iter_unpack(data))))
    return len(rows) + binascii.crc_hqx(binascii.a2b_qp(binascii.b2a_qp(encoded)), 0)


def encodings(count: int) -> int:
    source = "Größe, ποσό; 数量 \U0001d11e Ǆ\t" * count
    total = len(source.casefold().title().swapcase().expandtabs(4))
    for name in ("utf-16", "utf-32-be", "utf-7", "unicode_escape"):
        total += len(source.encode(name).decode(name))
    return total + len(source.encode("ascii", "xmlcharrefreplace"))


def calendar(count: int) -> int:
    start = datetime.datetime(2001, 2, 3, 4, 5, tzinfo=datetime.UTC)
    moments = [start + datetime.timedelta(hours=7.5) * step for step in range(count)]
    sheet = io.StringIO()
    csv.writer(sheet).writerows((moment, 'a "quoted", long cell ' * 4) for moment in moments)
    rows = csv.reader(sheet.getvalue().splitlines())
    return sum(datetime.datetime.fromisoformat(row[0]).isocalendar().week for row in rows)


Tasks = dict[Callable[[int], int], int]
TRAIN: Tasks = {objects: 1500, orbits: 200, words: 3000, serialize: 900, trees: 12, routes: 1500}
TRAIN |= {calls: 5000, compiler: 90, sieve: 30000, report: 900}
MEASURE: Tasks = {queens: 8, words: 2200, routes: 2100, objects: 2000, trees: 11, serialize: 1200}
MEASURE |= {distance: 22, calls: 3500, orbits: 140, compiler: 60, report: 1200}
UNTRAINED: Tasks = {async_generators: 15000, big_numbers: 1100, fractal: 70, binary: 9000}
UNTRAINED |= {encodings: 6000, calendar: 1800}
INPUTS = {"train": (7, TRAIN), "measure": (20011, MEASURE), "untrained": (313, UNTRAINED)}
ROUNDS_PER_SECOND = 6


def main() -> None:
    global state
    state, tasks = INPUTS[sys.argv[1]]
    sums = dict.fromkeys(tasks, 0)
    for _ in range(math.ceil(ROUNDS_PER_SECOND * float(sys.argv[2]))):
        for task, size in tasks.items():
            sums[task] = (sums[task] * 31 + task(size)) % 1000000007
    for task, total in sums.items():
        print(task.__name__, total)


main()
