"""scikit-learn's own checks, on the estimators as users construct them."""

import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import skmanifoldseg as sms

ESTIMATORS = [
    sms.PatchManifold(),
    sms.PatchManifold(fit_on="y"),
    sms.LarsLandmarkSelector(),
    sms.DBNRigidDetector(),
    sms.DBNContourRegressor(),
]


def failures(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(results) > 40
    return {r["check_name"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_estimator_passes_every_check(estimator):
    assert failures(estimator) == set()


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_no_tag_turns_checks_off(estimator):
    tags = get_tags(estimator)
    assert tags.input_tags.two_d_array
    assert not tags.no_validation
    assert not tags.non_deterministic
    assert not tags._skip_test
    assert tags.regressor_tags is None or not tags.regressor_tags.poor_score


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_pipeline_fails_only_what_every_pipeline_fails(preset):
    unavoidable = {
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
    }
    assert failures(make_pipeline(StandardScaler(), Ridge())) >= unavoidable
    assert failures(sms.make_segmenter(preset, random_state=0)) == unavoidable
