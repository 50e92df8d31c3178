"""Back-analysis where gauges are bad and the model is wrong, against closed forms for linear models."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from damwright import InputError
from damwright.inverse.likelihood import LOG_PRIOR, SIZES, Errors, Likelihood, Shape, Whitening
from damwright.inverse.study import Prior, Problem, StudySettings, Variation, back_analyse

GAUGES, DATES = 9, 4
PLACE, TIME = np.linspace(0.2, 1, GAUGES).repeat(DATES), np.tile(np.arange(1.0, DATES + 1), GAUGES)
DESIGN = np.column_stack([PLACE * TIME, np.sqrt(TIME) * (1.2 - PLACE)])
TRUTH, NOISE = np.array([1.0, 2.0]), 0.02
NAMES = [f"G{number}" for number in range(GAUGES) for _ in range(DATES)]


def linear(observed, **more):
    bounds = {"a": (-4, 6), "b": (-4, 6)}
    return Problem(DESIGN.__matmul__, bounds, observed, NOISE, lambda rows: rows @ DESIGN.T, gauges=NAMES, **more)


def survey(seed=0):
    return np.random.default_rng(seed).normal(DESIGN @ TRUTH, NOISE)


def study(problem, method="least-squares", **settings):
    return back_analyse(problem, StudySettings(methods=[method], workers=1, **settings))


def ends(findings, key="intervals"):
    return np.array(list(findings.summary["methods"][findings.summary["chosen"]][key].values()))


def generalised(observed, covariance):
    """The textbook's 95 % intervals."""
    spread = np.linalg.inv(DESIGN.T @ np.linalg.solve(covariance, DESIGN))
    best = spread @ DESIGN.T @ np.linalg.solve(covariance, observed)
    return best[:, None] + np.outer(np.sqrt(spread.diagonal()), [-1.96, 1.96])


@pytest.mark.parametrize("seed", range(4))
def test_the_likelihood_is_a_mixture_of_normal_densities(seed):
    random, count = np.random.default_rng(seed), 12
    gauge, times = np.arange(count) // 4, random.uniform(0, 9, count)
    noise, amplitude = random.uniform(0.1, 0.3, count), random.uniform(1, 3, count)
    kept, patterns, residuals = np.arange(count) != 5, random.normal(size=(count, 2)), random.normal(size=(3, count))
    errors = Errors(noise, amplitude, 2.0, gauge, np.split(np.arange(count), 3), times, kept, np.zeros((count, 0)))
    spans = np.ptp(times.reshape(3, 4), axis=1)[gauge]
    correlation = np.exp(-2 * abs(times[:, None] - times) / spans) * (gauge[:, None] == gauge)
    densities = []
    for size in SIZES:
        covariance = (
            np.diag(noise**2) + size**2 * (np.outer(amplitude, amplitude) + 4) / 2 * correlation + patterns @ patterns.T
        )
        densities.append(stats.multivariate_normal(cov=covariance[kept][:, kept]).pdf(residuals[:, kept]))
    found = Likelihood(Whitening.of(errors, Shape(2.0, 0.5)), patterns, np.arange(len(SIZES)))(residuals)
    assert np.diff(found) == pytest.approx(np.diff(np.log(np.exp(LOG_PRIOR) @ densities)))


@pytest.mark.parametrize("bad", [["G4"], ["G0"], ["G8"], ["G2", "G3"]])
def test_gauges_that_read_low_are_named_and_left_out(bad):
    faulty = np.isin(NAMES, bad)
    observed = survey() * np.where(faulty, 0.8, 1)
    found = study(linear(observed))
    assert sorted(found.summary["suspect_gauges"]) == bad
    assert list(found.parameters.values()) == pytest.approx(np.linalg.lstsq(DESIGN[~faulty], observed[~faulty])[0])
    kept = study(linear(observed), keep_suspects=True)
    assert sorted(kept.summary["suspect_gauges"]) == bad
    assert np.ptp(ends(kept), axis=1).min() > 3 * np.ptp(ends(found), axis=1).max()


def test_a_mistyped_reading_costs_its_gauge_only_that_reading():
    observed = survey()
    observed[13] *= 10
    found = study(linear(observed))
    assert found.tables["left-out"].query("suspect").reading.tolist() == [13]
    assert list(found.parameters.values()) == pytest.approx(TRUTH, abs=0.02)


def test_sound_surveys_are_seldom_accused():
    assert sum(bool(study(linear(survey(seed))).summary["suspect_gauges"]) for seed in range(20)) <= 1


def test_each_gauge_is_predicted_from_a_fit_to_the_others():
    observed = survey()
    found = study(linear(observed))
    predicted = np.empty(len(observed))
    for name in set(NAMES):
        own = np.equal(NAMES, name)
        predicted[own] = DESIGN[own] @ np.linalg.lstsq(DESIGN[~own], observed[~own])[0]
    assert found.tables["left-out"].predicted.to_numpy() == pytest.approx(predicted, abs=1e-4)
    assert found.summary["left_out"]["rms_error"] == pytest.approx(
        np.sqrt(np.mean((predicted - observed) ** 2)), rel=1e-2
    )


def test_a_misfit_that_persists_at_each_gauge_is_inferred_and_the_intervals_hold():
    held, shares, correlations = [], [], []
    for seed in range(20):
        gains = np.random.default_rng([1, seed]).normal(1, 0.1, GAUGES).repeat(DATES)
        found = study(linear(survey(seed) + DESIGN @ TRUTH * (gains - 1)))
        held.append((ends(found)[:, 0] < TRUTH) & (ends(found)[:, 1] > TRUTH))
        shares.append(found.summary["misfit"]["share"])
        correlations.append(found.summary["misfit"]["correlation"])
    assert np.mean(held) >= 0.9
    assert np.median(shares) == pytest.approx(0.1, rel=0.4)
    assert np.median(correlations) > 0.9


@pytest.mark.parametrize("method", ["least-squares", "posterior"])
def test_a_variation_widens_the_intervals_as_generalised_least_squares_does(method):
    pattern, observed = 0.1 * PLACE * TIME + 0.01 * TIME**2 * PLACE**2 / 4, survey(2)
    other = Variation("another mesh", lambda values: DESIGN @ values + pattern / 2, deviations=0.5, scatter=0)
    found = study(linear(observed, variations=[other]), method)
    noise = NOISE**2 * np.eye(len(observed))
    narrow, wide = generalised(observed, noise), generalised(observed, noise + np.outer(pattern, pattern))
    both = np.column_stack([np.minimum(narrow, wide)[:, 0], np.maximum(narrow, wide)[:, 1]])
    assert np.ptp(both[0]) > 5 * np.ptp(narrow[0])
    for key, expected in (("reading_intervals", narrow), ("intervals", both)):
        assert (abs(ends(found, key) - expected) < 0.1 * np.ptp(expected, axis=1)[:, None]).all()
    assert found.summary["model_error"] == {"another mesh": pytest.approx(np.sqrt(np.mean(pattern**2)))}


def test_a_variation_that_fails_still_widens_the_intervals():
    found = study(linear(survey(), variations=[Variation("a finer mesh", lambda values: 1 / 0)]))
    assert (np.ptp(ends(found), axis=1) > 0.95 * 2 * 1.96 * 0.05 * TRUTH).all()
    assert any("a finer mesh failed" in notice for notice in found.notices)


@pytest.mark.parametrize(
    ("prior", "expected"),
    [(Prior(4.0, 0.5), stats.norm(4, 0.5)), (Prior(4.0, "20%"), stats.lognorm(np.sqrt(np.log(1.04)), scale=4))],
)
def test_a_parameter_that_nothing_depends_on_keeps_its_prior(prior, expected):
    bounds = {"seen": (0, 2), "unseen": (1, 11)}
    problem = Problem(
        lambda values: values[:1], bounds, [1.0], 0.01, lambda rows: rows[:, :1], priors={"unseen": prior}
    )
    assert ends(study(problem, "posterior"))[1] == pytest.approx(expected.interval(0.95), rel=0.04)
    with pytest.raises(InputError, match="outside the bounds"):
        study(replace(problem, priors={"unseen": Prior(20, 1)}))


def test_a_prior_and_a_reading_are_weighed_by_their_precisions():
    problem = Problem(lambda values: values, {"a": (-9, 9)}, [1.0], 0.3, True, priors={"a": Prior(1.5, 0.4)})
    assert study(problem).parameters["a"] == pytest.approx((1 / 0.09 + 1.5 / 0.16) / (1 / 0.09 + 1 / 0.16))


def test_an_interval_that_anothers_bound_sets_is_marked():
    """The readings fix a - b / 10 closely, and little else; b's narrow bounds then limit a."""

    def function(values):
        return np.array([values[0] - values[1] / 10, values[1] / 1000, values[2]])

    bounds = {"a": (-5, 5), "b": (-1, 1), "c": (-1, 1)}
    summary = study(Problem(function, bounds, [0.0, 0.0, 0.0], 0.01, True)).summary
    assert summary["set_by_bounds"] == {"a": ["b"]}
    assert summary["unresolved"] == ["a", "b"]


def test_an_advised_reading_narrows_the_interval_by_the_closed_form():
    problem = Problem(lambda values: values[0] * np.array([1, 1, 3]), {"a": (-9, 9)}, [1.0, 1.0], 0.1, True)
    [advice] = study(problem).summary["next_gauges"]
    assert advice["narrows_to"]["a"] == pytest.approx(np.sqrt(2 / 11), rel=1e-3)


@pytest.mark.parametrize("seed", range(6))
def test_a_costly_model_with_wide_bounds_converges_in_few_runs(seed):
    """Springs in series, whose stiffnesses are unknown within a factor of ten."""
    random, count = np.random.default_rng(seed), 2 + seed
    shares, truth = random.uniform(0, 1, (30, count)) ** 3, 10 ** random.uniform(0.1, 0.9, count)
    observed = random.normal(shares @ (1 / truth), 0.005)
    found = study(Problem(lambda k: shares @ (1 / k), dict.fromkeys("abcdefg"[:count], (1, 10)), observed, 0.005))
    assert found.summary["runs"] <= 10 * (count + 1)
    exact = 1 / np.linalg.lstsq(shares, observed)[0]
    assert (abs(list(found.parameters.values()) - exact) < 0.1 * np.ptp(ends(found), axis=1)).all()


def test_a_parameter_that_nothing_depends_on_stays_at_its_given_value():
    bounds = {"seen": (0, 2), "permeability": (1e-9, 1e-6)}
    problem = Problem(lambda p: p[:1], bounds, [1.0], 0.01, lambda rows: rows[:, :1], start={"permeability": 4e-9})
    found = study(problem, "posterior")
    assert found.parameters["permeability"] == pytest.approx(4e-9, rel=1e-3)
    assert np.log10(found.tables["posterior"].permeability).median() == pytest.approx(-7.5, abs=0.15)


def test_one_gauge_keeps_its_level_though_its_first_readings_misfit():
    months = np.arange(1.0, 23)

    def curve(values):
        return values[..., :1] * -np.expm1(-values[..., 1:] * months)

    observed = np.random.default_rng(0).normal(curve(np.array([0.2, 0.06])), 0.001)
    observed[:2] += [0.005, 0.004]
    problem = Problem(curve, {"final": (0.05, 0.5), "rate": (0.02, 0.2)}, observed, 0.001, curve, gauges=["crest"] * 22)
    assert study(problem, "posterior").summary["methods"]["posterior"]["rms_misfit"] < 0.002
