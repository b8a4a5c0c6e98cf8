import pytest
from hypothesis import settings

import skmanifoldseg as sms

settings.register_profile(
    "seeded", derandomize=True, max_examples=25, deadline=None, database=None
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def train():
    return sms.datasets.make_ventricles(60, image_size=96, random_state=0)


@pytest.fixture(scope="session")
def held_out():
    return sms.datasets.make_ventricles(16, image_size=96, random_state=1)


@pytest.fixture(scope="session")
def quick():
    """Build pipelines that train for a moment: for contracts, not for accuracy."""

    def build(preset="default", **params):
        model = sms.make_segmenter(preset, random_state=0)
        model.set_params(rigid__n_steps=8, rigid__batch_size=32, contour__n_steps=8)
        return model.set_params(**params)

    return build


@pytest.fixture(scope="session")
def model(train):
    """Give a pipeline trained well enough to find the phantoms. Do not change it."""
    model = sms.make_segmenter(random_state=0)
    return model.set_params(rigid__n_steps=500, contour__n_steps=600).fit(*train)


@pytest.fixture(scope="module")
def short_hidden_detector():
    """Shorten the training of the detector that a lone regressor builds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sms.DBNRigidDetector, "_full_steps", 40)
        yield
