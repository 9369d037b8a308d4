import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.superposition import plant

import cofault
from cofault.model import file

RUN = plant.record(("leak", 50), ("rattle", 120), seed=50)


@pytest.fixture(scope="module")
def model():
    return cofault.fit(plant.history(runs=2))


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "plant.cofault"
    model.save(path)
    return path


def rewritten(path, change, *, forge=True, packing=zipfile.ZIP_STORED):
    """Return a copy of a model file whose members have gone through `change`.

    A forged copy has the digest of its new contents.
    """
    copy = path.with_name("changed.cofault")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w", packing) as new:
        members = {name: change(name, old.read(name)) for name in old.namelist()}
        if forge:
            del members["digest"]
            members["digest"] = file.digest(members)
        for name, data in members.items():
            new.writestr(name, data)
    return copy


def with_index(path, **fields):
    def change(name, data):
        return json.dumps(json.loads(data) | fields).encode() if name == "model.json" else data

    return rewritten(path, change)


def npy(array):
    data = io.BytesIO()
    np.save(data, array, allow_pickle=True)
    return data.getvalue()


def npy_header(shape, kind="<f8"):
    data = io.BytesIO()
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(data, header)
    return data.getvalue()


def test_a_loaded_model_is_the_saved_one(model, saved):
    loaded = cofault.load(saved)
    assert loaded.diagnose(RUN) == model.diagnose(RUN)
    assert loaded.diagnose(RUN)[0].faults == ["leak", "rattle"]
    assert (loaded.faults, loaded.lessons, loaded.layout) == (
        model.faults,
        model.lessons,
        model.layout,
    )


def test_the_same_data_gives_the_same_file(saved, tmp_path):
    cofault.fit(plant.history(runs=2)).save(tmp_path / "again.cofault")
    assert (tmp_path / "again.cofault").read_bytes() == saved.read_bytes()


def test_a_model_in_use_can_be_sent_to_another_process(model):
    before = model.diagnose(RUN)
    assert pickle.loads(pickle.dumps(model)).diagnose(RUN) == before


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": file.FORMAT_VERSION + 1}, "newer version of cofault"),
        ({"format": "other"}, "not a cofault model"),
        ({"method_name": "oracle"}, "needs the method 'oracle'"),
        ({"layout": {"channels": 3}}, "fields of Layout do not match"),
        ({"faults": [1]}, "stray int"),
    ],
)
def test_a_file_of_another_form_is_refused_with_the_cause(saved, fields, cause):
    with pytest.raises(cofault.ModelFileError, match=cause):
        cofault.load(with_index(saved, **fields))


def test_a_pickled_array_is_refused_and_not_run(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    payload = npy(np.array([Trap()]))
    trapped = rewritten(saved, lambda name, data: payload if name == "0.npy" else data)
    with pytest.raises(cofault.ModelFileError):
        cofault.load(trapped)
    assert not (tmp_path / "sprung").exists()


def test_a_model_past_the_limit_is_neither_read_nor_written(model, saved, monkeypatch):
    monkeypatch.setattr(file, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(cofault.ModelFileError, match="unpacks past the limit"):
        cofault.load(saved)
    with pytest.raises(cofault.ModelFileError, match="past the limit"):
        model.save(saved)


def test_a_file_packed_anew_still_opens(model, saved):
    copy = rewritten(saved, lambda _, data: data, forge=False, packing=zipfile.ZIP_DEFLATED)
    assert cofault.load(copy).diagnose(RUN) == model.diagnose(RUN)


@pytest.mark.parametrize(
    "edit",
    [
        lambda array: array.ravel()[1:],
        lambda array: array[None],
        lambda array: array.astype(np.complex128),
        lambda array: np.full_like(array, 99),
    ],
)
def test_a_file_with_an_edited_array_is_refused(saved, edit):
    def change(name, data):
        return npy(edit(np.load(io.BytesIO(data)))) if name == "0.npy" else data

    with pytest.raises(cofault.ModelFileError, match="changed since it was saved"):
        cofault.load(rewritten(saved, change, forge=False))


@pytest.mark.parametrize(
    ("member", "content"),
    [
        ("0.npy", npy_header((10**12,))),
        ("0.npy", npy_header((10**18,), "|V0")),
        ("0.npy", npy_header((10**30, 0))),
        ("0.npy", npy_header((-1,))),
        ("0.npy", b""),
        ("model.json", b"[" * 100_000),
        ("model.json", b"[]"),
        ("model.json", b" " * (65 << 20)),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_forged_size_or_depth_is_refused(saved, member, content):
    with pytest.raises(cofault.ModelFileError):
        cofault.load(rewritten(saved, lambda name, data: content if name == member else data))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_flipped_file_is_refused_or_still_right(model, saved, place, cut):
    data = bytearray(saved.read_bytes())
    at = int(place * len(data))
    data[at:] = b"" if cut else bytes([data[at] ^ 0x55]) + data[at + 1 :]
    damaged = saved.with_name("damaged.cofault")
    damaged.write_bytes(data)
    try:
        loaded = cofault.load(damaged)
    except cofault.ModelFileError as error:
        assert "\n" not in str(error)
    else:
        assert loaded.diagnose(RUN) == model.diagnose(RUN)


@pytest.mark.parametrize("mishap", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_save_that_fails_leaves_the_old_file_and_nothing_else(
    model, tmp_path, monkeypatch, mishap
):
    def fail(_):
        raise mishap

    path = tmp_path / "old.cofault"
    path.write_bytes(b"the old model")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises((cofault.ModelFileError, KeyboardInterrupt)):
        model.save(path)
    assert [(p.name, p.read_bytes()) for p in tmp_path.iterdir()] == [(path.name, b"the old model")]
