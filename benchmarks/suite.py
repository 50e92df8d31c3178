"""A suite of seven motions on two cores and on one: `python benchmarks/suite.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w
import valley_dam
from timing import measured_run


def main() -> None:
    events = {
        f"seed_{seed}": {axis: {"synthetic": {"seed": seed, "duration": 40.0}, "pga": 0.4} for axis in "xyz"}
        for seed in range(11, 18)
    }
    with TemporaryDirectory() as scratch:
        case = valley_dam.write_case(Path(scratch)).with_name("suite.toml")
        case.write_text(tomli_w.dumps({"extends": "case.toml", "earthquake": {"suite": events}}))
        one, two = (measured_run(f"Seven motions on {n}", case, case.with_name(str(n)), n) for n in (1, 2))
    print(
        f"On two cores the suite's shaking is {one['dynamic'] / two['dynamic']:.2f} times faster, "
        f"and the whole run {one['whole'] / two['whole']:.2f} times."
    )


if __name__ == "__main__":
    main()
