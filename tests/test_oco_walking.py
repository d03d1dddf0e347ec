"""An IMU in a jaw sensor's place is refused, and one beside it rules out gait."""

from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import chew_hub
from chew_hub.export import export_onnx
from tests.conftest import chewing_share, labels
from tests.test_oco_chewing import jaw

REFUSAL = "seems to be an IMU.*chinese-cuisine.*chewing-side"
AXES = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]


@pytest.fixture(scope="module")
def oco(pipes):
    return pipes["oco-chewing"]


def walk(seconds=60, still_s=0):
    """A head's acceleration in m/s² and angular rate at 50 Hz, while it walks and looks about."""
    rng, time = np.random.default_rng(0), np.arange(seconds * 50) / 50
    step = 2 * np.pi * (1.85 * time + 0.1 * np.sin(0.5 * time))
    bounce = np.stack(
        [np.sin(step + 1), 0.7 * np.sin(step / 2), 2 * np.sin(step) + 0.6 * np.sin(2 * step)], 1
    )
    pose = 0.25 * np.sin(time[:, None] * [0.5, 0.33, 0.2]) * (time > still_s)[:, None]
    turned = Rotation.from_rotvec([0.7, -0.4, 0]) * Rotation.from_rotvec(pose)
    acc = turned.apply(bounce * (time > still_s)[:, None] + [0, 0, 9.81])
    gyro = np.gradient(pose, axis=0) * 50 + 0.1 * bounce[:, ::-1] * (time > still_s)[:, None]
    return np.concatenate([acc, gyro], 1).T + rng.normal(0, 0.01, (6, len(time)))


def leak(imu):
    """What a frame that lags the head by 40 ms reads, about as large as `jaw`'s chews."""
    x = np.roll([0.5, 1, 1] @ imu[:3], 2)
    return 0.35 * (x - x.mean()) / x.std()


def table(path, columns):
    frame = pd.DataFrame(columns)
    frame.insert(0, "time", np.arange(len(frame)) / 50)
    frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("unit", [1, 1 / 9.81, 417.5, -37])
@pytest.mark.parametrize("rows", [[0, 1, 2], [0, 1, 2, 3, 4, 5], [3, 4, 5, 0, 1, 2]])
def test_gravity_gives_an_imu_away_in_any_unit(oco, unit, rows):
    with pytest.raises(ValueError, match=REFUSAL):
        oco(unit * walk()[rows], sampling_rate=50)


@pytest.mark.parametrize(
    "names",
    [["AccX"], ["gx", "gy", "gz"], ["userAcceleration.x", "left_gyro_y", "Temperature", "mag_x", "battery"]],
)
def test_names_give_an_imu_away_without_gravity(oco, names, tmp_path):
    x = walk(20)[3 : 3 + len(names)].tolist() * 2
    with pytest.raises(ValueError, match=REFUSAL):
        oco(table(tmp_path / "imu.csv", dict(zip(names, x, strict=False))))
    with pytest.raises(ValueError, match=REFUSAL):
        list(oco.stream([np.array(x[: len(names)])], sampling_rate=50, channels=names))


@pytest.mark.parametrize("axes", [3, 6])
def test_a_stream_that_starts_still_is_refused_once_it_moves(oco, axes):
    updates = []
    with pytest.raises(ValueError, match=REFUSAL):
        updates.extend(oco.stream(np.split(37 * walk(180, still_s=90)[:axes], 180, 1), sampling_rate=50))
    assert updates
    assert updates[-1]["summary"]["duration_s"] < 125


@pytest.mark.parametrize("offsets", [[3400, 1900, 2100], [5.7, 5.7, 5.6], [-0.6, 2, 0.4], [98_000, 0, 0]])
def test_jaw_sensors_with_offsets_are_no_imu(oco, offsets):
    x, _ = jaw([(False, 15), (True, 60), (False, 15)])
    drifts = np.random.default_rng(0).normal(0, 0.01, (3, len(x))).cumsum(1)
    x = np.array([[1], [-0.6], [0.4]]) * x + drifts + np.array(offsets)[:, None]
    assert oco(x, sampling_rate=50)["summary"]["chewing_s"] == pytest.approx(60, abs=3)
    live = list(oco.stream(np.split(x, 9, 1), sampling_rate=50))
    assert live[-1]["summary"]["chewing_s"] == pytest.approx(60, abs=3)


def test_channels_named_as_jaw_sensors_are_trusted(oco):
    assert oco(walk()[:3], sampling_rate=50, channels=["jaw_1", "jaw_2", "jaw_3"])["windows"]


@pytest.mark.parametrize("form", ["streams", "counts", "no gravity", "table", "ocosense", "live"])
def test_an_imu_beside_the_jaw_rules_out_gait_and_keeps_chewing(oco, form, tmp_path):
    imu, (chews, truth) = walk(100), jaw([(False, 50), (True, 50)], chews_per_s=1.3)
    x = chews + leak(imu)
    if form == "table":
        result = oco(
            table(tmp_path / "a.csv", {**dict(zip(AXES[::-1], imu[::-1], strict=True)), "sensor": x})
        )
    elif form == "ocosense":
        names = [f"{sensor}/Raw.{axis}" for sensor in ("Accelerometer", "Gyroscope") for axis in "XYZ"]
        columns = dict(zip(names, np.rint(417.5 * imu), strict=True))
        result = oco(table(tmp_path / "a.csv", columns | {"Nav/Raw.X[LeftCheek]": np.rint(300 * x)}))
    elif form == "live":
        updates = list(
            oco.stream(np.split(np.r_[[x], imu], 50, 1), sampling_rate=50, channels=["jaw", *AXES])
        )
        result = {part: [own for update in updates for own in update[part]] for part in ("windows", "events")}
    else:
        forms = {"streams": imu, "counts": 1670 * imu[:3], "no gravity": imu - imu.mean(1, keepdims=True)}
        result = oco({"oco": x, "imu": forms[form]}, sampling_rate=50)
    assert set(labels(result)[:44]) == {"other"}
    assert np.mean(labels(result)[52:] == "chewing") > 0.95
    assert len(result["events"]) == pytest.approx(len(truth), abs=3)


def test_an_imu_that_feels_only_the_chewing_changes_nothing(oco):
    x, _ = jaw([(True, 30), (False, 10)])
    imu = walk(40, still_s=40) + 0.3 * x
    assert oco({"oco": x, "imu": imu}, sampling_rate=50) == oco(x, sampling_rate=50)


def test_an_exported_graph_takes_the_imu(oco, tmp_path):
    export_onnx(oco, tmp_path / "a.onnx", ["oco", "imu"], {"oco": 50, "imu": 50}, {"oco": ["jaw"]})
    session, imu = onnxruntime.InferenceSession(tmp_path / "a.onnx"), walk(10).astype(np.float32)
    for x, label in ((leak(imu), "other"), (leak(imu) + jaw([(True, 10)], chews_per_s=1.3)[0], "chewing")):
        (logits,) = session.run(None, {"oco": x[None].astype(np.float32), "imu": imu})
        assert oco.model.config.labels[logits.argmax()] == label


def test_a_checkpoint_without_an_imu_stream_reads_any_channels_and_saves_as_it_was(tmp_path):
    saved = chew_hub.pipeline("oco-chewing", model=Path(__file__).parent / "saved/format-1/oco-chewing")
    extractor = chew_hub.models.JawRhythmFeatureExtractor(sampling_rates={"oco": 20})
    extractor.save_pretrained(tmp_path)
    for own in (type(extractor).from_pretrained(tmp_path), saved.feature_extractor):
        assert own.prepare(walk(), 50, AXES).streams["oco"].channels == tuple(AXES)


def test_real_earbud_motion_is_refused_here_and_is_no_chewing_for_earbuds(oco, pipe, data):
    earbud = np.load(data / "check-only/gestures/earbud-scratching-walking.npz")["x"]
    for x in (earbud, earbud[:3] / 9.81):
        with pytest.raises(ValueError, match=REFUSAL):
            oco(x, sampling_rate=50)
    assert chewing_share(pipe({"imu": earbud}, sampling_rate=50)) < 0.02
    for path in [*data.glob("check-only/airpods/*1B*"), *data.glob("check-only/openearable-app/*_2")]:
        with pytest.raises(ValueError, match="chewing-side"):
            oco(path)
