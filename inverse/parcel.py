"""Sending a function to workers, so that each keeps one copy, with whatever that has prepared for its next call."""

import pickle
import threading
import uuid
from collections.abc import Callable
from functools import cached_property

import joblib

from damwright.inputs.quantities import Array

Function = Callable[[Array], Array]  # parameter values (parameters,) -> outputs
_last = threading.local()  # the threads of a Dask worker must not share a copy


class Parcel:
    """Stands for the function. It is pickled once, and only if it travels."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def __call__(self, values: Array) -> Array:
        return self._function(values)

    @cached_property
    def _packed(self) -> bytes:
        # The mark keeps a later study, whose files may have changed, from taking this one's copy.
        return pickle.dumps((joblib.wrap_non_picklable_objects(self._function, keep_wrapper=False), uuid.uuid4()))

    def __reduce__(self) -> tuple[type["_Packed"], tuple[bytes]]:
        return _Packed, (self._packed,)


class _Packed:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def __call__(self, values: Array) -> Array:
        if getattr(_last, "data", None) != self._data:
            _last.function, _last.data = pickle.loads(self._data)[0], self._data
        function: Function = _last.function
        return function(values)
