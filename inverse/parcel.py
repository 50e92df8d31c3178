"""Sending a function to workers, so that each keeps one copy, with whatever that has prepared for its next call."""

import pickle
import threading
import uuid
from collections.abc import Callable
from functools import cached_property
from typing import Any

import joblib

Work = Callable[[Any], Any]
_last = threading.local()  # the threads of a Dask worker must not share a copy


class Parcel:
    """Stands for the function. It is pickled once, and only if it travels."""

    def __init__(self, function: Work) -> None:
        self._function = function

    def __call__(self, job: object) -> Any:
        return self._function(job)

    @cached_property
    def _packed(self) -> bytes:
        # The mark keeps a later study, whose files may have changed, from taking this one's copy.
        return pickle.dumps((joblib.wrap_non_picklable_objects(self._function, keep_wrapper=False), uuid.uuid4()))

    def __reduce__(self) -> tuple[type["_Packed"], tuple[bytes]]:
        return _Packed, (self._packed,)


class _Packed:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def __call__(self, job: object) -> Any:
        if getattr(_last, "data", None) != self._data:
            _last.function, _last.data = pickle.loads(self._data)[0], self._data
        function: Work = _last.function
        return function(job)
