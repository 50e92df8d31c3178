"""A law's fitted parameters, and its misfit to each test."""

from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.table import Row, Table

_TEST_FIGURES = {  # heading, scale and format
    "confining_pressure": ("s3, kPa", 1, "g"),
    "strain_amplitude": ("Amplitude, %", 100, ".3g"),
    "stress_level": ("Stress level", 1, "g"),
    "strength": ("Peak, kPa", 1, ",.0f"),
    "strength_error": ("Strength, %", 100, "+z.1f"),
    "curve_rms": ("Curve, %", 100, ".1f"),
    "volume_rms": ("Volume, %", 100, ".1f"),
    "shear_rms": ("Shear, %", 100, ".1f"),
    "modulus_rms": ("Modulus, %", 100, ".1f"),
    "damping_rms": ("Damping, %", 100, ".1f"),
}
_MISFITS = {
    "static": "Curve: RMS before the peak, as a share of it. Volume: RMS of the early contraction, as a share of it.",
    "dynamic": "RMS: of the modulus, relative to each reading; of damping, as a share of the test's greatest.",
    "residual": "RMS, as a share of the test's greatest strain.",
}


def calibration_tables(found: Mapping[str, Any]) -> Iterator[Table]:
    start, units = found["two_point"], {"c": ", kPa", "phi0": ", degrees", "dphi": ", degrees"}
    rows: list[Row] = [
        (
            name + units.get(name, "") + " *" * (name in found["assumed"]),
            *[f"{start[name]:.5g}" if name in start else ""] * bool(start),
            f"{value:.5g}",
        )
        for name, value in found["parameters"].items()
    ]
    remark = "* Assumed, not measured. " * bool(found["assumed"]) + "material.toml has the least-squares values."
    headings = ["Parameter", *["Two-point"] * bool(start), "Least squares"]
    yield Table(f"Calibration of {found['model']}", headings, rows, remark=remark)
    shown = {key: each for key, each in _TEST_FIGURES.items() if key in found["tests"][0]}
    rows = [
        (
            test["file"],
            *("-" if test[key] is None else format(by * test[key], form) for key, (_, by, form) in shown.items()),
        )
        for test in found["tests"]
    ]
    headings = ["Test", *(heading for heading, _, _ in shown.values())]
    yield Table("The model's misfit to each test", headings, rows, remark=_MISFITS[found["law"]])
