"""The components of an earthquake: what a case says of each, and their accelerations on one time axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from damwright.inputs.baseline import at_rest, high_passed
from damwright.inputs.channels import Record
from damwright.inputs.errors import InputError
from damwright.inputs.files import existing
from damwright.inputs.matching import match_record
from damwright.inputs.quantities import Array
from damwright.inputs.records import MAX_PEAK, MAX_STEP, MIN_STEP, read_record
from damwright.inputs.rows import MAX_LINES
from damwright.inputs.schema import Positive, Spec
from damwright.inputs.spectra import response_spectrum
from damwright.inputs.synthetic import MAX_STEPS, SyntheticSpec, synthesize
from damwright.inputs.targets import Target
from damwright.inputs.units import ACCELERATIONS

Azimuth = Annotated[float, Field(ge=0, le=360, description="An azimuth is in degrees clockwise from north.")]
_MOST_SKEW = 10.0  # degrees by which two horizontals may miss a right angle
_MOST_OFFSET = 0.01  # of the peak: a mean above this is the instrument's, not the ground's


class MotionSpec(Spec):
    """One component: a record in `file`, or a `synthetic` motion; scaled to the peak `pga` [g] if given."""

    file: str | None = None
    units: str | None = None
    dt: Annotated[float, Field(ge=MIN_STEP, le=MAX_STEP)] | None = None  # s
    pga: Positive | None = None
    synthetic: SyntheticSpec | None = None
    channel: Annotated[int, Field(ge=0)] | None = None
    azimuth: Azimuth | None = None
    high_pass: Annotated[float, Field(ge=0.01, le=0.9, description="The corner is in Hz.")] | None = None
    baseline: bool = False
    match: Target | None = None

    @field_validator("synthetic", "match", mode="before")
    @classmethod
    def _accept_switch(cls, value: object) -> object:
        return ({} if value else None) if isinstance(value, bool) else value

    @field_validator("pga")
    @classmethod
    def _check_pga(cls, pga: float | None) -> float | None:
        if pga is not None and pga > MAX_PEAK:
            raise ValueError(f"a peak of {pga:g} g is more than any earthquake reaches. Give pga in g.")
        return pga

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if (self.file is None) == (self.synthetic is None):
            raise ValueError("a motion needs exactly one source. Give either file or synthetic.")
        if self.synthetic and (self.units is not None or self.dt is not None):
            raise ValueError("units and dt describe a file. Remove them; a synthetic motion has its own dt key.")
        if self.synthetic and self.synthetic.spectrum is None and self.pga is None:
            raise ValueError("the synthetic motion has no size. Give pga in g, or a spectrum to match.")
        for key in ("channel", "azimuth", "high_pass", "baseline", "match"):
            if self.synthetic and getattr(self, key) != MotionSpec.model_fields[key].default:
                raise ValueError(f"{key} is for a record, not a synthetic motion. Remove it.")
        if self.match and self.match.spectrum is None and self.pga is None:
            raise ValueError("the spectrum to match has no size. Give pga in g, or match.spectrum.")
        return self


@dataclass(frozen=True)
class Motion:
    """Ground acceleration [g] every `dt` [s], from t = 0."""

    dt: float
    acceleration: Array

    @property
    def duration(self) -> float:
        """The time of the last sample [s]."""
        return self.dt * (len(self.acceleration) - 1)

    @property
    def peak(self) -> float:
        """The largest absolute acceleration [g]."""
        return float(np.abs(self.acceleration).max())


class MotionSet(Spec):
    """The components of one earthquake. With `downstream_azimuth`, x and y are rotated to the dam's axes."""

    x: MotionSpec | None = None
    y: MotionSpec | None = None
    z: MotionSpec | None = None
    downstream_azimuth: Azimuth | None = None

    @model_validator(mode="after")
    def _check_rotation(self) -> Self:
        if self.downstream_azimuth is not None and not (self.x and self.x.file and self.y and self.y.file):
            raise ValueError("downstream_azimuth rotates two recorded horizontals. Give a file for both x and y.")
        for axis, spec in self.motions.items():
            if spec.azimuth is not None and (axis == "z" or self.downstream_azimuth is None):
                raise ValueError(f"{axis}.azimuth serves only to rotate x and y. Remove it, or set downstream_azimuth.")
        return self

    @property
    def motions(self) -> dict[str, MotionSpec]:
        return {axis: spec for axis in "xyz" if (spec := getattr(self, axis)) is not None}

    def load(self, axes: str) -> tuple[dict[str, Motion], list[str]]:
        """The motions along the model's `axes`, "xz" or "xyz", and notices."""
        specs, downstream = self.motions, self.downstream_azimuth
        for axis, spec in specs.items():
            if axis not in axes and downstream is None:
                fix = "Its axes are x and z (up). To rotate two horizontals into x, set downstream_azimuth."
                raise InputError("a 2D model has no y", fix, place="y")
            if spec.file is not None:
                existing(spec.file, f"{axis}.file")
        records = {axis: _read(spec) for axis, spec in specs.items() if spec.file is not None}
        notices = [(axis, text) for axis, record in records.items() for text in _doubts(record, specs[axis], axis)]
        if downstream is not None:
            records |= _rotated(records, specs, downstream)
        motions = {axis: _motion(spec, axis, records.get(axis)) for axis, spec in specs.items() if axis in axes}
        notices += [
            (axis, _misfit(motion, target)) for axis, motion in motions.items() if (target := specs[axis].match)
        ]
        if self.y and "y" not in axes and (self.y.pga or self.y.match or self.y.baseline or self.y.high_pass):
            notices.append(("y", "its scaling and corrections have no effect in 2D, as they follow the rotation"))
        return motions, [f"Motion {axis} ({Path(specs[axis].file or '').name}): {text}." for axis, text in notices]


def load_motion(spec: MotionSpec, component: str) -> Motion:
    """Read or generate the component "x", "y" or "z". One seed gives independent synthetic components."""
    return _motion(spec, component, None if spec.synthetic else _read(spec))


def in_g(record: Record, path: Path, fix: str) -> Motion:
    if record.unit is None:
        raise InputError("the file does not state a known unit of acceleration", fix, file=path)
    return Motion(record.dt, record.values * ACCELERATIONS[record.unit])


def _read(spec: MotionSpec) -> Record:
    return read_record(Path(spec.file or ""), spec.units, spec.dt, spec.channel)


def _motion(spec: MotionSpec, component: str, record: Record | None) -> Motion:
    if record is not None:
        motion = _processed(record, spec)
    else:
        assert spec.synthetic
        motion = Motion(spec.synthetic.dt, synthesize(spec.synthetic, "xyz".index(component)))
    return Motion(motion.dt, motion.acceleration / motion.peak * spec.pga) if spec.pga else motion


def _processed(record: Record, spec: MotionSpec) -> Motion:
    """Filtered, corrected and matched, in that order; in g unless it is still to be scaled."""
    path, dt, values = Path(spec.file or ""), record.dt, record.values
    if not (spec.pga or spec.match):
        values = in_g(
            record, path, 'Set units to "g", "m/s2" or "gal", or set pga to scale the record to a peak.'
        ).acceleration
    elif record.peak == 0:
        raise InputError("the record is zero throughout, so it cannot be scaled", "Check the file.", file=path)
    if (spec.high_pass or spec.baseline or spec.match) and (dt * len(values) < 2 or dt > 0.05 or np.ptp(values) == 0):
        cause = "a record that is constant, under 2 s long or in steps over 0.05 s cannot be corrected or matched"
        raise InputError(cause, "Remove high_pass, baseline and match.", file=path)
    if spec.match and len(values) > MAX_STEPS:
        raise InputError(f"more than {MAX_STEPS:,} points cannot be matched", "Shorten the record.", file=path)
    values = high_passed(values, dt, spec.high_pass) if spec.high_pass else values
    values = at_rest(values) if spec.baseline else values
    return Motion(dt, match_record(values, dt, spec.match) if spec.match else values)


def _doubts(record: Record, spec: MotionSpec, axis: str) -> list[str]:
    doubts = list(record.notices)
    if (record.azimuth is not None) if axis == "z" else record.vertical:
        doubts.append(f"the file's component is {record.component}, which does not lie along this axis")
    offset = abs(record.values.mean())
    if offset > _MOST_OFFSET * record.peak and not (spec.baseline or spec.high_pass or spec.match):
        doubts.append(f"its mean is {100 * offset / record.peak:.0f} % of its peak; baseline = true would remove that")
    return doubts


def _misfit(motion: Motion, spec: Target) -> str:
    periods = spec.matched_periods(motion.dt, motion.duration)
    target = spec.target(periods) * motion.peak / spec.points[0][1]
    misfit = 100 * np.abs(response_spectrum(motion.acceleration, motion.dt, periods) / target - 1)
    band = f"{periods[0]:.2g} to {periods[-1]:.2g} s"
    return (
        f"matched to its target from {band}, within {misfit.mean():.1f} % on average and {misfit.max():.0f} % at worst"
    )


def _rotated(records: dict[str, Record], specs: dict[str, MotionSpec], downstream: float) -> dict[str, Record]:
    """Two horizontals as the motions downstream and towards the left bank."""
    azimuths, motions = [], []
    for axis in "xy":
        record, spec = records[axis], specs[axis]
        if record.vertical:
            raise InputError("a vertical component cannot be rotated", "Give it as z.", place=f"{axis}.file")
        if (azimuth := record.azimuth if spec.azimuth is None else spec.azimuth) is None:
            fix = "Set azimuth, in degrees clockwise from north."
            raise InputError("the file does not give its component's direction", fix, place=f"{axis}.azimuth")
        azimuths.append(azimuth)
        motions.append(in_g(record, Path(spec.file or ""), 'To rotate it, set units to "g", "m/s2" or "gal".'))
    if abs((azimuths[0] - azimuths[1]) % 180 - 90) > _MOST_SKEW:
        cause = f"the horizontals point to {azimuths[0]:g} and {azimuths[1]:g} degrees, which is no right angle"
        raise InputError(cause, "Give the two horizontals of one instrument, or correct azimuth.", place="y")
    dt = min(motion.dt for motion in motions)
    if max(motion.duration for motion in motions) / dt > 2 * MAX_LINES:
        raise InputError("the horizontals' steps are too far apart", "Give those of one instrument.", place="y")
    # Each sensor records the projection of the motion on its own direction; y lies anticlockwise from x.
    angles = np.radians(downstream - np.array(azimuths))
    along = np.linalg.solve(np.column_stack([np.cos(angles), np.sin(angles)]), resample(motions, dt).T)
    return {axis: Record(dt, values, "g") for axis, values in zip("xy", along, strict=True)}


def resample(motions: Sequence[Motion], dt: float) -> Array:
    """The accelerations [g] every `dt` until the longest motion has ended, shape (steps + 1, motions).

    Each is linear between its samples and zero after its last.
    """
    # Rounding keeps floating-point noise from adding a step, or from dropping a motion's last sample.
    steps = math.ceil(round(max(motion.duration for motion in motions) / dt, 6))
    columns = []
    for motion in motions:
        positions = np.round(np.arange(steps + 1) * (dt / motion.dt), 9)
        samples = _without_aliases(motion, dt)
        columns.append(np.interp(positions, np.arange(len(samples)), samples, right=0.0))
    return np.column_stack(columns)


def _without_aliases(motion: Motion, dt: float) -> Array:
    """The samples less what a step of `dt` cannot carry; intact below 80 % of its Nyquist frequency."""
    nyquist = motion.dt / dt  # as a fraction of the motion's own
    if nyquist > 1 - 1e-6:
        return motion.acceleration
    from scipy.signal import fftconvolve, firwin, kaiserord

    taps, beta = kaiserord(70, 0.2 * nyquist)
    kernel = firwin(taps | 1, 0.9 * nyquist, window=("kaiser", beta))  # an odd length shifts nothing in time
    return np.asarray(fftconvolve(motion.acceleration, kernel, mode="same"), dtype=np.float64)
