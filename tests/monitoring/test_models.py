import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from synthetic_dam import daily_loads

from damwright.inputs.series import Series
from damwright.inverse.swarm import swarm_minimum
from damwright.monitoring.assessment import MODELS, assess
from damwright.monitoring.conditions import Loads
from damwright.monitoring.decomposition import decompose
from damwright.monitoring.gaussian import BOUNDS, Processes
from damwright.monitoring.recommended import Recommended
from damwright.monitoring.records import Instrument
from damwright.monitoring.settings import Monitoring
from damwright.monitoring.structured import ADAPTIVE, Process, tune
from damwright.monitoring.task import EprSettings

NAMES = ["recommended", *MODELS]


def conditions_of(table, every=7):
    times = table.index.to_numpy().astype("datetime64[s]")
    pool, air = (Series(times, table[name].to_numpy()) for name in ("pool", "air"))
    return times[::every], Loads(pool, 100.0, {"air": air}, None, None).at(times[::every])


def predictions(table, values, trained, steps):
    times, conditions = conditions_of(table)
    settings = Monitoring(
        files=["none"], targets=["t"], models=NAMES, steps_ahead=steps, epr={"particles": 10, "iterations": 10}
    )
    return assess(Instrument("t", Series(times, values), conditions, trained), settings, None).predictions


@pytest.mark.parametrize("steps", [None, 2])
def test_no_model_sees_past_its_origin(steps):
    table = daily_loads(7 * 120)
    values, trained, origin = table.shift_mm.to_numpy()[::7], 80, 95 if steps else 79
    seen = origin + (steps or 20) + 1  # the rows that are predicted from the origin or before
    other_values, other_table = values.copy(), table.copy()
    other_values[origin + 1 :] = 50
    other_table.iloc[7 * (seen - 1) + 1 :] += 30  # the loads after the last of them
    first, second = predictions(table, values, trained, steps), predictions(other_table, other_values, trained, steps)
    for name in NAMES:
        for part in ("mean", "lower", "upper"):
            one, two = (getattr(each[name], part) for each in (first, second))
            assert one[trained:seen] == pytest.approx(two[trained:seen], rel=1e-12, abs=1e-12), name
            assert name == "previous" or not np.allclose(one[seen:], two[seen:])


@pytest.mark.parametrize("steps", [None, 1])
def test_white_noise_shows_no_skill(steps):
    noise = np.random.default_rng(4).normal(size=320)
    for name, found in predictions(daily_loads(7 * 320), noise, 200, steps).items():
        assert np.sqrt(np.mean((found.mean - noise)[200:] ** 2)) > 0.98 * noise[200:].std(), name


def test_the_shared_likelihood_and_prediction_are_scikit_learns():
    random = np.random.default_rng(0)
    inputs, fresh = random.normal(size=(150, 3)), random.normal(size=(9, 3))
    values = np.sin(inputs).sum(axis=1) + random.normal(0, 0.2, 150)
    processes = Processes(inputs, values[:, None])

    def peer(length, amplitude, noise, optimizer=None):
        kernel = amplitude * RBF(length) + WhiteKernel(noise)
        return GaussianProcessRegressor(kernel, optimizer=optimizer, normalize_y=True).fit(inputs, values)

    for length in np.geomspace(0.3, 30, 12):  # those that are decomposed
        cost = processes.costs(0, np.log([[length, 4.0, 0.03]]))[0] + 75 * np.log(2 * np.pi)
        assert cost == pytest.approx(-peer(length, 4.0, 0.03).log_marginal_likelihood(), rel=1e-6)
    tuned = swarm_minimum(lambda settings: processes.costs(0, settings), BOUNDS, 30, 50, 1)
    best = peer(2.0, 1.0, 0.1, "fmin_l_bfgs_b").log_marginal_likelihood()
    assert peer(*np.exp(tuned)).log_marginal_likelihood() > best - 0.5
    mean, deviation = peer(*np.exp(tuned)).predict(fresh, return_std=True)
    assert np.array(processes.predict(0, tuned, fresh)) == pytest.approx(np.array([mean, deviation**2]))
    both = np.vstack([inputs, fresh])
    assert np.allclose(processes.predict(0, tuned, both, slice(len(inputs))), processes.predict(0, tuned, both))


def test_the_structured_process_is_the_dense_one():
    table = daily_loads(7 * 100)
    rows = np.sort(np.random.default_rng(0).choice(700, 90, replace=False))
    conditions, values = conditions_of(table, 1)[1][rows], table.shift_mm.to_numpy()[rows] / 5
    tuning = tune(conditions[:70], values[:70], ADAPTIVE)[0]
    process = Process(conditions, values[:70], 70, tuning)
    prior = np.repeat([tuning.variances[name] for name in process.groups], process.widths)
    memory = tuning.share * np.exp(-np.abs(conditions.day - conditions.day[:, None]) / tuning.memory)
    kernel = (process.columns * prior) @ process.columns.T
    kernel += tuning.noise * (memory + np.diag([*tuning.outliers, *[1.0] * 20]))
    weights = np.linalg.solve(kernel[:70, :70], kernel[:70, 70:])
    mean, variance = process.from_loads()
    assert mean[70:] == pytest.approx(values[:70] @ weights, abs=1e-6)
    assert variance[70:] == pytest.approx((kernel[70:, 70:] - kernel[70:, :70] @ weights).diagonal(), rel=1e-5)


def test_the_effects_are_those_that_made_the_readings():
    table = daily_loads(7 * 400)
    model = Recommended(conditions_of(table)[1], table.shift_mm.to_numpy()[::7], 300)
    effects, found, weekly = model.effects(), model.from_loads(), table[::7]
    assert np.sum(list(effects.values()), axis=0) == pytest.approx(found.mean)
    for cause in ("water", "temperature"):
        assert np.std(effects[cause] - weekly[cause]) < 0.1 * weekly[cause].std()
    assert ((found.lower < weekly.shift_mm) & (weekly.shift_mm < found.upper))[300:].mean() >= 0.9


def test_a_flow_is_never_predicted_below_zero_by_more_than_its_offset():
    table = daily_loads(7 * 200)
    flow = ((table.pool - 150).clip(lower=0) / 10) ** 2 * np.random.default_rng(0).lognormal(0, 0.2, len(table))
    found = Recommended(conditions_of(table)[1], flow.to_numpy()[::7], 150).from_loads()
    assert found.lower.min() > -0.06 * flow.mean()


def test_decomposition_parts_two_tones_and_sums_to_the_series():
    day = np.arange(600.0)
    quick, slow = np.sin(day * 0.9), 2 * np.sin(day * 0.07)
    parts = decompose(day, quick + slow, EprSettings(high_frequency=1, grouped=True))
    assert np.sum(list(parts.values()), axis=0) == pytest.approx(quick + slow)
    assert np.std((parts["high"] - quick)[50:-50]) < 0.05


def test_the_swarm_finds_the_lowest_of_rastrigins_minima():
    def costs(x):
        return ((x - 1) ** 2 - 10 * np.cos(2 * np.pi * (x - 1))).sum(axis=1)

    assert swarm_minimum(costs, np.array([[-5.0, 5]] * 2), 40, 100, 1) == pytest.approx([1, 1], abs=0.01)


def test_the_first_forecast_after_the_training_sees_nothing_after_its_origin():
    table = daily_loads(7 * 90)
    values = table.shift_mm.to_numpy()[::7]
    changed = values + 50 * (np.arange(90) > 80 - 4)
    first, second = predictions(table, values, 80, 4), predictions(table, changed, 80, 4)
    for name in NAMES:
        for part in ("mean", "lower", "upper"):
            assert getattr(first[name], part)[80] == pytest.approx(getattr(second[name], part)[80], rel=1e-12), name


@pytest.mark.parametrize(("later", "expected"), [(5, [1, 2, 3]), (3600, [np.nan, 1, 2])])
def test_a_load_logged_just_after_an_instrument_is_its_load(later, expected):
    times = np.datetime64("2020-01-01T08:00:00") + np.timedelta64(7, "D") * np.arange(3)
    pool = Series(times + np.timedelta64(later, "s"), np.array([1.0, 2, 3]))
    assert Loads(pool, None, {}, None, None).at(times).water[:, 0] == pytest.approx(expected, nan_ok=True)
