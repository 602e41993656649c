#!/usr/bin/env python3
"""Write a Kestrel Freight manifest from a CSV of parcels."""

import argparse
import csv
import unicodedata
from datetime import date
from decimal import Decimal
from itertools import cycle
from pathlib import Path

ACCOUNT = "4471"
MAX_GRAMS = 31_500


def tracking_number(order: str) -> str:
    digits = ACCOUNT + order.zfill(6)
    check = sum(int(digit) * weight for digit, weight in zip(digits, cycle((7, 3, 1)))) % 11
    return f"KF{digits}{'0123456789X'[check]}"


def printable(name: str) -> str:
    """The label printer has only ASCII capitals, and 20 columns."""
    return unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().upper()[:20]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parcels", type=Path)
    parser.add_argument("--date", type=date.fromisoformat, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--country", type=str.upper)
    options = parser.parse_args()

    records, total = [], 0
    for parcel in csv.DictReader(options.parcels.read_text(encoding="utf-8-sig").splitlines()):
        if options.country not in (None, parcel["country"]):
            continue
        grams = int(Decimal(parcel["kg"]) * 1000)
        if grams > MAX_GRAMS:
            print(f"HELD order {parcel['order']}: {parcel['kg']} kg is over {MAX_GRAMS / 1000} kg")
            continue
        number = tracking_number(parcel["order"])
        print(f"order {parcel['order']}: {number}")
        records.append(f"P{number}{parcel['country']}{printable(parcel['recipient']):<20}{grams:06}")
        total += grams

    lines = [f"HKF{ACCOUNT}{options.date:%Y%j}", *records, f"T{len(records):04}{total:09}"]
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text("\n".join(lines) + "\n", encoding="ascii")


if __name__ == "__main__":
    main()
