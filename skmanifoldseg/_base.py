"""What the four estimators share: an all-or-nothing fit, and the saved form."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

# scikit-learn's private API is used here and nowhere else.
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions

from ._atlas.atlas import Atlas
from ._records import pack, unpack
from ._state import SearchState

__all__ = ["HasMethods", "Interval", "Step", "StrOptions"]

FORMAT = 1


class Step(TransformerMixin, BaseEstimator):
    """Base of the four estimators. Subclasses learn in `_fit`."""

    def _fit(self, X: Any, y: Any, *metadata: Any) -> Any:
        raise NotImplementedError

    def _check_options(self) -> None:
        """Check the parameters, which needs no data."""
        self._validate_params()

    def _fit_or_keep(self, X: Any, y: Any, *metadata: Any) -> Any:
        """Fit a twin and take over its state, so a failed fit changes nothing."""
        self._check_options()
        twin = type(self)(**self.get_params(deep=False))
        result = twin._fit(X, y, *metadata)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.__dict__.update(vars(twin))
        return result

    def _remember(self, atlas: Atlas, *earlier: "Step") -> None:
        """Note the atlas of this fit, and the steps built to learn it, if any."""
        self._atlas_means = atlas.charts.means
        self._earlier = list(earlier)
        for name in ("n_features_in_", "feature_names_in_"):
            if earlier and hasattr(earlier[0], name):
                setattr(self, name, getattr(earlier[0], name))

    def _as_state(self, X: Any) -> SearchState:
        """Give input as the step before this one hands it over."""
        name = type(self).__name__
        if not isinstance(X, SearchState):
            if not self._earlier:
                raise ValueError(
                    f"{name} was fitted on the output of an earlier step, so it cannot "
                    "take plain input; call the whole pipeline."
                )
            for step in self._earlier:
                X = step.transform(X)
        # An interrupted refit of a pipeline leaves new steps before old ones.
        if not np.array_equal(X.atlas.charts.means, self._atlas_means):
            raise ValueError(
                f"{name} was not fitted on the manifold that made this input; fit the "
                "whole pipeline again."
            )
        return X

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container of plain results. A `SearchState` is left as it is.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            The container; None changes nothing.

        Returns
        -------
        self : object
            The estimator.
        """
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = {name: pack(value) for name, value in super().__getstate__().items()}
        return {**state, "_format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["_format"] > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was saved in format {state['_format']}, "
                f"and this skmanifoldseg reads up to format {FORMAT}; upgrade it."
            )
        super().__setstate__({k: unpack(v) for k, v in state.items() if k != "_format"})
