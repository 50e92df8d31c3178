import pickle
from concurrent.futures import ThreadPoolExecutor

from damwright.inverse.parcel import Parcel


def test_each_thread_of_a_worker_keeps_its_own_copy_between_calls():
    calls = []
    sent = pickle.dumps(Parcel(lambda value: calls.append(value) or len(calls)))
    assert [pickle.loads(sent)(0) for _ in range(2)] == [1, 2]
    with ThreadPoolExecutor(1) as other:
        assert other.submit(pickle.loads(sent), 0).result() == 1
    assert pickle.loads(pickle.dumps(Parcel(abs)))(-3) == 3
    assert not calls
